package git

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

func open(t *testing.T, dir string) *Repo {
	t.Helper()
	repo, err := Open(dir)
	require.NoError(t, err)
	return repo
}

func TestAFolderOutsideGitIsNoRepository(t *testing.T) {
	_, err := Open(t.TempDir())
	assert.ErrorIs(t, err, ErrNoRepository)
}

func TestHeadBeforeTheFirstCommitOnABranchAndDetached(t *testing.T) {
	files := gittest.New(t)
	t.Setenv("GIT_DIR", filepath.Join(gittest.New(t).Dir, ".git"))
	repo := open(t, files.Dir)
	head := func() [2]string {
		hash, branch, err := repo.Head(t.Context())
		require.NoError(t, err)
		return [2]string{hash, branch}
	}
	assert.Equal(t, [2]string{"", "main"}, head())
	first := files.Commit("sub/a", "First")
	assert.Equal(t, [2]string{first, "main"}, head())
	files.Git("checkout", "--detach")
	assert.Equal(t, [2]string{first, ""}, head())
	assert.Equal(t, repo.Root, open(t, filepath.Join(files.Dir, "sub")).Root)
}

func TestUncommittedNamesEachFileAsItIs(t *testing.T) {
	files := gittest.New(t)
	files.Commit("old", "Old")
	files.Commit(".gitignore", "*.log")
	files.Git("config", "status.showUntrackedFiles", "no")
	files.Git("mv", "old", "moved")
	files.Write("new dir/caffè.txt", "x")
	files.Write("ignored.log", "x")
	names, err := open(t, files.Dir).Uncommitted(t.Context())
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"old", "moved", "new dir/caffè.txt"}, names)
}

func TestNoCallRunsAConfiguredProgramOrWritesTheIndex(t *testing.T) {
	needShell(t)
	files := gittest.New(t)
	files.Commit("a.txt", "A")
	files.Commit("b.bin", "B")
	files.Commit(".gitattributes", "*.txt filter=One.two\n*.bin filter=long")
	hash := signedCommit(files)

	traces := t.TempDir()
	program := func(name string) string {
		path := filepath.Join(files.Dir, ".git", "hooks", name)
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		script := "#!/bin/sh\n: > '" + filepath.Join(traces, name) + "'\nexit 1\n"
		require.NoError(t, os.WriteFile(path, []byte(script), 0o700))
		return path
	}
	program("post-index-change")
	files.Git("config", "core.fsmonitor", program("monitor"))
	files.Git("config", "filter.One.two.clean", program("clean"))
	files.Git("config", "gpg.program", program("gpg"))
	files.Git("config", "filter.long.process", program("process"))
	files.Git("config", "filter.long.required", "true")
	files.Git("config", "log.showSignature", "true")
	for _, name := range []string{"a.txt", "b.bin"} {
		require.NoError(t, os.Chtimes(filepath.Join(files.Dir, name), time.Time{}, time.Now().Add(-time.Hour)))
	}
	index := func() []byte {
		data, err := os.ReadFile(filepath.Join(files.Dir, ".git", "index"))
		require.NoError(t, err)
		return data
	}
	ran := func() (names []string) {
		entries, err := os.ReadDir(traces)
		require.NoError(t, err)
		for _, entry := range entries {
			names = append(names, entry.Name())
		}
		return names
	}
	before := index()

	repo := open(t, files.Dir)
	names, err := repo.Uncommitted(t.Context())
	require.NoError(t, err)
	commits, err := repo.Commits(t.Context(), []string{hash})
	require.NoError(t, err)
	assert.Empty(t, names)
	assert.Equal(t, []Commit{{Hash: hash, Subject: "Signed", Authored: "t@example.org 1"}}, commits)
	assert.Empty(t, ran())
	assert.Equal(t, before, index())

	// Plain git does run them.
	files.Git("config", "--remove-section", "filter.long")
	files.Git("status")
	files.Git("log", hash)
	assert.Subset(t, ran(), []string{"monitor", "clean", "gpg", "post-index-change"})
}

