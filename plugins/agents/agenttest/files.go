package agenttest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// Files are texts by their relative paths.
type Files map[string]string

// Folder makes a folder with files in it. Its path has no symbolic link, so agents report it as it is.
func Folder(t testing.TB, files Files) string {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	WriteFiles(t, dir, files)
	return dir
}

// WriteFiles adds files to a folder, with the folders that they need.
func WriteFiles(t testing.TB, dir string, files Files) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(dir, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	}
}
