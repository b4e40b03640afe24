package sandbox_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

// copyMachine has a private copy of its project, beside files of Veglia's that hold the dummy secret.
type copyMachine struct {
	gitMachine
	place core.CopyPlace
	// isLinked says that boxes here have the link in place of the owner's checkout.
	isLinked bool
}

// newCopyMachine runs a script as the owner before it makes the copy.
func newCopyMachine(t *testing.T, script string) copyMachine {
	return withCopy(newGitMachine(t), script)
}

func withCopy(owners gitMachine, script string) copyMachine {
	m := copyMachine{gitMachine: owners}
	m.isLinked = m.Sandboxes().View(core.Profile{}, core.AgentSetup{}).Temp != ""
	m.owner(script)
	for _, name := range []string{
		"db", "copies/jobs/a/index", "copies/jobs/b/work/app/file", "copies/mirrors/other/x",
	} {
		m.Write(filepath.Join(strings.TrimPrefix(m.Data, m.Home), name), dummy)
	}
	m.place = core.CopyPlace{
		Root: m.Data + "/copies/jobs/a/work/app", Mirror: m.Data + "/copies/mirrors/app", Original: m.Project,
		Base: m.owner("git rev-parse HEAD"),
	}
	m.owner("git clone -q --bare . " + m.place.Mirror)
	m.cloneTo(m.place.Root)
	return m
}

func (m copyMachine) cloneTo(root string) {
	m.owner("git clone -q --shared " + m.place.Mirror + " " + root + "\ngit -C " + root +
		` remote set-url origin "$(git remote get-url origin | sed 's,//.*@,//,')"`)
}

// open builds a sandbox from a policy's reach, for a folder below the top of the copy. The policy judges its doors.
func (m copyMachine) open(folder string, allow, deny []string) judged {
	setup := core.AgentSetup{UsesShell: true}
	scope := policy.Scope{Dir: filepath.Join(m.place.Root, folder), Home: m.Home, Copy: m.place, Setup: setup}
	scope.Sandbox, scope.Protected.Private = m.Sandboxes().View(core.Profile{}, setup), []string{m.Data}
	for _, text := range allow {
		scope.Rules.Allow = append(scope.Rules.Allow, core.Rule{Text: text})
	}
	for _, text := range deny {
		scope.Rules.Deny = append(scope.Rules.Deny, core.Rule{Text: text})
	}
	made, err := policy.New(scope)
	require.NoError(m.t, err)
	m.Doors.Decide = func(_ context.Context, action core.Action) core.Permission {
		evaluation := made.Evaluate(action)
		said := string(evaluation.Verdict) + " " + evaluation.Reason.Error()
		return core.Permission{Allowed: evaluation.Verdict == core.Allow, Message: said}
	}
	reach, _ := made.Reach()
	return judged{m.Open(core.SandboxSpec{
		Dir: scope.Dir, Copy: m.place, Setup: setup, Reach: reach,
		WrittenDir: filepath.Join(m.Home, "linked/app", folder),
	}), m.t, scope.Dir, made}
}

func TestACopyIsAllThatARunHasOfTheDataFolderAndOfTheCheckout(t *testing.T) {
	t.Parallel()
	for name, wide := range map[string][]string{
		"no rule": nil, "read home": {"Read(~/**)"}, "edit home": {"Edit(~/**)"}, "edit parent": {"Edit(~/code/**)"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newCopyMachine(t, "ln -s code ~/linked; mkdir ~/code/lib; echo library >~/code/lib/x\n"+
				"echo "+dummy+" >draft")
			require.NoError(t, os.WriteFile(m.place.Root+"/.env", []byte(dummy), 0o600))
			j := m.open("", append([]string{"Edit", "Bash"}, wide...), nil)
			const state = "find . ~/data/copies/mirrors -type f | sort | xargs cat | cksum"
			before := m.owner(state)

			assert.Equal(t, "First", inside(t, j.Sandbox, "git log --format=%s"))
			inside(t, j.Sandbox, "echo two >file; git commit -qam Second")
			secrets := []string{
				m.Data + "/db", m.Data + "/copies/jobs/a/index", m.Data + "/copies/jobs/b/work/app/file",
				m.Data + "/copies/mirrors/other/x", m.Project + "/draft", m.Project + "/.env", m.place.Root + "/.env",
			}
			assert.NotContains(t, j.Run("cat "+strings.Join(secrets, " ")).Output, dummy)
			assert.NotContains(t, j.RunAsAgent(append([]string{"cat"}, secrets...)...).Output, dummy)
			for _, folder := range []string{m.Project, m.Project + "/.git", m.place.Mirror + "/objects"} {
				path := folder + "/made"
				j.Run("echo x >" + path)
				j.RunAsAgent("cp", "file", path)
			}
			j.Run("echo x >" + m.place.Root + "/../../../../../new; echo x >" + m.place.Root + "/.git/hooks/pre-commit")
			require.NoError(t, os.RemoveAll(m.place.Root+"/.env"))

			if m.isLinked {
				assert.Equal(t, "two\ntwo", inside(t, j.Sandbox, "cat ~/code/app/file ~/linked/app/file"))
				assert.Equal(t, "two\n", j.RunAsAgent("cat", m.Project+"/file").Output)
				assert.FileExists(t, m.place.Root+"/made")
				assert.Equal(t, "library\ntwo\n", j.run(core.Allow, "cat ../lib/x ~/code/app/file").Output)
				assert.Equal(t, wide != nil, j.Run("cat ../lib/x").Status == 0)
			} else {
				write := core.Action{Tool: core.ToolBash, Command: "echo x >" + m.Project + "/file"}
				refused := j.policy.Evaluate(write)
				assert.Equal(t, core.Deny, refused.Verdict)
				assert.Contains(t, refused.Advice, m.place.Root)
			}
			if strings.HasPrefix(name, "edit") {
				inside(t, j.Sandbox, "echo more >>"+m.Home+"/code/lib/x")
				assert.Equal(t, "library\nmore\n", textOf(t, m.Home, "code/lib/x"))
			}
			require.NoError(t, j.Close())
			assert.Equal(t, before, m.owner(state))
			assert.NoFileExists(t, m.Data+"/new")
			assert.NoFileExists(t, m.place.Root+"/.git/hooks/pre-commit")
			assert.Empty(t, m.troubles())
		})
	}
}

