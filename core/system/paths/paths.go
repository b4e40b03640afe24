// Package paths tells where a path really leads.
package paths

import "path/filepath"

// Within gives the way from dir to where path really leads, and whether that is inside dir.
// Neither needs to exist.
func Within(dir, path string) (relative string, inside bool) {
	relative, err := filepath.Rel(resolved(dir), resolved(path))
	return relative, err == nil && filepath.IsLocal(relative)
}

// resolved follows the symbolic links in as much of a path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	parent := filepath.Dir(path)
	if parent == path {
		return path
	}
	return filepath.Join(resolved(parent), filepath.Base(path))
}
