package runner_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner"
)

func TestTheNextRunnerOfADataFolderRemovesTheFilesThatRunsLeft(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	t.Setenv("TMP", temporary)
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(func(a *core.Assignment) { a.Files = []core.File{{Name: "photo.jpg", Data: []byte("private")}} })
		left, err := filepath.Glob(filepath.Join(temporary, "*", "*photo.jpg"))
		require.NoError(t, err)
		require.Len(t, left, 1)

		newHarness(t, nil)
		assert.FileExists(t, left[0], "another daemon's runs are left alone")
		runner.New(runner.Parts{Live: h.live})
		assert.NoDirExists(t, filepath.Dir(left[0]))
	})
}