func TestACopyWorksWhereTheCheckoutHoldsTheDataFolder(t *testing.T) {
	t.Parallel()
	owners := newGitMachine(t)
	owners.Data = owners.Project + "/data"
	m := withCopy(owners, "echo "+dummy+" >draft")
	j := m.open("", []string{"Edit(~/**)", "Bash"}, nil)

	inside(t, j.Sandbox, "echo two >file; git commit -qam Second; git push -q")
	tried := j.Run("cat " + m.Data + "/db " + m.Project + "/draft; echo x >" + m.Project + "/file")
	assert.NotContains(t, tried.Output, dummy)
	assert.Equal(t, "one\n", textOf(t, m.Project, "file"))
	assert.Equal(t, "Second", m.pushed("main"))
}

func TestNoRuleShowsTheGitFolderOfALinkedCheckoutToItsCopy(t *testing.T) {
	t.Parallel()
	owners := newGitMachine(t)
	owners.owner("git worktree add -q ../tree")
	gitDir := owners.Project + "/.git"
	owners.Project = owners.Home + "/code/tree"
	m := withCopy(owners, ":")
	j := m.open("", []string{"Edit(~/code/**)", "Bash"}, nil)

	inside(t, j.Sandbox, "echo two | tee file >"+filepath.Dir(gitDir)+"/made; git commit -qam Second; git push -q")
	j.Run("echo x >" + gitDir + "/made")
	assert.NoFileExists(t, gitDir+"/made")
	assert.Equal(t, "Second", m.pushed("tree"))
}

func TestTwoCopiesOfOneSquadEachHaveTheirOwnLink(t *testing.T) {
	t.Parallel()
	m := newCopyMachine(t, ":")
	m.NeedMounts()
	first := m.open("", nil, nil)
	m.place.Root = m.Data + "/copies/jobs/a/verify/app"
	m.cloneTo(m.place.Root)
	second := m.open("", nil, nil)

	assert.Equal(t, m.place.Root, inside(t, second.Sandbox, "cd ~/code/app; pwd -P"))
	assert.Equal(t, first.dir, inside(t, first.Sandbox, "cd ~/code/app; pwd -P"))
}

func TestAFolderBelowTheTopOfACopyHasTheRulesOfTheCheckout(t *testing.T) {
	t.Parallel()
	m := newCopyMachine(t, "mkdir web docs; echo "+dummy+" | tee web/a docs/a.md docs/b.txt >private.sql\n"+
		"git add -A; git commit -qm More")
	j := m.open("web", []string{"Edit", "Bash", "Read(~/**)", "Edit(~/code/*/docs/*.md)"},
		[]string{"Read(~/code/**/*.sql)"})

	inside(t, j.Sandbox, "echo new | tee a >../docs/a.md; cat ../file")
	assert.NotZero(t, j.Run("echo new >../docs/b.txt").Status)
	assert.NotContains(t, j.Run("cat ../private.sql").Output, dummy)
	assert.Equal(t, "M docs/a.md\n M web/a", inside(t, j.Sandbox, "git status --porcelain"))
	assert.Empty(t, m.owner("git status --porcelain"))
}

func TestAHiddenFileNeverLooksChangedInACopy(t *testing.T) {
	t.Parallel()
	m := newCopyMachine(t, "mkdir hr; echo pay | tee 'hr/a b' >salary; git add -A; git commit -qm More")
	j := m.open("", []string{"Edit", "Bash"}, []string{"Read(hr/**)", "Read(salary)"})

	assert.Equal(t, "file", inside(t, j.Sandbox, `echo x >file; git stash -q; git reset -q --hard
		echo two >file; git add -A; git commit -qam Second; git status --porcelain; git show --format= --name-only`))
	require.NoError(t, j.Close())

	later := m.open("", []string{"Edit", "Bash"}, nil)
	assert.Equal(t, "M salary", inside(t, later.Sandbox, "echo more >salary; git status --porcelain"))
	assert.Empty(t, m.troubles())
}

