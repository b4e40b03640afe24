package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core/config"
)

const twoJobs = `# My jobs
jobs:
  a:
    prompt_file: p.md
  b:
    run: make
    deny:
      - Edit
      - WebSearch
`

// noticed is the longest that a finished save takes to be loaded when the files are only polled.
const noticed = config.QuickPoll + 2*config.SettleTime

// watched is a config whose files are polled, in fake time.
type watched struct {
	t    *testing.T
	path string
	live *config.Live

	mu      sync.Mutex
	configs []*config.Config
	errors  []error
}

func withWatched(t *testing.T, test func(*watched)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		w := &watched{t: t, path: folderWith(t, "config.yaml", twoJobs, "p.md", "Fix it.\nNever push.\n")}
		first, err := config.LoadToServe(w.path, bundled.Types())
		require.NoError(t, err)
		w.live = config.NewLive(first)
		go config.Poll(t.Context(), w.live, func(next *config.Config, err error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if err != nil {
				w.errors = append(w.errors, err)
				return
			}
			w.configs = append(w.configs, next)
			w.live.Replace(next)
		})
		w.wait(noticed)
		test(w)
	})
}

// wait lets time pass, and gives what was loaded or refused meanwhile.
func (w *watched) wait(length time.Duration) (configs []*config.Config, errors []error) {
	time.Sleep(length)
	synctest.Wait()
	w.mu.Lock()
	defer w.mu.Unlock()
	configs, errors, w.configs, w.errors = w.configs, w.errors, nil, nil
	return configs, errors
}

func (w *watched) assertQuietFor(length time.Duration, about string) {
	w.t.Helper()
	configs, errors := w.wait(length)
	assert.Empty(w.t, configs, about)
	assert.Empty(w.t, errors, about)
}

func (w *watched) save(name, text string) {
	w.t.Helper()
	path := filepath.Join(filepath.Dir(w.path), name)
	require.NoError(w.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(w.t, os.WriteFile(path, []byte(text), 0o600))
}

func TestAFileThatIsCutForSomeSecondsIsNeverLoaded(t *testing.T) {
	withWatched(t, func(w *watched) {
		for length := range len(twoJobs) - 1 {
			w.save("config.yaml", twoJobs[:length])
			w.assertQuietFor(4*time.Second, twoJobs[:length])
			w.save("config.yaml", twoJobs)
			_, errors := w.wait(config.DoubtTime + noticed)
			assert.Empty(t, errors)
		}
		for name, text := range map[string]string{
			"p.md":        "Fix it.\n",
			"config.yaml": "language: it\nhost: mini\n" + strings.TrimSuffix(twoJobs, "      - WebSearch\n"),
		} {
			w.save(name, text)
			w.assertQuietFor(4*time.Second, text)
			configs, _ := w.wait(config.DoubtTime)
			assert.Len(t, configs, 1, "one that stays so was meant: %s", text)
		}
	})
}

func TestAnOrdinarySaveDoesNotWait(t *testing.T) {
	withWatched(t, func(w *watched) {
		text := twoJobs
		for _, edit := range [][2]string{
			{"WebSearch", "Read"}, {"# My jobs\n", ""}, {"Read\n", "Read\n  c: {run: ls}\n"},
		} {
			text = strings.Replace(text, edit[0], edit[1], 1)
			w.save("config.yaml", text)
			configs, _ := w.wait(noticed)
			assert.Len(t, configs, 1, text)
		}
	})
}

func TestAFileThatStaysEmptyOrMissingIsRefused(t *testing.T) {
	withWatched(t, func(w *watched) {
		for _, spoil := range []func(){
			func() { w.save("config.yaml", "") },
			func() { w.save("config.yaml", "# My jobs\n") },
			func() { require.NoError(t, os.Remove(w.path)) },
		} {
			spoil()
			w.assertQuietFor(4*time.Second, "it may yet be written")
			configs, errors := w.wait(time.Hour)
			assert.Empty(t, configs)
			require.Len(t, errors, 1)
			assert.ErrorContains(t, errors[0], "missing or empty")
		}
		w.save("config.yaml", "jobs: {}")
		w.wait(config.DoubtTime + noticed)
		assert.Empty(t, w.live.Current().Jobs)
	})
}

func TestFilesAndFoldersThatComeLaterAreLoaded(t *testing.T) {
	withWatched(t, func(w *watched) {
		w.save("config.yaml", twoJobs+"  c: {prompt_file: new/deep/c.md, dir: app, schedule: @daily}\n")
		w.wait(noticed)
		require.Len(t, w.live.Current().Unreadable, 1)
		require.Len(t, w.live.Current().Warnings, 1)
		assert.True(t, w.live.Current().Warnings[0].FailsWork)

		w.save("new/deep/c.md", "Later.")
		w.wait(noticed)
		assert.Equal(t, "Later.", w.live.Current().Jobs[2].Steps[0].Prompt)
		assert.Empty(t, w.live.Current().Unreadable)

		w.save("app/README.md", "")
		w.wait(noticed)
		assert.Empty(t, w.live.Current().Warnings)
		w.save("app/more.md", "")
		w.assertQuietFor(time.Minute, "a job's folder is not watched once it is there")
	})
}
