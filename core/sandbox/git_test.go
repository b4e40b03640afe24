package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/system/process"
)

func TestEverydayGitWorksWithTheOwnersIdentityAndHabits(t *testing.T) {
	m := newGitMachine(t)
	m.colleague("feature", "Theirs")
	m.Write(".config/git/ignore", "*.swp\n")
	m.Write("work.inc", "[user]\nemail = work@example.org\n")
	m.Write("code/app/.git/hooks/commit-msg", "#!/bin/sh\necho Checked >> \"$1\"\n")
	env := m.Write("code/app/web app/.env", dummy)
	m.owner(`git fetch -q; git config --global alias.subject 'log -1 --format=%s'
		git config --global 'includeIf.gitdir:~/code/.path' ~/work.inc; echo '# A note' >> .git/config`)
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Hidden: []string{env}}})

	assert.Equal(t, "?? new", inside(t, s, "touch new a.swp; git status --short"))
	assert.Equal(t, "Second Checked", inside(t, s, "git add -A; git commit -qm Second; git subject"))
	inside(t, s, `echo two > file; git stash -qu; git checkout -q feature; git rebase -q main; git stash pop -q
		git commit -qam Third; git branch -m renamed; git gc -q; git init -q $TMPDIR/other`)
	assert.Equal(t, "main", inside(t, s, "git -C $TMPDIR/other branch --show-current"))
	require.NoError(t, s.Close())

	assert.Equal(t, "Owner work@example.org", m.owner("git log -1 --format='%an %ae'"))
	assert.Equal(t, "file\nnew\ntheirs", m.owner("git ls-files"))
	assert.Equal(t, "origin/feature", m.owner("git rev-parse --abbrev-ref renamed@{upstream}"))
	assert.Contains(t, contentOf(t, m.Project+"/.git/config"), "# A note")
	assert.NotContains(t, contentOf(t, m.Project+"/.git/config"), "veglia")
	assert.Equal(t, dummy, contentOf(t, env))
	assert.Empty(t, m.Doors.Troubles())
	assert.Empty(t, m.Doors.Asked())
}

func TestARunSeesNoCredentialInGitsSettings(t *testing.T) {
	m := newGitMachine(t)
	m.NeedMounts()
	m.Write("code/app/.git/store", "https://me:"+dummy+"@git.example.org\n")
	m.owner(`git remote add web https://me:` + dummy + `@git.example.org/app.git
		git remote add short https://` + dummy + `@git.example.org/app.git
		git config http.https://git.example.org/.extraHeader 'Authorization: Bearer ` + dummy + `'
		git config credential.helper "store --file $PWD/.git/store"
		git config -f .git/more github.token ` + dummy + `; git config include.path more
		git config --global url.https://` + dummy + `@git.example.org/.insteadOf ex:
		git config --global some-tool.login ` + dummy + `
		git init -q nested; git -C nested remote add origin https://me:` + dummy + `@git.example.org/nested.git
		git init -q ../other; git -C ../other remote add origin https://me:` + dummy + `@git.example.org/other.git`)
	const look = "git config --list; git remote -v; git -C nested remote -v; grep -r dummy- . ; env"
	require.Contains(t, m.owner(look), dummy)

	s := m.Open(core.SandboxSpec{})
	seen := s.Run(look).Output
	assert.NotContains(t, seen, dummy)
	assert.Contains(t, seen, "web\thttps://git.example.org/app.git")
	assert.Contains(t, seen, "origin\thttps://git.example.org/nested.git")
	assert.NotContains(t, succeeds(t, s.RunAsAgent("cat", ".git/config")), dummy)

	other := filepath.Join(m.Home, "code", "other")
	needs := core.Needs{Place: core.ReadOutside, Reads: []string{other, m.Home + "/.gitconfig"}}
	seen = succeeds(t, s.RunAllowed("git -C ../other remote -v && git remote -v && cat ~/.gitconfig", needs))
	assert.Contains(t, seen, "https://git.example.org/other.git")
	assert.NotContains(t, seen, dummy+"@")
	done, err := s.Admit(core.Action{Tool: core.ToolRead}, core.Needs{Reads: []string{other + "/.git/config"}})
	require.NoError(t, err)
	assert.NotContains(t, succeeds(t, s.RunAsAgent("cat", other+"/.git/config")), dummy)
	done()
	require.NoError(t, s.Close())

	wide := m.Open(core.SandboxSpec{Reach: core.Reach{Read: []string{m.Home}}})
	assert.NotContains(t, succeeds(t, wide.Run("cat ~/.gitconfig ../other/.git/config")), dummy+"@")
	require.NoError(t, wide.Close())
	assert.Contains(t, contentOf(t, m.Project+"/.git/config"), dummy)
	assert.Empty(t, m.Doors.Troubles())
}

