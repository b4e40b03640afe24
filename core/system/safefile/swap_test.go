package safefile

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLastSaveStaysWhenAnExchangeIsTakenBack(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot exchange two files")
	}
	// An editor that saves by renaming leaves no file for a moment.
	for found, want := range map[string]string{"ours": "first save", "second save": "second save", "": "first save"} {
		folder := t.TempDir()
		path, displaced := filepath.Join(folder, "file"), filepath.Join(folder, "displaced")
		require.NoError(t, os.WriteFile(displaced, []byte("first save"), 0o600))
		if found != "" {
			require.NoError(t, os.WriteFile(path, []byte(found), 0o600))
		}
		require.NoError(t, putBack(path, displaced, []byte("ours")))
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, want, string(content))
	}
}
