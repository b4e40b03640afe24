package engine_test

import (
	"path/filepath"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/tools"
)

func TestAFileIsSavedBeforeTheWriterIsTakenAndKeptOnlyWithItsNotice(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		saved := func() []string {
			paths, err := filepath.Glob(filepath.Join(r.live.Current().FileDir(), "*", "plot.png"))
			require.NoError(t, err)
			return paths
		}
		run := r.begin("fixer")
		send := core.ToolCall{Notify: &core.NotifyCall{File: &core.File{Name: "plot.png", Data: []byte("png")}}}

		// The test holds the writer while the call comes in.
		var calling sync.WaitGroup
		require.NoError(t, r.store.Update(func(*core.Tx) error {
			calling.Go(func() { r.HandleUpdate(core.Update{Run: run.id, Tool: &send}) })
			for tries := 0; len(saved()) == 0; tries++ {
				require.Less(t, tries, 1_000_000, "the file waits for the writer")
				runtime.Gosched()
			}
			return nil
		}))
		calling.Wait()
		require.False(t, run.result().Failed)

		for range tools.MaxMessages - 1 {
			run.use(send)
		}
		require.True(t, run.call(send).Failed)
		assert.Len(t, saved(), tools.MaxMessages, "the file of the refused message is gone")
	})
}

func TestAFileThatCannotBeSavedRemovesNothingButItsOwnFolder(t *testing.T) {
	for _, name := range []string{"..", ".", "", "/"} {
		withEngine(t, byHand, func(t *testing.T, r *rig) {
			send := func(name string) core.ToolCall {
				return core.ToolCall{Notify: &core.NotifyCall{File: &core.File{Name: name, Data: []byte("png")}}}
			}
			run, fileDir := r.begin("fixer"), r.live.Current().FileDir()
			run.use(send("plot.png"))

			require.True(t, run.call(send(name)).Failed, "%q", name)
			folders, err := filepath.Glob(filepath.Join(fileDir, "*"))
			require.NoError(t, err)
			require.Len(t, folders, 1, "%q", name)
			assert.FileExists(t, filepath.Join(folders[0], "plot.png"))
		})
	}
}
