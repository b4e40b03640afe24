package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
)

func TestTheNextDaemonKeepsOnlyCachesThatWereSynced(t *testing.T) {
	for _, isSynced := range []bool{true, false} {
		layers := t.TempDir()
		entry := filepath.Join(box.UpperOf(layers+"/go"), "entry")
		var first, next unsyncedCaches
		require.NoError(t, first.begin(layers))
		require.NoError(t, os.MkdirAll(filepath.Dir(entry), 0o700))
		require.NoError(t, os.WriteFile(entry, nil, 0o600))
		require.NoError(t, first.end(layers))
		require.NoError(t, first.begin(layers))
		require.FileExists(t, entry, "the same daemon knows that the machine has not crashed")
		require.NoError(t, first.end(layers))
		if isSynced {
			require.NoError(t, first.sync())
		}
		require.NoError(t, next.begin(layers))
		assert.Equal(t, isSynced, paths.Exists(entry))
	}
}