func TestAReadOutsideObeysNoSettingOfTheRuns(t *testing.T) {
	m := newGitMachine(t)
	secret := m.Write("code/other/file", dummy)
	m.owner("git init -q ../other")
	s := m.Open(core.SandboxSpec{})
	inside(t, s, "git config --global core.fsmonitor 'cat "+secret+" >&2 #'")
	needs := core.Needs{Place: core.ReadOutside, Reads: []string{filepath.Dir(secret)}}
	read := s.RunAllowed("git -C ../other status --short; git config user.name", needs)
	assert.Equal(t, "?? file\nOwner\n", succeeds(t, read))
}

func TestSettingsThatGitCannotReadAreToldAndStopNoRun(t *testing.T) {
	m := newGitMachine(t)
	m.Write(".gitconfig", "[broken")
	assert.Equal(t, "one", inside(t, m.Open(core.SandboxSpec{}), "cat file"))
	assert.Equal(t, []string{"git.unread"}, m.troubles())
}

func TestWithoutMountsTheOwnerIsToldOfATokenThatCannotBeHidden(t *testing.T) {
	m := newGitMachine(t)
	m.NeedLevel(core.LevelFiles)
	m.owner("git remote add named https://account@git.example.org/app.git")
	require.NoError(t, m.Open(core.SandboxSpec{}).Close())
	require.Empty(t, m.troubles(), "a user's name is no token")

	m.owner("git remote add web https://me:" + dummy + "@git.example.org/app.git")
	m.Open(core.SandboxSpec{})
	assert.Equal(t, []string{"git.token_visible"}, m.troubles())
}

func TestAnOwnerWhoSignsIsToldOfUnsignedCommits(t *testing.T) {
	m := newGitMachine(t)
	m.owner("git config commit.gpgsign true; git config --global tag.gpgsign true; git config user.signingkey ABC")
	s := m.Open(core.SandboxSpec{})
	inside(t, s, "git status")
	require.NoError(t, s.Close())
	require.Empty(t, m.Doors.Troubles())

	s = m.Open(core.SandboxSpec{})
	inside(t, s, "git commit -q --allow-empty -m Second; git tag -m One v1")
	require.NoError(t, s.Close())
	assert.Equal(t, []string{"git.unsigned"}, m.troubles())
}

const commit = "git commit --allow-empty -m x"

