//go:build unix

package copies

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestACopyLooksLikeTheCheckoutWithoutTheOwnersUnfinishedWork(t *testing.T) {
	r := newRig(t).withRemote()
	r.own(`git branch side; git tag -am One v1; git remote set-head origin main
		git config pull.rebase true; git config commit.gpgsign true; git config core.sparseCheckout true
		git remote add hub https://me:hunter2@example.org/a/b.git
		git config http.extraHeader 'Authorization: Bearer hunter2'; git config tool.token hunter2
		printf '[user]\nemail=work@example.org\n' > ~/work; git config --global includeIf.gitdir:$PWD/.path ~/work
		echo local.tmp > .git/info/exclude
		echo stashed > a.txt; git stash -q; echo unfinished > a.txt; echo new > new.txt; echo KEY=1 > .env
		printf '#!/bin/sh\ntouch hooked\n' > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit`)

	c := r.open(1, begins, func(s *Spec) { s.Dir += "/src" })

	root := c.Place().Root
	assert.Equal(t, filepath.Join(root, "src"), c.Dir())
	assert.Equal(t, "## main...origin/main",
		r.sh(root, "touch local.tmp; git status -sb; git stash list; rm local.tmp"))
	assert.Equal(t, ".git\n.gitignore\na.txt\nsrc\none", r.sh(root, "ls -A; cat a.txt"))
	const listing = "git for-each-ref refs/heads refs/tags refs/remotes"
	assert.Equal(t, r.own(listing), r.sh(root, listing))
	assert.Equal(t, "true\nhttps://example.org/a/b.git", r.sh(root, "git config pull.rebase; git remote get-url hub"))
	assert.NotContains(t, r.sh(root, "cat .git/config"), "hunter2")
	assert.Equal(t, "work@example.org", r.sh(root, "git fetch -q; commit b B; test -e hooked; git log -1 --format=%ae"))
	c.Close()

	c = r.open(2, begins, func(s *Spec) { s.WithLogin = true })
	assert.Contains(t, r.sh(c.Dir(), "git remote get-url hub"), "hunter2")
}

func TestHooksInTheWorkingTreeAreTheCopysOwn(t *testing.T) {
	for name, setup := range map[string]string{
		"husky": `mkdir -p .husky/_; echo '*' > .husky/_/.gitignore; git config core.hooksPath .husky/_
			printf '#!/bin/sh\nexec ./check\n' > .husky/_/pre-commit; chmod +x .husky/_/pre-commit`,
		"an absolute path": `mkdir hooks; ln -s ../check hooks/pre-commit; git config core.hooksPath $PWD/hooks`,
		"a link":           `ln -s $PWD/check .git/hooks/pre-commit`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.own(`printf '#!/bin/sh\necho committed > ran\n' > check; chmod +x check
		git add check; git commit -qm Check
				sed -i.bak s/committed/unfinished/ check; ` + setup)
			assert.Equal(t, "committed", r.sh(r.open(1).Dir(), "commit b B; cat ran"))
		})
	}
}

func TestEachKindOfCloneGivesACopyThatOutlivesItsObjects(t *testing.T) {
	for name, clone := range map[string]string{
		"linked worktree": `git worktree add -q -b work ../clone`,
		"shallow":         `git clone -q --depth 1 file://$PWD ../clone`,
		"alternates":      `git clone -q --shared . ../clone`,
		"partial and sparse": `git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
			git clone -q --sparse --filter=blob:none file://$PWD ../clone`,
		"treeless": `git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true
			git clone -q --no-checkout --filter=tree:0 file://$PWD ../clone`,
		"sha256": `git clone -q . ../clone`,
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, map[string]string{"sha256": "--object-format=sha256"}[name])
			r.own("commit a.txt Second; " + clone)
			r.owner = filepath.Join(r.top, "clone")

			revision := r.run(1, "test $(cat src/main.c) = code; commit b Third; echo more >> a.txt", begins)

			assert.Equal(t, "M a.txt A b", r.changed(revision))
			assert.Equal(t, []string{"Third"}, subjects(revision.Commits))
			assert.Zero(t, revision.Doubt)
			r.own("git fsck --no-dangling")
			c := r.open(2, begins)
			r.sh(r.top, "rm -rf shop/.git/objects clone/.git/objects 2>/dev/null || true")
			assert.Equal(t, "Second",
				r.sh(c.Dir(), "git log -1 --format=%s; git status -s; git archive HEAD >/dev/null"))
		})
	}
}

