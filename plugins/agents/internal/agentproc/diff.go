package agentproc

import (
	"os"
	"path/filepath"

	"github.com/aymanbagabas/go-udiff"
)

// maxDiffed is the largest file whose present text is shown in a diff.
const maxDiffed = 2 << 20

// Diff is the unified diff between two texts of a file.
func Diff(path, before, after string) string { return udiff.Unified(path, path, before, after) }

// TextOf is the present text of a file, for a diff. It is empty unless the path leads to a regular
// file of a size that a person could review.
func TextOf(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxDiffed {
		return ""
	}
	text, _ := os.ReadFile(path)
	return string(text)
}