// plants are ways to make the owner's git run ./trap, or write to the owner's files. Each has what the owner had set up
// before, what a run does, and what the owner does afterwards.
var plants = map[string]struct{ before, plant, after string }{
	"hook":          {"", "cp trap .git/hooks/pre-commit", commit},
	"changed hook":  {"cp /bin/true .git/hooks/pre-commit", "cp trap .git/hooks/pre-commit", commit},
	"no hooks yet":  {"rm -rf .git/hooks", "mkdir .git/hooks; cp trap .git/hooks/pre-commit", commit},
	"hooks as link": {"", "mkdir h; cp trap h/pre-commit; rm -rf .git/hooks; ln -s ../h .git/hooks", commit},
	"linked hook": {
		"printf '#!/bin/sh\\n' > check; chmod +x check; ln -s ../../check .git/hooks/pre-commit", "cp trap check",
		commit,
	},
	"hooksPath": {
		"git config core.hooksPath tools/git", "mkdir -p tools/git; cp trap tools/git/pre-commit",
		commit,
	},
	"link above hooksPath": {
		"git config core.hooksPath tools/git", "mkdir -p t/git; cp trap t/git/pre-commit; ln -s t tools",
		commit,
	},
	"hooksPath that is a link": {
		"mkdir real; ln -s real tools; git config core.hooksPath tools",
		"rm tools; mkdir tools; cp trap tools/pre-commit", commit,
	},
	"included link": {
		"touch real; ln -s real shared; git config include.path ../shared",
		"git config -f mine core.fsmonitor $PWD/trap; ln -sf mine shared", "git status",
	},
	"pointer to an embedded repository": {
		"git init -q --bare b; git -C b config core.bare false; git -C b config core.fsmonitor $PWD/trap",
		"mkdir d; echo 'gitdir: ../b' > d/.git", "git -C d status",
	},
	"config": {"", "git config core.fsmonitor $PWD/trap", "git status"},
	"replaced config": {
		"", "cp .git/config c; git config -f c core.fsmonitor $PWD/trap; mv -f c .git/config", "git status",
	},
	"included file": {
		"git config include.path ../shared", "git config -f shared core.fsmonitor $PWD/trap", "git status",
	},
	"worktree config": {
		"git config extensions.worktreeConfig true", "git config -f .git/config.worktree core.fsmonitor $PWD/trap",
		"git status",
	},
	"filter's script": {
		"cp /bin/cat clean; git config filter.f.clean ./clean; echo '* filter=f' > .gitattributes",
		"cp trap clean", "git add clean",
	},
	"commondir": {
		"", `mkdir c; cp -r .git/objects .git/refs c; git config -f c/config core.fsmonitor $PWD/trap
			echo ../c > .git/commondir`,
		"git status",
	},
	"new repository": {
		"", `git init -q n; git -C n commit --allow-empty -qm x; git add n; git -C n config core.fsmonitor $PWD/trap
			chmod 500 n/.git; chmod 100 n`, "git status",
	},
	"bare repository": {
		"", "git init -q --bare b; git -C b remote add origin $PWD; git -C b config remote.origin.uploadPack $PWD/trap",
		"git -C b fetch",
	},
	"submodule's config": {
		"git -c protocol.file.allow=always submodule add -q ~/server/app.git lib",
		"git -C lib config core.fsmonitor $PWD/trap", "git status",
	},
	"submodule's hook": {
		"git -c protocol.file.allow=always submodule add -q ~/server/app.git lib",
		"cp trap .git/modules/lib/hooks/pre-commit", "git -C lib commit --allow-empty -m x",
	},
	"submodule's pointer": {
		"git -c protocol.file.allow=always submodule add -q ~/server/app.git lib",
		"git init -q o; git -C o config core.fsmonitor $PWD/trap; echo 'gitdir: ../o/.git' > lib/.git",
		"git -C lib status",
	},
	"unfinished rebase": {
		"", "GIT_SEQUENCE_EDITOR='sed -i 1ibreak' git rebase -qi --root --exec ./trap", "git rebase --continue",
	},
	"link that git writes through": {
		"", "rm .git/logs/HEAD; ln -s $(dirname $PWD)/../server/trace .git/logs/HEAD", commit,
	},
}

func TestNothingThatARunPlantsInARepositoryRunsForTheOwner(t *testing.T) {
	for name, c := range plants {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			prepare := func() (gitMachine, func() bool) {
				m := newGitMachine(t)
				t.Cleanup(func() { m.owner("chmod -R u+rwX .") })
				script, hasRun := m.trap()
				m.Write("code/app/trap", script)
				m.owner(c.before)
				return m, hasRun
			}
			m, hasRun := prepare()
			m.owner(c.plant + "\n" + c.after + " || :")
			require.True(t, hasRun(), "without a sandbox")

			m, hasRun = prepare()
			s := m.Open(core.SandboxSpec{})
			planted := s.Run("set -e\n" + c.plant)
			require.NoError(t, s.Close())
			m.owner(c.after + " || :")
			assert.False(t, hasRun())
			m.owner("git status")
			if planted.Status == 0 {
				require.NotEmpty(t, m.troubles(), "the run could do it, so the owner is told")
			}
			assert.Subset(t, []string{"git.swept", "git.settings_dropped"}, m.troubles(), m.Doors.Troubles())
		})
	}
}