func TestAFolderThatGitDoesNotTrackIsUsedInPlace(t *testing.T) {
	r := newRig(t)
	r.sh(r.top, `mkdir -p plain shop/scratch stray/.git; git init -q unborn
		cd home; git init -q; mkdir project; commit project/file Dotfiles`)
	for _, dir := range []string{"plain", "shop/scratch", "stray", "unborn", "home/project"} {
		_, err := r.store.Open(t.Context(), r.spec(1, func(s *Spec) { s.Dir = filepath.Join(r.top, dir) }))
		assert.ErrorIs(t, err, ErrInPlace, dir)
	}
}

func TestTheBranchAtWhichAChangeBegins(t *testing.T) {
	r := newRig(t).withRemote()
	r.sh(r.top+"/other", "commit b Ahead; git push -q; git checkout -qb release; commit c Release")
	r.own("git fetch -q; git -C ../other push -q origin release")
	id := core.ChangeID(0)
	begin := func(settings core.CopySettings) (string, error) {
		id++
		c, err := r.store.Open(t.Context(), r.spec(id, begins, func(s *Spec) { s.Settings = settings }))
		if err != nil {
			return "", err
		}
		defer c.Close()
		return r.sh(c.Dir(), "git status -sb; git log -1 --format=%s"), nil
	}
	want := func(settings core.CopySettings, state string) {
		t.Helper()
		got, err := begin(settings)
		require.NoError(t, err)
		assert.Equal(t, state, got)
	}

	want(core.CopySettings{Land: core.LandMerge}, "## main...origin/main [behind 1]\nBegin")
	want(core.CopySettings{Land: core.LandPush}, "## main...origin/main\nAhead")
	want(core.CopySettings{Branch: "release"}, "## release...origin/release\nRelease")
	_, err := begin(core.CopySettings{Branch: "relaese"})
	assert.ErrorContains(t, err, `Meant="release"`)
	_, err = begin(core.CopySettings{Branch: "--upload-pack=x"})
	assert.ErrorIs(t, err, core.Say("copies.no_branch"))

	r.own("commit d Private; git checkout -q --detach")
	want(core.CopySettings{Land: core.LandPR}, "## main...origin/main [ahead 1, behind 1]\nPrivate")
	r.own("git checkout -q HEAD~")
	_, err = begin(core.CopySettings{})
	assert.ErrorIs(t, err, core.Say("copies.detached"))
}

func TestAChangeFindsItsCopyAsItWasLeftOrHasItRestored(t *testing.T) {
	r := newRig(t)
	first := r.run(1, `commit b B; echo staged > c; git add c; rm src/main.c
		mkdir dist; echo built > dist/out; echo forced > dist/forced; git add -f dist/forced`, begins)
	c := r.open(1)
	assert.Equal(t, "A  c\nA  dist/forced\n D src/main.c\nbuilt", r.sh(c.Dir(), "git status -s; cat dist/out"))
	assert.Equal(t, first, r.keep(c).Revision)

	other := r.open(2, begins)
	assert.Equal(t, c.Dir(), other.Dir())
	assert.Equal(t, ".git\n.gitignore\na.txt\nsrc", r.sh(other.Dir(), "ls -A; git status -s"))
	assert.True(t, r.keep(other).Revision.IsEmpty())
	assert.Equal(t, "refs/veglia/1", r.own("git for-each-ref --format='%(refname)' refs/veglia"))

	c = r.open(1)
	assert.True(t, c.IsNew())
	assert.Equal(t, "A  dist/forced\n D src/main.c\n?? c", r.sh(c.Dir(), "git status -s"))
	kept := r.keep(c)
	assert.Equal(t, first, kept.Revision)
	assert.Empty(t, kept.Facts.Commits)

	require.NoError(t, os.RemoveAll(r.store.folder))
	first.Doubt = core.Say("copies.record_lost")
	assert.Equal(t, first, r.run(1, "true"))
}

