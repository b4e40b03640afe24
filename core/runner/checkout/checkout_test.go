package checkout_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner/checkout"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

type fixture struct {
	gittest.Repo
	t      *testing.T
	remote string
	all    checkout.Checkouts
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	repo, remote := gittest.WithRemote(t, "https://me:token@github.com/o/r.git")
	return &fixture{Repo: repo, t: t, remote: remote}
}

type run struct {
	*checkout.Watch
	fixture *fixture
}

func (f *fixture) run(name string) run {
	watch, err := f.all.Watch(f.t.Context(), name, f.Dir, filepath.Join(f.Dir, "notes", name+".md"))
	require.NoError(f.t, err)
	return run{watch, f}
}

func (r run) begin(command string) *checkout.Span {
	return r.Begin(core.Action{Tool: core.ToolBash, Dir: r.fixture.Dir, Command: command})
}

func (r run) git(command string, args ...string) {
	defer r.Finish(r.begin(command))
	r.fixture.Git(args...)
}

func (r run) commit(file, subject string) string {
	defer r.Finish(r.begin("git add " + file + " && git commit -m '" + subject + "'"))
	return r.fixture.Commit(file, subject)
}

func (r run) edit(file string) {
	defer r.Finish(r.Begin(core.Action{Tool: core.ToolWrite, Dir: r.fixture.Dir, Paths: []string{file}}))
	r.fixture.Write(file, "edited by a run")
}

func (r run) facts() core.GitFacts {
	facts, err := r.Facts(r.fixture.t.Context())
	require.NoError(r.fixture.t, err)
	return facts
}

func subjects(commits []core.Commit) (list []string) {
	for _, commit := range commits {
		if commit.Unsure {
			commit.Subject += "?"
		}
		list = append(list, commit.Subject)
	}
	return list
}

func TestPushedUnpushedAndLeftModified(t *testing.T) {
	f := newFixture(t)
	earlier := f.Commit("mine", "The owner's")
	f.Write("README", "the owner's draft")
	f.Write("scratch", "the owner's")
	f.Write("a", "the owner's too")
	a := f.run("a")
	pushed := a.commit("a", "Fix a")
	a.git("git push", "push")
	unpushed := a.commit("b", "Fix b")
	a.edit("half/done.go")
	a.edit("notes/a.md")

	link := "https://github.com/o/r/commit/"
	assert.Equal(t, core.GitFacts{
		Head: earlier, Branch: "main", Modified: []string{"half/done.go"}, Cleared: []string{"a"},
		Taken: []string{"a"}, TakenCount: 1,
		Commits: []core.Commit{
			{Hash: pushed, Subject: "Fix a", Pushed: true, URL: link + pushed},
			{Hash: unpushed, Subject: "Fix b", Unpushed: true},
		},
		AlsoPushed: []core.Commit{{Hash: earlier, Subject: "The owner's", Pushed: true, URL: link + earlier}},
	}, a.facts())
}

func TestWithNoRemoteNothingIsUnpushed(t *testing.T) {
	f := &fixture{Repo: gittest.New(t), t: t}
	a := f.run("a")
	first := a.commit("a", "First")
	assert.Equal(t, []core.Commit{{Hash: first, Subject: "First"}}, a.facts().Commits)
}

func TestWhatAnotherRunMayHaveDoneIsMarked(t *testing.T) {
	f := newFixture(t)
	a, b, reader := f.run("a"), f.run("b"), f.run("reader")
	tests := a.begin("npm test")
	b.commit("b1", "B one")
	f.Write("notes/b.md", "written by Veglia")
	a.Finish(tests)
	a.commit("a1", "A one")
	f.Commit("owner", "By hand")
	a.edit("left-by-a")
	b.commit("b2", "B two")

	_, known := a.OthersWork()
	assert.False(t, known)
	ofB, ofA, ofReader := b.facts(), a.facts(), reader.facts()
	assert.Equal(t, []string{"B one?", "A one"}, subjects(ofA.Commits))
	assert.Equal(t, []string{"B one", "B two"}, subjects(ofB.Commits))
	assert.Equal(t, []string{"left-by-a"}, ofA.Modified)
	assert.True(t, ofA.Unsure)
	assert.Equal(t, core.GitFacts{Head: ofA.Head, Branch: "main"}, ofReader)
}

func TestACommitThatTakesWorkFromBeforeTheRunIsNamed(t *testing.T) {
	f := newFixture(t)
	f.Write("README", "the owner's hunk")
	f.Write("-staged\nfile", "the owner's")
	f.Git("add", "--", "-staged\nfile")
	f.Write("untouched", "the owner's")
	other := f.run("other")
	other.edit("half-done")
	other.facts()

	firstStep := f.run("team")
	firstStep.edit("draft")
	firstStep.edit("README")
	assert.Zero(t, firstStep.facts().TakenCount)

	lastStep := f.run("team")
	lastStep.git("git commit -am Tracked", "commit", "-am", "Tracked")
	lastStep.git("git add draft half-done", "add", "draft", "half-done")
	lastStep.git("git commit -m New", "commit", "-m", "New")
	facts := lastStep.facts()
	assert.Equal(t, []string{"-staged\nfile", "README", "half-done"}, facts.Taken)
	assert.Equal(t, 3, facts.TakenCount)
}