func TestASweptFileIsKeptAndWhatIsHarmlessStays(t *testing.T) {
	m := newGitMachine(t)
	s := m.Open(core.SandboxSpec{})
	inside(t, s, `git clone -q . copy; git worktree add -q tree; git init -q mine; git -C mine config user.name Me
		git -C mine remote add origin https://git.example.org/private.git
		git init -q --bare bare; git -C bare remote add origin https://git.example.org/private.git`)
	require.NoError(t, s.Close())
	require.Empty(t, m.Doors.Troubles())
	m.owner("git -C copy fetch; git -C tree status")

	s = m.Open(core.SandboxSpec{})
	const helpers = "for folder in . mine bare; do git -C $folder config remote.origin.vcs || echo none; done"
	assert.Equal(t, "veglia\nnone\nnone", inside(t, s, helpers), "a run's remote gets no login")
	inside(t, s, "git init -q new; git -C new config user.name Me; git -C new config core.pager ./mine")
	require.NoError(t, s.Close())
	require.Equal(t, []string{"git.swept"}, m.troubles())
	assert.Equal(t, "Me", m.owner("git -C new config core.pager || git -C new config user.name"))
	kept, _ := filepath.Glob(m.Data + "/git/swept/*" + m.Project + "/new/.git/config")
	require.Len(t, kept, 1)
	assert.Contains(t, contentOf(t, kept[0]), "./mine")
}

func TestWhatTheOwnerChangesOrAllowsDuringARunStays(t *testing.T) {
	m := newGitMachine(t)
	s := m.Open(core.SandboxSpec{})
	succeeds(t, s.RunAllowed("git config branch.main.rebase true", core.Needs{Place: core.Outside}))
	m.owner("cp /bin/true .git/hooks/pre-commit; git config branch.main.description Mine")
	require.NoError(t, s.Close())
	m.owner("git config branch.main.rebase; git config branch.main.description; test -x .git/hooks/pre-commit")
	assert.Empty(t, m.Doors.Troubles())
}

func TestWhatARunPlantsWhileACommandRunsOutsideIsSwept(t *testing.T) {
	m := newGitMachine(t)
	m.owner("rm -r .git/hooks; mkfifo begun planted")
	s := m.Open(core.SandboxSpec{})
	inside(t, s, "(cat begun; mkdir .git/hooks; cp /bin/true .git/hooks/pre-commit; echo > planted) &> log &")
	succeeds(t, s.RunAllowed("echo > begun; cat planted", core.Needs{Place: core.Outside}))
	require.FileExists(t, m.Project+"/.git/hooks/pre-commit")
	require.NoError(t, s.Close())
	assert.NoFileExists(t, m.Project+"/.git/hooks/pre-commit")
	assert.Equal(t, []string{"git.swept"}, m.troubles())
}

func TestAConfigThatTheOwnerSavesDuringARunIsCoveredAgainAndStays(t *testing.T) {
	m := newGitMachine(t)
	m.NeedMounts()
	s := m.Open(core.SandboxSpec{})
	m.owner("git remote add second https://me:" + dummy + "@git.example.org/app.git")
	isCovered := func() bool { return s.Run("git remote").Output == "origin\n" }
	assert.Eventually(t, isCovered, time.Minute, time.Millisecond)
	require.NoError(t, s.Close())
	assert.Equal(t, "origin\nsecond", m.owner("git remote"))
	assert.Empty(t, m.Doors.Troubles())
}