func TestNothingThatARunPlantedIsRunFollowedOrLeftForTheNext(t *testing.T) {
	r := newRig(t)
	r.own(`mkdir -p lib/deep node_modules/dep ../outside; echo dep > node_modules/dep/index.js; commit lib/deep/x X
		echo secret > ../outside/file; git config filter.tidy.clean 'sh ./tidy'; commit tidy cat`)
	const listing = `find . -path ./.git -prune -o -print | sort; cat a.txt src/main.c node_modules/dep/index.js
		git status -s; git for-each-ref; git config --local -l; ls .git/hooks .git/objects/info`
	c := r.open(1, begins)
	clean := r.sh(c.Dir(), listing)
	r.sh(c.Dir(), `printf '#!/bin/sh\ntouch %s/ran\n' $TOP > evil; chmod +x evil; cp evil tidy
		for file in a.txt node_modules/dep/index.js; do
			cp -p $file $TOP/time; echo two > $file; touch -r $TOP/time $file; done
		git replace HEAD HEAD~; git rev-parse HEAD > .git/info/grafts
		git init -q nested; git -C nested config core.fsmonitor $PWD/evil; echo inner > nested/file
		git init -q src; rm src/.git/HEAD; mkfifo src/.git/HEAD src/.gitignore src/.gitattributes pipe
		rm -r lib; ln -s $TOP/outside lib
		mkdir -p locked/in; echo kept > locked/in/file; chmod 0 locked/in/file locked/in locked
		printf 'a.txt filter=evil\nnested/file filter=tidy\nodd working-tree-encoding=UTF-16\n' > .gitattributes
		echo ab > odd
		for key in core.fsmonitor filter.evil.clean filter.evil.smudge diff.external; do git config $key $PWD/evil; done
		git config core.worktree $TOP/outside
		for hook in post-checkout reference-transaction post-index-change; do cp evil .git/hooks/$hook; done
		echo $TOP/outside >> .git/objects/info/alternates; mkfifo .git/refs/heads/pipe .git/ORIG_HEAD
		touch .git/index.lock`)

	revision := r.keep(c).Revision

	assert.Equal(t, "A .gitattributes M a.txt A evil A lib D lib/deep/x A locked/in/file A nested/file A odd M tidy",
		r.changed(revision))
	assert.Equal(t, "copies.nested", revision.Doubt.ID)
	assert.Equal(t, clean, r.sh(r.open(2, begins).Dir(), listing))
	assert.Equal(t, "file\nsecret", r.sh(r.top, "ls -A outside; cat outside/file"))
	assert.NoFileExists(t, filepath.Join(r.top, "ran"))
	assert.DirExists(t, filepath.Join(r.store.leftFolder(1), "nested_git-folder"))
}

func TestAnEarlierChangesAttributesLeaveNoTraceInTheFiles(t *testing.T) {
	r := newRig(t)
	r.run(1, "echo '*.txt eol=crlf' > .gitattributes; git add -A; git commit -qm Attributes; touch a.txt", begins)
	r.run(2, "touch a.txt", begins)
	c := r.open(1)
	assert.Equal(t, "one\r", r.sh(c.Dir(), "cat a.txt"))
	r.keep(c)
	assert.Equal(t, "one", r.sh(r.open(3, begins).Dir(), "cat a.txt"))
}