func TestABranchThatIsLeftCheckedOutIsNamed(t *testing.T) {
	f := newFixture(t)
	for _, step := range []struct{ option, target, left, now string }{
		{"-c", "fix", "main", "fix"}, {"--quiet", "fix", "", "fix"}, {"--detach", "HEAD", "fix", ""},
	} {
		a := f.run("a")
		a.git("git switch", "switch", step.option, step.target)
		facts := a.facts()
		assert.Equal(t, [2]string{step.left, step.now}, [2]string{facts.LeftBranch, facts.Branch})
	}
}

func TestAScriptsWorkIsCreditedAndWhatHappenedOutsideItIsNot(t *testing.T) {
	f := newFixture(t)
	f.Commit("doomed", "Doomed")
	a := f.run("a")
	script := a.begin("./release.sh")
	f.Commit("version", "Release")
	f.Write("built", "x")
	require.NoError(t, os.Remove(filepath.Join(f.Dir, "doomed")))
	a.Finish(script)
	f.Write("typed-later", "by the owner")
	require.NoError(t, os.Chtimes(filepath.Join(f.Dir, "typed-later"), time.Time{}, time.Now()))

	facts := a.facts()
	assert.Equal(t, []string{"Release?"}, subjects(facts.Commits))
	assert.Equal(t, []string{"built", "doomed"}, facts.Modified)
	assert.False(t, facts.Unsure)
}

func TestAmendedPulledAndRebasedCommits(t *testing.T) {
	f := newFixture(t)
	f.Git("checkout", "-b", "upstream")
	f.Commit("theirs", "Upstream")
	f.Git("push", f.remote, "upstream:main")
	f.Git("checkout", "main")

	a, b := f.run("a"), f.run("b")
	a.commit("a", "Tyop")
	a.git("git commit --amend -m Typo", "commit", "--amend", "-m", "Typo")
	b.commit("b", "From b")
	b.git("git pull --rebase", "pull", "--rebase", f.remote, "main")
	b.git("git push", "push")

	ofA, ofB := a.facts(), b.facts()
	require.Equal(t, []string{"Typo"}, subjects(ofA.Commits))
	assert.Equal(t, f.Git("rev-parse", "HEAD~"), ofA.Commits[0].Hash, "the link must lead to the rebased copy")
	assert.True(t, ofA.Commits[0].Pushed)
	assert.Equal(t, []string{"From b"}, subjects(ofB.Commits))
}

func TestACommitOnABranchThatWasLeftStillCounts(t *testing.T) {
	f := newFixture(t)
	a := f.run("a")
	a.git("git switch -c fix", "switch", "-c", "fix")
	hash := a.commit("a", "On a branch")
	a.git("git switch main", "switch", "main")
	assert.Equal(t, []core.Commit{{Hash: hash, Subject: "On a branch", Unpushed: true}}, a.facts().Commits)
}

func TestAnActionThatIsSeenLateOrNeverFinishes(t *testing.T) {
	f := newFixture(t)
	a := f.run("a")
	f.Commit("a", "Reported late")
	a.Finish(a.BeginLate(core.Action{Tool: core.ToolBash, Dir: f.Dir, Command: "git commit"}))
	a.begin("git commit && sleep 100")
	f.Commit("b", "Cut short")
	assert.Equal(t, []string{"Reported late", "Cut short"}, subjects(a.facts().Commits))
}

func TestWithoutAReflogNoCommitIsSure(t *testing.T) {
	f := newFixture(t)
	f.Git("config", "core.logAllRefUpdates", "false")
	require.NoError(t, os.RemoveAll(filepath.Join(f.Dir, ".git", "logs")))
	a := f.run("a")
	a.commit("a", "By the run")
	f.Commit("b", "By hand")
	assert.Equal(t, []string{"By the run?", "By hand?"}, subjects(a.facts().Commits))
}

func TestCommitsInAWorktreeCountAfterItIsRemoved(t *testing.T) {
	f := newFixture(t)
	a, b := f.run("a"), f.run("b")
	tests := b.begin("npm test")
	worktree, unrelated := f.Repo, gittest.New(t)
	worktree.Dir = filepath.Join(t.TempDir(), "fix")
	a.git("git worktree add "+worktree.Dir, "worktree", "add", worktree.Dir)
	worktree.Commit("before", "Not during an action")
	for _, repo := range []gittest.Repo{worktree, unrelated} {
		span := a.begin("git -C " + repo.Dir + " commit -F message")
		repo.Commit("a", "In "+filepath.Base(repo.Dir))
		a.Finish(span)
	}
	a.git("git worktree remove fix", "worktree", "remove", "fix")
	b.Finish(tests)
	assert.Equal(t, []string{"In fix"}, subjects(a.facts().Commits))
	assert.Empty(t, b.facts().Commits)
}
