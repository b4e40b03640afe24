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

type scene struct {
	gittest.Repo
	t      *testing.T
	remote string
	all    checkout.Checkouts
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	repo, remote := gittest.WithRemote(t, "https://me:token@github.com/o/r.git")
	return &scene{Repo: repo, t: t, remote: remote}
}

type run struct {
	*checkout.Watch
	scene *scene
}

func (s *scene) run(name string) run {
	watch, err := s.all.Watch(s.t.Context(), s.Dir, filepath.Join(s.Dir, "notes", name+".md"))
	require.NoError(s.t, err)
	return run{watch, s}
}

func (r run) begin(command string) *checkout.Span {
	return r.Begin(core.Action{Tool: core.ToolBash, Dir: r.scene.Dir, Command: command})
}

func (r run) git(command string, args ...string) {
	defer r.Finish(r.begin(command))
	r.scene.Git(args...)
}

func (r run) commit(file, subject string) string {
	defer r.Finish(r.begin("git add " + file + " && git commit -m '" + subject + "'"))
	return r.scene.Commit(file, subject)
}

func (r run) edit(file string) {
	defer r.Finish(r.Begin(core.Action{Tool: core.ToolWrite, Dir: r.scene.Dir, Paths: []string{file}}))
	r.scene.Write(file, "edited by a run")
}

func (r run) facts() core.GitFacts {
	facts, err := r.Facts(r.scene.t.Context())
	require.NoError(r.scene.t, err)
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
	s := newScene(t)
	earlier := s.Commit("mine", "The owner's")
	s.Write("README", "the owner's draft")
	s.Write("scratch", "the owner's")
	s.Write("a", "left by the step before")
	a := s.run("a")
	pushed := a.commit("a", "Fix a")
	a.git("git push", "push")
	unpushed := a.commit("b", "Fix b")
	a.edit("half/done.go")
	a.edit("notes/a.md")

	link := "https://github.com/o/r/commit/"
	assert.Equal(t, core.GitFacts{
		Head: earlier, Branch: "main", Modified: []string{"half/done.go"}, Cleared: []string{"a"},
		Commits: []core.Commit{
			{Hash: pushed, Subject: "Fix a", Pushed: true, URL: link + pushed},
			{Hash: unpushed, Subject: "Fix b", Unpushed: true},
		},
		AlsoPushed: []core.Commit{{Hash: earlier, Subject: "The owner's", Pushed: true, URL: link + earlier}},
	}, a.facts())
}

func TestWithNoRemoteNothingIsUnpushed(t *testing.T) {
	s := &scene{Repo: gittest.New(t), t: t}
	a := s.run("a")
	first := a.commit("a", "First")
	assert.Equal(t, []core.Commit{{Hash: first, Subject: "First"}}, a.facts().Commits)
}

func TestRunsThatShareACheckoutKeepTheirOwnWork(t *testing.T) {
	s := newScene(t)
	a, b, reader := s.run("a"), s.run("b"), s.run("reader")
	tests := a.begin("npm test")
	b.commit("b1", "B one")
	b.edit("left-by-b")
	s.Write("notes/b.md", "written by Veglia")
	a.Finish(tests)
	a.commit("a1", "A one")
	s.Commit("owner", "By hand")
	a.edit("left-by-a")
	b.commit("b2", "B two")

	ofB, ofA, ofReader := b.facts(), a.facts(), reader.facts()
	assert.Equal(t, []string{"A one"}, subjects(ofA.Commits))
	assert.Equal(t, []string{"B one", "B two"}, subjects(ofB.Commits))
	assert.Equal(t, []string{"left-by-a"}, ofA.Modified)
	assert.Equal(t, []string{"left-by-b"}, ofB.Modified)
	assert.False(t, ofA.Unsure || ofB.Unsure)
	assert.Equal(t, core.GitFacts{Head: ofA.Head, Branch: "main"}, ofReader)
	assert.NotEqual(t, ofB.Commits[1].Hash, ofReader.Head, "what others committed meanwhile is still new to it")
}

