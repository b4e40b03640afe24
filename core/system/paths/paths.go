// Package paths tells whether a path exists, and whether it is inside a folder.
package paths

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Below gives what follows dir in path, if path is dir or is inside it. It compares text and does
// not touch the disk, so both must be clean. If path is dir itself, rest is empty.
func Below(dir, path string) (rest string, inside bool) {
	rest, found := strings.CutPrefix(path, dir)
	switch {
	case !found || dir == "":
		return "", false
	case rest == "" || os.IsPathSeparator(dir[len(dir)-1]):
		return rest, true
	case os.IsPathSeparator(rest[0]):
		return rest[1:], true
	}
	return "", false
}

// Within reports whether path is dir or is inside it, as Below decides.
func Within(dir, path string) bool {
	_, inside := Below(dir, path)
	return inside
}

// WithinAny reports whether path is Within one of the folders.
func WithinAny(folders []string, path string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return Within(folder, path) })
}

// ResolvedBelow is like Below, but follows symbolic links first, and ignores case on Windows. Neither
// path needs to exist. If path is dir itself, rest is ".".
func ResolvedBelow(dir, path string) (rest string, inside bool) {
	rest, err := filepath.Rel(Resolved(dir), Resolved(path))
	return rest, err == nil && filepath.IsLocal(rest)
}

// Resolved follows the symbolic links in as much of a path as exists.
func Resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(Resolved(parent), filepath.Base(path))
}