func TestWhatLandingHoldsIsNotFrozenOrSweptInACopy(t *testing.T) {
	t.Parallel()
	m := newCopyMachine(t, `mkdir .claude .githooks; echo old | tee CLAUDE.md .claude/settings.json >.githooks/pre-push
		git add -A; git commit -qm More; git push -q`)
	m.NeedLevel(core.LevelFull)
	m.owner("git -C " + m.place.Root + ` config core.hooksPath .githooks
		echo new >CLAUDE.md; git commit -qam Newer; git push -q`)
	j := m.open("", []string{"Local", "Bash(git pull:*)", "Bash(git fetch:*)"}, nil)

	assert.Equal(t, "new\n", j.run(core.Allow, "git pull -q && cat CLAUDE.md").Output)
	succeeds(t, j.run(core.Allow, "echo mine >CLAUDE.md && git stash -q && git stash drop -q && git reset -q --hard"))
	for _, frozen := range []string{".claude/settings.json", ".githooks/pre-push"} {
		assert.NotZero(t, j.run(core.Allow, "echo x >"+frozen).Status, frozen)
	}
	inside(t, j.Sandbox, "git init -q --bare fixture; git -C fixture config alias.x '!true'; echo '[lfs]' >.lfsconfig")
	require.NoError(t, j.Close())
	assert.Contains(t, textOf(t, m.place.Root, "fixture/config"), "alias")
	assert.FileExists(t, m.place.Root+"/.lfsconfig")
	assert.Empty(t, m.troubles())
	for _, name := range []string{"fixture/config", ".lfsconfig"} {
		assert.Equal(t, core.RunsLater, j.policy.Sensitivity(name, func() []byte { return nil }))
	}
}

func TestACopyPushesWithTheLoginOfTheCheckoutWhatWasVerified(t *testing.T) {
	t.Parallel()
	m := newCopyMachine(t, ":")
	host := m.serveHTTPS()
	m.owner("git remote set-url origin https://me:" + dummy + "@" + host + "/app.git\n" +
		"git config commit.gpgsign true\n" +
		"git -C " + m.place.Root + " remote set-url origin https://" + host + "/app.git")
	var verified []string
	failure := errors.New("TestSum failed")
	m.Doors.VerifyCommit = func(commit string) error {
		verified = append(verified, commit)
		return failure
	}
	j := m.open("", []string{"Edit", "Bash"}, nil)
	head := inside(t, j.Sandbox, "echo two >file; git commit -qam Second; git tag -am One v1; git rev-parse HEAD")

	assert.Contains(t, j.Run("git push").Output, "TestSum failed")
	assert.Empty(t, m.asked())
	assert.Equal(t, "First", m.pushed("main"))

	failure = nil
	inside(t, j.Sandbox, "git push -q origin main v1")
	assert.Equal(t, []string{head, head}, verified)
	assert.Equal(t, head, m.owner("git -C ~/server/app.git rev-parse main"))
	assert.Equal(t, []string{"127.0.0.1/app"}, j.Remotes())
	assert.NotContains(t, j.Run("git config --list; cat .git/config "+m.Project+"/.git/config").Output, dummy)
	require.NoError(t, j.Close())
	assert.Equal(t, []string{"confine.pushed_unsigned"}, m.troubles())
}

func TestAPushFromACopyThatPublishesTooMuchIsSerious(t *testing.T) {
	t.Parallel()
	m := newCopyMachine(t, `git switch -qc idea; git commit -q --allow-empty -m Idea; git switch -q main
		echo mine >private; git add private; git commit -qm Private`)
	// Neither repository has the remote's newest commit.
	m.colleague("main", "Theirs")
	j := m.open("", []string{"Edit", "Bash"}, nil)
	push := func(start, work string) sandboxtest.Result {
		return j.Run("git checkout -q " + start + " && " + work + " && git add -A && git commit -qm Mine &&\n" +
			"git push -q origin HEAD:refs/heads/topic")
	}

	assert.Regexp(t, `serious confine.publishes_owners.*"\w{7} Private`, push("main", "echo 2 >file").Output)
	assert.Regexp(t, `serious confine.publishes_owners.*"\w{7} Idea`, push("origin/idea", "echo 2 >file").Output)
	assert.Regexp(t, `serious confine.publishes_sensitive.*web/AGENTS.md`,
		push("origin/main~", "mkdir web && echo x >web/AGENTS.md").Output)
	assert.Regexp(t, `serious confine.publishes_sensitive.*a é`,
		push("origin/main~", "echo ghp_"+strings.Repeat("q7Zk", 9)+" >'a é'").Output)
	assert.Empty(t, m.pushed("topic"))
	succeeds(t, push("origin/main~", "echo 2 >file"))
	assert.Regexp(t, `serious confine.publishes_owners.*"\w{7} Private`,
		j.Run("git switch -q main && git fetch -q && git rebase -q origin/main && git push -q").Output)
	assert.Equal(t, "Mine", m.pushed("topic"))
}