func TestOverlappingActionsAreToldApartByTheirWordsOrMarked(t *testing.T) {
	s := newScene(t)
	a, b := s.run("a"), s.run("b")
	first, second := a.begin(`git commit -m "From a"`), b.begin("git commit -F message")
	s.Commit("a", "From a")
	s.Commit("b", "From a file")
	s.Write("generated", "by one of them")
	a.Finish(first)
	b.Finish(second)

	ofA, ofB := a.facts(), b.facts()
	assert.Equal(t, []string{"From a", "From a file?"}, subjects(ofA.Commits))
	assert.Equal(t, []string{"From a file?"}, subjects(ofB.Commits))
	assert.Equal(t, []string{"generated"}, ofA.Modified)
	assert.True(t, ofA.Unsure && ofB.Unsure)
}

func TestAScriptsWorkIsCreditedAndWhatHappenedOutsideItIsNot(t *testing.T) {
	s := newScene(t)
	s.Commit("doomed", "Doomed")
	a := s.run("a")
	script := a.begin("./release.sh")
	s.Commit("version", "Release")
	s.Write("built", "x")
	require.NoError(t, os.Remove(filepath.Join(s.Dir, "doomed")))
	a.Finish(script)
	s.Write("typed-later", "by the owner")
	require.NoError(t, os.Chtimes(filepath.Join(s.Dir, "typed-later"), time.Time{}, time.Now()))

	facts := a.facts()
	assert.Equal(t, []string{"Release?"}, subjects(facts.Commits))
	assert.Equal(t, []string{"built", "doomed"}, facts.Modified)
	assert.False(t, facts.Unsure)
}

func TestAmendedPulledAndRebasedCommits(t *testing.T) {
	s := newScene(t)
	s.Git("checkout", "-b", "upstream")
	s.Commit("theirs", "Upstream")
	s.Git("push", s.remote, "upstream:main")
	s.Git("checkout", "main")

	a, b := s.run("a"), s.run("b")
	a.commit("a", "Tyop")
	a.git("git commit --amend -m Typo", "commit", "--amend", "-m", "Typo")
	b.commit("b", "From b")
	b.git("git pull --rebase", "pull", "--rebase", s.remote, "main")
	b.git("git push", "push")

	ofA, ofB := a.facts(), b.facts()
	require.Equal(t, []string{"Typo"}, subjects(ofA.Commits))
	assert.Equal(t, s.Git("rev-parse", "HEAD~"), ofA.Commits[0].Hash, "the link must lead to the rebased copy")
	assert.True(t, ofA.Commits[0].Pushed)
	assert.Equal(t, []string{"From b"}, subjects(ofB.Commits))
}

func TestACommitOnABranchThatWasLeftStillCounts(t *testing.T) {
	s := newScene(t)
	a := s.run("a")
	a.git("git switch -c fix", "switch", "-c", "fix")
	hash := a.commit("a", "On a branch")
	a.git("git switch main", "switch", "main")
	assert.Equal(t, []core.Commit{{Hash: hash, Subject: "On a branch", Unpushed: true}}, a.facts().Commits)
}

func TestAnActionThatIsReportedLateOrNeverFinishes(t *testing.T) {
	s := newScene(t)
	a := s.run("a")
	s.Commit("a", "Reported late")
	a.Finish(a.Noticed(core.Action{Tool: core.ToolBash, Dir: s.Dir, Command: "git commit"}))
	a.begin("git commit && sleep 100")
	s.Commit("b", "Cut short")
	assert.Equal(t, []string{"Reported late", "Cut short"}, subjects(a.facts().Commits))
}

func TestWithoutAReflogOnlyASpelledOutCommitIsSure(t *testing.T) {
	s := newScene(t)
	s.Git("config", "core.logAllRefUpdates", "false")
	require.NoError(t, os.RemoveAll(filepath.Join(s.Dir, ".git", "logs")))
	a := s.run("a")
	a.commit("a", "Spelled out")
	s.Commit("b", "By hand")
	assert.Equal(t, []string{"Spelled out", "By hand?"}, subjects(a.facts().Commits))
}

func TestCommitsInAWorktreeCountAfterItIsRemoved(t *testing.T) {
	s := newScene(t)
	a, b := s.run("a"), s.run("b")
	tests := b.begin("npm test")
	worktree, unrelated := s.Repo, gittest.New(t)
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