func TestWhatACrashLeftIsKeptAndMeetsNoOtherRun(t *testing.T) {
	r := newRig(t)
	c := r.open(1, begins)
	r.sh(c.Dir(), "commit b B; echo half > c")
	open, err := r.store.Collect(t.Context(), r.spec(1))
	require.NoError(t, err)
	assert.Nil(t, open)

	r.store = New(r.store.folder)
	r.sh(r.open(2, begins).Dir(), "test ! -e b; test ! -e c; echo second > d")
	r.store = New(r.store.folder)

	for id, want := range map[core.ChangeID]string{1: "A b A c", 2: "A d"} {
		revision, err := r.store.Collect(t.Context(), Spec{Change: id, Environ: r.environ})
		require.NoError(t, err)
		assert.Equal(t, want, r.changed(*revision))
	}
	unknown, err := r.store.Collect(t.Context(), r.spec(3))
	require.NoError(t, err)
	assert.Nil(t, unknown)
}

func TestAnIDThatIsGivenOutAgainBeginsEmpty(t *testing.T) {
	r := newRig(t)
	r.sh(r.open(1, begins).Dir(), "commit b Earlier")
	r.store = New(r.store.folder)

	assert.True(t, r.run(1, "test ! -e b", begins).IsEmpty())

	assert.Regexp(t, `^refs/veglia/earlier/1-\w+ Earlier$`,
		r.own("git for-each-ref --format='%(refname) %(subject)' refs/veglia"))
}

func TestAChildSharesTheCopyAndAnotherSquadGetsItsOwn(t *testing.T) {
	r := newRig(t)
	parent := r.open(1, begins)
	r.sh(parent.Dir(), "echo draft > src/draft")
	child := r.open(1, func(s *Spec) { s.Job, s.Dir, s.Joins = "helper", s.Dir+"/src", true })
	assert.Equal(t, "draft", r.sh(child.Dir(), "cat draft"))
	assert.False(t, child.IsNew())
	child.Close()

	assert.Empty(t, r.sh(r.open(2, begins).Dir(), "git status -s"))
	assert.Equal(t, "A src/draft", r.changed(r.keep(parent).Revision))
}

func TestSeveralJobsUseOneMirrorAtOnce(t *testing.T) {
	r := newRig(t)
	var jobs sync.WaitGroup
	for id := core.ChangeID(1); id <= 7; id++ {
		jobs.Go(func() {
			c, err := r.store.Open(t.Context(), r.spec(id, begins, func(s *Spec) { s.Job = id.String() }))
			if assert.NoError(t, err) {
				defer c.Close()
				assert.NoError(t, os.WriteFile(filepath.Join(c.Dir(), id.String()), nil, 0o600))
				_, err = c.Keep(t.Context())
				assert.NoError(t, errors.Join(err, r.store.RemoveIdle(time.Time{})))
			}
		})
	}
	jobs.Wait()
	for id := 1; id <= 7; id++ {
		assert.Equal(t, strconv.Itoa(id), r.own("git diff --name-only main veglia/"+strconv.Itoa(id)))
	}
}

func TestVerifyGetsExactlyTheCommitOfALiveCopy(t *testing.T) {
	r := newRig(t)
	c := r.open(1, begins)
	commit := r.sh(c.Dir(), "commit b B; echo dirty > b; git rev-parse HEAD")
	require.Equal(t, commit, r.store.slotAt(c.folder, nil).readHead())
	require.NoError(t, c.Take(t.Context(), commit))
	require.Error(t, c.Take(t.Context(), noHash(commit)))

	verify, err := r.store.OpenAt(t.Context(), r.spec(1), commit)
	require.NoError(t, err)
	assert.Equal(t, "B\n## main\n"+verify.Tree(),
		r.sh(verify.Dir(), "cat b; git status -sb; git rev-parse HEAD^{tree}; touch x"))
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = r.store.OpenAt(ended, r.spec(1), commit)
	require.ErrorIs(t, err, context.Canceled)
	verify.Close()

	replay := r.own("git commit-tree -m Replay -p main main^{tree}")
	verify, err = r.store.OpenAt(t.Context(), r.spec(1), replay)
	require.NoError(t, err)
	defer verify.Close()
	assert.Equal(t, "a.txt\nsrc", r.sh(verify.Dir(), "ls"))
}
