package storagetest

import (
	"archive/zip"
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// Unpack copies a zipped store, such as the fixture of a released format, into dir.
func Unpack(tb testing.TB, zipFile, dir string) {
	tb.Helper()
	archive, err := zip.OpenReader(zipFile)
	require.NoError(tb, err)
	defer archive.Close()
	require.NoError(tb, os.CopyFS(dir, archive))
}