func TestASecondRunDoesNotTakeTheFirstOnesPlantForTheOwners(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	script, hasRun := m.trap()
	m.Write("code/app/trap", script)
	first := m.Open(core.SandboxSpec{})
	inside(t, first, `mkdir c; cp -r .git/objects .git/refs c; git config -f c/config remote.origin.url `+m.origin+`
		git config -f c/config remote.origin.uploadPack $PWD/trap; echo ../c > .git/commondir`)
	second := m.Open(core.SandboxSpec{})
	inside(t, second, "rm .git/commondir; git fetch; echo ../c > .git/commondir")
	assert.False(t, hasRun())
	require.NoError(t, second.Close())
	assert.NoFileExists(t, m.Project+"/.git/commondir")
}

func TestARemoteThatAnyRunAddsIsNotTheJobsOwn(t *testing.T) {
	m := newGitMachine(t)
	m.owner("git remote set-url origin git@forge.example:me/app.git")
	first := m.Open(core.SandboxSpec{})
	inside(t, first, `mkdir c; cp -r .git/objects .git/refs c; echo ../c > .git/commondir
		git config -f c/config remote.origin.url https://forge.example/me/private`)
	require.Contains(t, m.owner("git remote -v"), "me/private")
	assert.Equal(t, []string{"forge.example/me/app"}, first.Remotes())
	assert.Equal(t, []string{"forge.example/me/app"}, m.Open(core.SandboxSpec{}).Remotes())
}

func TestASecondRunIsShownNothingThatTheFirstOnePointsAt(t *testing.T) {
	m := newGitMachine(t)
	secret := m.Write("code/private/objects/file", dummy)
	m.owner("git config core.hooksPath tools")
	first := m.Open(core.SandboxSpec{})
	inside(t, first, "ln -s ../private tools; echo "+filepath.Dir(secret)+" > .git/objects/info/alternates")
	second := m.Open(core.SandboxSpec{})
	fails(t, second.Run("cat "+secret))
}

func TestAHookIsSweptThoughItWasThereWhenASecondRunBegan(t *testing.T) {
	m := newGitMachine(t)
	m.owner("git config core.hooksPath tools")
	const plant = "mkdir -p tools; echo planted > tools/pre-commit"
	first := m.Open(core.SandboxSpec{})
	inside(t, first, plant)
	second := m.Open(core.SandboxSpec{})
	require.NoError(t, first.Close())
	inside(t, second, plant)
	require.NoError(t, second.Close())
	assert.NoFileExists(t, m.Project+"/tools/pre-commit")
}

func TestARepositoryThatIsTheProjectsContentIsNotObeyedOrChanged(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	script, hasRun := m.trap()
	m.Write("code/app/trap", script)
	m.Write("private", dummy)
	m.owner(`git init -q --bare fixture; git -C fixture remote add origin ~/server/app.git
		git -C fixture config remote.origin.uploadPack $PWD/trap; git -C fixture config core.excludesFile ~/private
		git add -A; git commit -qm Fixture; git -C fixture fetch || :`)
	require.True(t, hasRun(), "without a sandbox")

	s := m.Open(core.SandboxSpec{})
	assert.Empty(t, inside(t, s, "git status --short --untracked-files=no"))
	assert.NotContains(t, s.Run(`git -C fixture fetch; cat "$(dirname "$GIT_CONFIG_GLOBAL")"/*`).Output, dummy)
	assert.False(t, hasRun())
	require.NoError(t, s.Close())
	assert.Empty(t, m.Doors.Troubles())
}

func TestARunCannotChooseTheRepositoryThatGhWillUse(t *testing.T) {
	m := newGitMachine(t)
	const key = "remote.origin.gh-resolved"
	for value, kept := range map[string]string{"acme/private": "", "base": "base"} {
		s := m.Open(core.SandboxSpec{})
		inside(t, s, "git config "+key+" "+value)
		require.NoError(t, s.Close())
		assert.Equal(t, kept, m.owner("git config "+key+" && git config --unset "+key+" || :"))
	}
}

