// Package git reads facts from a repository through the git program. It is the one place where Veglia starts git on a
// repository that an agent has worked in.
//
// The agent may have written that repository's settings. So no call runs a program that they name, reaches the
// network, takes a lock or sees our secrets, and each is limited in time and in output. exec.go lists the precautions.
// Only Trusted does without them, for repositories that no agent can write.
package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// maxLinkSize bounds a .git file, which holds one path.
const maxLinkSize = 8 << 10

// ErrNoRepository says that a folder is in no checkout.
var ErrNoRepository = errors.New("not in a git checkout")

// Repo is one checkout.
type Repo struct {
	// Root is the checkout's top folder, with no symbolic link in it.
	Root string
	// GitDir holds the checkout's HEAD and index.
	GitDir string
}

// Open finds the checkout that a folder is in. It starts no process.
func Open(dir string) (*Repo, error) {
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	for {
		entry := filepath.Join(root, ".git")
		info, err := os.Stat(entry)
		switch {
		case err == nil && info.IsDir():
			return &Repo{Root: root, GitDir: entry}, nil
		case err == nil && info.Mode().IsRegular() && info.Size() < maxLinkSize:
			return openLinked(root, entry)
		case root == filepath.Dir(root):
			return nil, ErrNoRepository
		}
		root = filepath.Dir(root)
	}
}

// openLinked opens a worktree or a submodule, whose .git is a file that points to its git folder.
func openLinked(root, pointer string) (*Repo, error) {
	text, err := ReadFile(pointer, maxLinkSize)
	if err != nil {
		return nil, err
	}
	gitDir := strings.TrimPrefix(strings.TrimSpace(text), "gitdir: ")
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(root, gitDir)
	}
	return &Repo{Root: root, GitDir: gitDir}, nil
}

// CommonDir holds the objects, refs and settings. For a linked worktree it is the main checkout's git folder.
func (r *Repo) CommonDir() string {
	text, err := ReadFile(filepath.Join(r.GitDir, "commondir"), maxLinkSize)
	if text = strings.TrimRight(text, "\r\n"); err != nil || text == "" {
		return r.GitDir
	}
	if filepath.IsAbs(text) {
		return filepath.Clean(text)
	}
	return filepath.Join(r.GitDir, text)
}

// ReadFile reads a regular file of at most limit bytes. It does not wait at a named pipe that a run put in its place.
func ReadFile(path string, limit int64) (string, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return "", cmp.Or(err, fmt.Errorf("%s is not a regular file of at most %d bytes", path, limit))
	}
	text, err := io.ReadAll(io.LimitReader(file, limit))
	return string(text), err
}

// Head gives the commit that is checked out, which is empty before the first one, and its branch,
// which is empty when there is none.
func (r *Repo) Head(ctx context.Context) (hash, branch string, err error) {
	verify := call{args: []string{"rev-parse", "--quiet", "--verify", "HEAD"}, mayFindNothing: true}
	hash, err = r.text(ctx, verify)
	if err != nil {
		return "", "", err
	}
	branch, err = r.text(ctx, call{args: []string{"symbolic-ref", "--quiet", "HEAD"}, mayFindNothing: true})
	return hash, strings.TrimPrefix(branch, "refs/heads/"), err
}

// text gives the output of a call in the checkout, without the final line break.
func (r *Repo) text(ctx context.Context, c call) (string, error) {
	output, err := c.output(ctx, r.Root)
	return strings.TrimSuffix(output, "\n"), err
}

func (r *Repo) lines(ctx context.Context, c call) ([]string, error) {
	text, err := r.text(ctx, c)
	return split(text, '\n'), err
}

func split(text string, separator rune) []string {
	return strings.FieldsFunc(text, func(char rune) bool { return char == separator })
}
