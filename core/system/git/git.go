// Package git reads facts from a repository through the git program. An agent may have written
// the repository's settings, so no call runs a program that they name, reaches the network or
// takes a lock.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const (
	// callLimit bounds each call of git.
	callLimit = 20 * time.Second
	// maxPointer bounds a .git file, which holds one path.
	maxPointer = 8 << 10
)

// ErrNoRepository says that a folder is in no checkout.
var ErrNoRepository = errors.New("not in a git checkout")

// Repo is one checkout.
type Repo struct {
	// Root is the checkout's top folder, with no symbolic link in it.
	Root   string
	gitDir string
}

// Open finds the checkout that a folder is in. It starts no process.
func Open(dir string) (*Repo, error) {
	root, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	for {
		entry := filepath.Join(root, ".git")
		switch info, err := os.Stat(entry); {
		case err == nil && info.IsDir():
			return &Repo{Root: root, gitDir: entry}, nil
		case err == nil && info.Mode().IsRegular() && info.Size() < maxPointer:
			return openLinked(root, entry)
		case root == filepath.Dir(root):
			return nil, ErrNoRepository
		}
		root = filepath.Dir(root)
	}
}

// openLinked opens a worktree or a submodule, whose .git is a file that points to its git folder.
func openLinked(root, pointer string) (*Repo, error) {
	text, err := os.ReadFile(pointer)
	if err != nil {
		return nil, err
	}
	gitDir := strings.TrimPrefix(strings.TrimSpace(string(text)), "gitdir: ")
	if !filepath.IsAbs(gitDir) {
		gitDir = filepath.Join(root, gitDir)
	}
	return &Repo{Root: root, gitDir: gitDir}, nil
}

// Head gives the commit that is checked out, which is empty before the first one, and its branch,
// which is empty when there is none.
func (r *Repo) Head(ctx context.Context) (hash, branch string, err error) {
	hash, err = r.text(ctx, call{args: []string{"rev-parse", "--quiet", "--verify", "HEAD"}, mayFindNothing: true})
	if err != nil {
		return "", "", err
	}
	branch, err = r.text(ctx, call{args: []string{"symbolic-ref", "--quiet", "HEAD"}, mayFindNothing: true})
	return hash, strings.TrimPrefix(branch, "refs/heads/"), err
}

// call is one use of the git program.
type call struct {
	args     []string
	input    []string
	settings []setting
	// mayFindNothing makes exit status 1 an empty answer.
	mayFindNothing bool
}

// setting overrides a key of every config file.
type setting struct{ key, value string }

func (r *Repo) text(ctx context.Context, c call) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	command := exec.CommandContext(ctx, "git", append([]string{"--no-pager", "-C", r.Root}, c.args...)...)
	command.Env = environment(c.settings)
	command.WaitDelay = time.Second
	if len(c.input) > 0 {
		command.Stdin = strings.NewReader(strings.Join(c.input, "\n") + "\n")
	}
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if c.mayFindNothing && exit.ExitCode() == 1 {
			return "", nil
		}
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	if err != nil {
		return "", fmt.Errorf("git %s: %w", c.args[0], errors.Join(ctx.Err(), err))
	}
	return strings.TrimSuffix(string(output), "\n"), nil
}

func (r *Repo) lines(ctx context.Context, c call) ([]string, error) {
	text, err := r.text(ctx, c)
	return split(text, '\n'), err
}

func split(text string, separator rune) []string {
	return strings.FieldsFunc(text, func(char rune) bool { return char == separator })
}

func environment(more []setting) []string {
	// Variables such as GIT_DIR would point git at another repository.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return strings.HasPrefix(name, "GIT_") && name != "GIT_CONFIG_GLOBAL" && name != "GIT_CONFIG_NOSYSTEM"
	})
	settings := append([]setting{
		{"core.fsmonitor", ""},
		{"core.hooksPath", os.DevNull},
		{"log.showSignature", "false"},
		{"i18n.logOutputEncoding", "UTF-8"},
	}, more...)
	for i, one := range settings {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, one.key), fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, one.value))
	}
	// With no protocol allowed, a partial clone cannot start a transport to fetch what it lacks.
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", len(settings)),
		"GIT_OPTIONAL_LOCKS=0", "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_TERMINAL_PROMPT=0", "LC_ALL=C")
}