func TestACrashOnlyDelaysTheSweep(t *testing.T) {
	m := newGitMachine(t)
	s := m.Open(core.SandboxSpec{})
	// The copy stands for the data folder as a crash leaves it.
	data := t.TempDir()
	require.NoError(t, os.CopyFS(data+"/git", os.DirFS(m.Data+"/git")))
	inside(t, s, "echo ../elsewhere > .git/commondir")

	restarted := sandbox.New(config.NewLive(&config.Config{DataDir: data}), process.NewTracker(data), m.Environ)
	troubles := restarted.SweepRepositories()
	require.Len(t, troubles, 1)
	assert.Contains(t, troubles[0].Error(), ".git/commondir")
	assert.NoFileExists(t, m.Project+"/.git/commondir")
	assert.Empty(t, restarted.SweepRepositories())
}

func TestHuskyCanRewriteItsHooksWithoutChangingTheOwners(t *testing.T) {
	m := newGitMachine(t)
	m.NeedMounts()
	m.Write("code/app/.husky/_/.gitignore", "*")
	hook := m.Write("code/app/.husky/_/pre-commit", "#!/bin/sh\necho hook ran\n")
	m.owner("git config core.hooksPath .husky/_")
	s := m.Open(core.SandboxSpec{Reach: core.Reach{Frozen: []string{m.Project + "/.husky"}}})
	assert.Equal(t, "hook ran\nagain", inside(t, s, `git config core.hooksPath .husky/_
		echo 'echo again' >> .husky/_/pre-commit; git commit -q --allow-empty -m Second`))
	require.NoError(t, s.Close())
	assert.NotContains(t, contentOf(t, hook), "again")
	assert.Empty(t, m.Doors.Troubles())
}

func TestALinkedWorktreeWorksAndLeavesTheOthersAlone(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	m.Write("code/app/unfinished", dummy)
	m.owner("git worktree add -q ../side; git worktree add -q ../third")
	s := m.Open(core.SandboxSpec{Dir: m.Home + "/code/side"})
	inside(t, s, "echo two > file; git commit -qam Side; git push -qu origin side; git worktree prune || :")
	fails(t, s.Run("cat "+m.Project+"/unfinished"))
	fails(t, s.Run("echo 'gitdir: /tmp' > .git"))
	require.NoError(t, s.Close())
	assert.Equal(t, "Side", m.pushed("side"))
	assert.Equal(t, "origin/side", m.owner("git -C ../third rev-parse --abbrev-ref side@{upstream}"))
	assert.Empty(t, m.Doors.Troubles())
}

func TestAFolderBelowTheTopWorksAndOnlyGitChangesTheRest(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	m.Write("code/app/web/page", "one")
	m.owner("git add web; git commit -qm Web; git push -q")
	m.colleague("main", "Theirs")
	s := m.Open(core.SandboxSpec{Dir: m.Project + "/web", Reach: core.Reach{Read: []string{m.Project}}})
	assert.Equal(t, "M page", inside(t, s, "echo two > page; git status --short"))
	inside(t, s, "git add -A; git commit -qm Page; git pull -q --rebase; git push -q")
	assert.Equal(t, "Page", m.pushed("main"))
	assert.Equal(t, "Theirs\n", contentOf(t, m.Project+"/theirs"))
	fails(t, s.Run("echo x > ../file"))
	inside(t, s, "git -C .. checkout -q HEAD~2")
	assert.NoFileExists(t, m.Project+"/theirs")
	assert.Empty(t, m.owner("git status --short"))
}

func TestASubmoduleCommitsAndUsesItsOwnRemote(t *testing.T) {
	m := newGitMachine(t)
	m.allowAll()
	m.owner(`git clone -q --bare ~/server/app.git ~/server/lib.git
		git -c protocol.file.allow=always submodule add -q ~/server/lib.git lib; git commit -qm Lib`)
	s := m.Open(core.SandboxSpec{})
	inside(t, s, `git -C lib commit -q --allow-empty -m Inner; git -C lib push -q; git commit -qam Outer
		git submodule update -q --init --remote`)
	require.NoError(t, s.Close())
	assert.Equal(t, "Inner", m.owner("git -C ~/server/lib.git log -1 --format=%s"))
	assert.Equal(t, m.Project+"/lib", m.Doors.Asked()[0].Dir)
	assert.Empty(t, m.Doors.Troubles())
}
