package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// Uncommitted lists the files that differ from the last commit, or are new and not ignored. The paths start at Root
// and have forward slashes. Changes inside a submodule are left out.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"}
	status, err := r.text(ctx, call{args: args})
	paths := split(status, 0)
	for i, entry := range paths {
		paths[i] = entry[len("XY "):]
	}
	return paths, err
}

// IndexDigest is a hash of the index file. While it stays the same, so does the list of tracked files. It starts no
// process. The file's size and time would not do: a rename can leave both as they were.
func (r *Repo) IndexDigest() (string, error) {
	name := filepath.Join(r.GitDir, "index")
	info, err := os.Stat(name)
	if err != nil {
		return "", err
	}
	if !info.Mode().IsRegular() {
		// Opening a named pipe would block.
		return "", fmt.Errorf("%s is not a regular file", name)
	}
	file, err := os.Open(name)
	if err != nil {
		return "", err
	}
	defer file.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, io.LimitReader(file, info.Size())); err != nil {
		return "", err
	}
	return string(digest.Sum(nil)), nil
}
