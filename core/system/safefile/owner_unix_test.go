//go:build unix

package safefile

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFileThatRootSwapsStaysItsOwners(t *testing.T) {
	const nobody = 65534
	path := filepath.Join(t.TempDir(), "config.yaml")
	require.NoError(t, os.WriteFile(path, []byte("old"), 0o600))
	if os.Chown(path, nobody, nobody) != nil {
		t.Skip("needs the right to give a file away")
	}
	require.NoError(t, CompareAndSwap(path, []byte("old"), []byte("new")))
	var stat syscall.Stat_t
	require.NoError(t, syscall.Stat(path, &stat))
	assert.Equal(t, []uint32{nobody, nobody}, []uint32{stat.Uid, stat.Gid})
}