func TestMovesTellNewCommitsFromCopiesAndVisits(t *testing.T) {
	files := gittest.New(t)
	repo := open(t, files.Dir)
	_, err := repo.MovesSince(0)
	require.ErrorIs(t, err, ErrNoReflog)
	kindsOf := func(do func()) (kinds []MoveKind) {
		mark := repo.Mark()
		do()
		moves, err := repo.MovesSince(mark)
		require.NoError(t, err)
		require.Equal(t, mark, moves[0].At)
		for _, move := range moves {
			kinds = append(kinds, move.Kind)
		}
		return kinds
	}
	git := func(args ...string) func() { return func() { files.Git(args...) } }
	assert.Equal(t, []MoveKind{Made}, kindsOf(func() { files.Commit("a", "Fast-forward") }))
	assert.Equal(t, []MoveKind{Made}, kindsOf(git("commit", "--amend", "-m", "A")))
	files.Git("branch", "side")
	files.Git("branch", "other")
	onMain := files.Commit("b", "B")
	assert.Equal(t, []MoveKind{Visited}, kindsOf(git("checkout", "side")))
	files.Commit("c", "C")
	assert.Equal(t, []MoveKind{Visited, Rewrote, Visited}, kindsOf(git("pull", "--rebase", ".", "main")))
	assert.Equal(t, []MoveKind{Made}, kindsOf(git("revert", "--no-edit", "HEAD")))
	files.Git("checkout", "other")
	files.Commit("d", "D")
	assert.Equal(t, []MoveKind{Made}, kindsOf(git("cherry-pick", onMain)))
	assert.Equal(t, []MoveKind{Made}, kindsOf(git("merge", "--no-edit", "side")))
	files.Git("checkout", "main")
	assert.Equal(t, []MoveKind{Visited}, kindsOf(git("merge", "other")))

	_, err = repo.MovesSince(3)
	assert.ErrorIs(t, err, ErrNoReflog, "a mark in the middle of a line means that the file was rewritten")
}

func TestACallEndsWithItsContext(t *testing.T) {
	repo := open(t, gittest.New(t).Dir)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := repo.Uncommitted(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestCommitLinks(t *testing.T) {
	for address, want := range map[string]string{
		"git@github.com:o/r.git":                       "https://github.com/o/r/commit/abc",
		"https://me:token@GitHub.com/o/r.git/?k=token": "https://github.com/o/r/commit/abc",
		"ssh://git@ssh.github.com:443/o/r":             "https://github.com/o/r/commit/abc",
		"git@github.com-work:o/r.git":                  "https://github.com/o/r/commit/abc",
		"git@gitlab.com:g/sub/r.git":                   "https://gitlab.com/g/sub/r/-/commit/abc",
		"ssh://git@gitlab.example.org:2222/g/r.git":    "https://gitlab.example.org/g/r/-/commit/abc",
		"http://gitea.example.org:3000/o/r.git":        "http://gitea.example.org:3000/o/r/commit/abc",
		"https://me@bitbucket.org/o/r.git":             "https://bitbucket.org/o/r/commits/abc",
		"git@codeberg.org:o/r.git":                     "https://codeberg.org/o/r/commit/abc",
		"git@git.sr.ht:~o/r":                           "https://git.sr.ht/~o/r/commit/abc",
		"git@ssh.dev.azure.com:v3/org/p/r":             "https://dev.azure.com/org/p/_git/r/commit/abc",
		"https://org@dev.azure.com/org/p/_git/r":       "https://dev.azure.com/org/p/_git/r/commit/abc",
		"me@nas.example.org:r.git":                     "",
		"/srv/git/r.git":                               "",
		"file:///srv/github.com/r":                     "",
		`C:\git\r`:                                     "",
	} {
		assert.Equal(t, want, Remote{address: address}.CommitURL("abc"), address)
	}
}
