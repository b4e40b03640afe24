// Package gittest makes real repositories for tests.
package gittest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Repo is a checkout in a temporary folder.
type Repo struct {
	t   testing.TB
	Dir string
}

// New makes a repository on the branch main, with no commit.
func New(t testing.TB) Repo {
	t.Helper()
	repo := Repo{t, t.TempDir()}
	repo.Git("init", "--initial-branch=main")
	return repo
}

// WithRemote makes a repository with one pushed commit. Its origin reads as url, and is pushed to a
// folder, whose path is returned.
func WithRemote(t testing.TB, url string) (repo Repo, remote string) {
	t.Helper()
	repo, remote = New(t), t.TempDir()
	repo.Git("init", "--bare", "--initial-branch=main", remote)
	repo.Git("remote", "add", "origin", url)
	repo.Git("remote", "set-url", "--push", "origin", remote)
	repo.Commit("README", "Begin")
	repo.Git("push", "--set-upstream", "origin", "main")
	return repo, remote
}

// Command prepares a git command that has none of the machine's settings and no network.
func (r Repo) Command(args ...string) *exec.Cmd {
	command := exec.Command("git", args...)
	command.Dir = r.Dir
	command.Env = []string{
		"PATH=" + os.Getenv("PATH"),
		"GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_ALLOW_PROTOCOL=file",
		"GIT_AUTHOR_NAME=Test", "GIT_AUTHOR_EMAIL=test@example.org",
		"GIT_COMMITTER_NAME=Test", "GIT_COMMITTER_EMAIL=test@example.org",
	}
	return command
}

// Git runs a Command that must succeed, and gives its output.
func (r Repo) Git(args ...string) string {
	r.t.Helper()
	output, err := r.Command(args...).CombinedOutput()
	require.NoError(r.t, err, "git %v: %s", args, output)
	return strings.TrimSpace(string(output))
}

// Write writes a file, and the folders that lead to it.
func (r Repo) Write(name, text string) {
	r.t.Helper()
	path := filepath.Join(r.Dir, name)
	require.NoError(r.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r.t, os.WriteFile(path, []byte(text), 0o600))
}

// Commit writes a file and commits it alone, and gives the hash.
func (r Repo) Commit(name, subject string) string {
	r.t.Helper()
	r.Write(name, subject+"\n")
	r.Git("add", "--", name)
	r.Git("commit", "--message", subject, "--", name)
	return r.Git("rev-parse", "HEAD")
}
