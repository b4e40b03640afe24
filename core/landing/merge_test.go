//go:build unix

package landing

import (
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestAMergeKeepsTheCommitsAndLeavesTheOwnersWorkAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one; put a two; put new rest")
	r.sh(`put b staged; git add b; put b unstaged; put mine mine
for hook in post-checkout post-merge post-index-change reference-transaction; do
	put .git/hooks/$hook '#!/bin/sh
touch ~/hook-ran'; chmod +x .git/hooks/$hook
done`)

	outcome := r.lands(order)

	assert.NoFileExists(t, r.home+"/hook-ran")
	revision := order.Revision
	assert.Equal(t, &core.Landing{Branch: "main", Before: revision.Base, After: revision.Head, Rest: revision.Rest},
		outcome.Landed.Local)
	assert.Equal(t, " M a,MM b,?? mine,?? new", r.status())
	assert.Equal(t, "one\ntwo\nstaged\nunstaged", r.sh("git show :a; cat a; git show :b; cat b"))
	assert.Equal(t, "veglia: merge change 1\nveglia: merge change 1",
		r.sh("for r in main HEAD; do git log -g -1 --format=%gs $r; done"))
	assert.Equal(t, outcome, r.do(order))
}

func TestEveryKindOfEntryLandsAndIsUndone(t *testing.T) {
	t.Parallel()
	const edits = `rm a; put a/inner x; rm -r dir; put dir file; chmod +x b; ln -s ../outside link
put -dash x; put 'two words*' x; put 'line
break' x; put ':(top)é' x
[ "$(uname)" != Linux ] || put "$(printf 'bad\377')" x`
	for name, script := range map[string]string{
		"committed": edits + "\ngit add -A; git commit -qm all", "uncommitted": edits,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			order := r.change(script)
			const files = "git ls-files -s; find . -name .git -prune -o -print | sort; test ! -x b; cat a b dir/c"
			before := r.sh(files)

			outcome := r.lands(order)
			if order.Revision.Rest == "" {
				r.sh("git diff-index --quiet HEAD")
			}
			assert.Equal(t, r.sh("git rev-parse veglia/1^{tree}"),
				r.sh("export GIT_INDEX_FILE=~/index; git add -A; git write-tree"))

			r.lands(next(core.ActionUndo, order, outcome))
			assert.Equal(t, before, r.sh(files))
		})
	}
}

func TestTheOwnersWorkInTheWayMakesTheChangeWait(t *testing.T) {
	t.Parallel()
	base := newRig(t)
	order := base.change("save a one; save new one; save sub/new one; git rm -q dir/c; save dir one; put b rest")
	for name, c := range map[string]struct{ script, file string }{
		"modified":           {"put a mine", "a"},
		"under the rest":     {"put b mine", "b"},
		"only staged":        {"put a mine; git add a; put a a", "a"},
		"staged, in rest":    {"put b mine; git add b; put b b", "b"},
		"deleted":            {"rm a", "a"},
		"made executable":    {"chmod +x a", "a"},
		"to be deleted":      {"put dir/c mine", "dir/c"},
		"untracked":          {"put new mine", "new"},
		"ignored":            {"put new mine; put .git/info/exclude new", "new"},
		"intent to add":      {"put new mine; git add -N new", "new"},
		"assumed unchanged":  {"git update-index --assume-unchanged a; put a mine", "a"},
		"skipped":            {"git update-index --skip-worktree a; put a mine", "a"},
		"file for a folder":  {"put sub mine", "sub"},
		"link for a folder":  {"mkdir ~/outside; ln -s ~/outside sub", "sub"},
		"folder for a file":  {"put new/inner mine", "new/inner"},
		"left in the folder": {"put dir/d mine", "dir/d"},
		"staged in a folder": {"put new/inner mine; git add new; rm -r new", "new/inner"},
		"staged as a file":   {"put sub mine; git add sub; rm sub", "sub"},
		"in another case":    {"git config core.ignoreCase true; put NEW mine; git add NEW", "NEW"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, order := base.clone(t, order)
			r.sh(c.script)
			outcome := r.waits(order, "landing.clash")
			assert.Contains(t, outcome.Reason.Error(), c.file)
			r.isTidy()
		})
	}
}

func TestIdenticalWorkIsNotInTheWay(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one; save new one; save dir/c one; put b rest")
	r.sh("put a one; git add a; put new one; put b rest; git update-index --assume-unchanged dir/c")
	r.lands(order)
	assert.Equal(t, " M b", r.status())
	assert.Equal(t, "h dir/c\none", r.sh("git ls-files -v dir; cat dir/c"))
}

func TestALinkThatBecomesAFolderLeadsNoWriteOutside(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh("put ~/outside/file kept")
	r.lands(r.change("ln -s ~/outside door; git add door; git commit -qm link"))
	r.lands(r.change("git rm -q door; save door/file inside"))
	assert.Equal(t, "kept\ninside", r.sh("cat ~/outside/file door/file"))
	assert.Empty(t, r.status())
}

func TestATreeThatGitWouldNotCheckOutIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.sh("put ~/outside/file kept")
	for _, entries := range []string{
		`040000 tree $inner\t.git`, `040000 tree $inner\t..`, `120000 blob $link\tdoor\n040000 tree $inner\tdoor`,
	} {
		order := r.change("")
		order.Revision.Head = r.sh(`link=$(printf ~/outside | git hash-object -w --stdin)
inner=$(printf "100644 blob $link\tfile\n" | git mktree)
git commit-tree -p main -m odd $( (git ls-tree main; printf "` + entries + `\n") | git mktree)`)
		r.waits(order, "landing.bad_path")
	}
	assert.Equal(t, "kept", r.sh("cat ~/outside/file"))
	assert.NoFileExists(t, r.dir+"/.git/file")
}

func TestTheBranchIsUpdatedWhereverItIsCheckedOut(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, second, withRest := r.change("save a one"), r.change("save b two"), r.change("put new rest")
	r.sh("git switch -qc other; put a mine")
	r.lands(first)
	r.waits(withRest, "landing.other_branch")

	r.sh("git worktree add -q ~/linked main")
	r.lands(second)
	assert.Equal(t, "one\ntwo", r.sh("cd ~/linked; git status --porcelain; cat a b"))
	assert.Equal(t, "other\nmine\nb", r.sh("git branch --show-current; cat a b"))

	withRest.Revision.Repository = r.home + "/linked"
	r.lands(withRest)
	assert.Equal(t, "?? new", r.sh("cd ~/linked; git status --porcelain"))
}

func TestAnUnfinishedCommandOnTheBranchMakesTheChangeWait(t *testing.T) {
	t.Parallel()
	base := newRig(t)
	order := base.change("save new one")
	base.sh("git switch -qc side; save a side; git switch -q main; save a main; save b more")
	for command, script := range map[string]string{
		"merge": "! git merge side", "rebase": "! git rebase side", "cherry-pick": "! git cherry-pick side",
		"bisect": "git bisect start main main~2",
	} {
		t.Run(command, func(t *testing.T) {
			t.Parallel()
			r, order := base.clone(t, order)
			r.sh(script)
			assert.Contains(t, r.waits(order, "landing.unfinished_command").Reason.Error(), "git "+command)
		})
	}
}

func TestTheOwnersIndexLockIsWaitedForAndNeverRemoved(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one")
	r.sh("touch .git/index.lock")
	r.isImpatient()
	outcome := r.waits(order, "landing.locked")
	assert.FileExists(t, r.dir+"/.git/index.lock")

	r.queues = newQueues(r.home)
	release := r.command(r.dir, "sleep 0.3; rm .git/index.lock")
	require.NoError(t, release.Start())
	r.lands(next(core.ActionMerge, order, outcome))
	require.NoError(t, release.Wait())
}

func TestACommitWhoseMessageIsBeingWrittenIsNotBroken(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one")
	r.sh("put b mine; git add b; mkfifo ~/opened ~/typed")
	commit := r.command(r.dir, `GIT_EDITOR='echo > ~/opened; cat ~/typed >' git commit -q`)
	require.NoError(t, commit.Start())
	r.sh("cat ~/opened")
	r.isImpatient()
	outcome := r.do(order)
	r.sh("echo mine > ~/typed")
	require.NoError(t, commit.Wait())
	assert.Equal(t, "landing.unfinished_command", outcome.Reason.ID)

	r.lands(next(core.ActionMerge, order, outcome))
	assert.Equal(t, "begin,mine,one", r.sh(subjects))
}

func TestACommitThatReadTheIndexBeforeTheMoveCannotWriteItBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one")
	// Git asks its file monitor between reading the index and locking it.
	r.sh(`put b mine; git add b; mkfifo ~/read ~/go; put ~/monitor '#!/bin/sh
[ -e ~/asked ] || { touch ~/asked; echo > ~/read; cat ~/go; }; exit 1'; chmod +x ~/monitor`)
	commit := r.command(r.dir, "git -c core.fsmonitor=$HOME/monitor commit -qm mine")
	resume := r.command(r.dir, "sleep 0.3; echo > ~/go")
	r.queues.limits.abandoned = time.Minute
	r.queues.reached = func(point string) {
		switch point {
		case "prepared":
			require.NoError(t, commit.Start())
			r.sh("cat ~/read")
		case "branch moved":
			require.NoError(t, resume.Start())
		}
	}
	r.lands(order)
	require.NoError(t, resume.Wait())
	require.Error(t, commit.Wait())

	r.sh("git commit -qm mine")
	assert.Equal(t, "begin,one,mine\none\nmine", r.sh(subjects+"; git show main:a main:b"))
}

func TestAFileSavedDuringTheMoveIsKeptAndNothingLands(t *testing.T) {
	t.Parallel()
	base := newRig(t)
	order := base.change("git rm -q dir/c; save a one; save b one; save z/new one; git commit -qam gone")
	for name, c := range map[string]struct{ point, script, status string }{
		"before the first": {"branch locked", "put dir/c mine", " M dir/c"},
		"a later one":      {"file replaced", "put b mine", " M b"},
		"a new one":        {"file replaced", "put z/new mine", "?? z/new"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, order := base.clone(t, order)
			r.at(c.point, c.script)
			assert.Equal(t, "landing.clash", r.do(order).Reason.ID)
			assert.Equal(t, c.status, r.status())
			assert.Equal(t, "begin\nmine", r.sh(subjects+"; cat "+c.status[3:]))
			r.isTidy()
		})
	}
}

func TestALandedFileThatTheOwnerHasEditedIsNotTakenBack(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one; save b one")
	r.at("file replaced", "echo mine >> a; put b mine")
	outcome := r.do(order)
	assert.Equal(t, []core.Phrase{core.Say("landing.left").With("Files", "a")}, outcome.Troubles)
	assert.Equal(t, "begin\none\nmine\nmine", r.sh(subjects+"; cat a b"))
}

func TestASaveAtTheInstantOfASwapIsNeverLost(t *testing.T) {
	t.Parallel()
	f := folder{Root: storedPath(t.TempDir()), Scratch: storedPath(t.TempDir())}
	path, random := f.path("file"), rand.New(rand.NewPCG(*seed, 0))
	refused := 0
	for range *swaps {
		for name, text := range map[string]string{path: "old", f.slot(0): "new", f.path("draft"): "mine"} {
			os.Remove(name)
			require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
		}
		present, _ := f.read(path)
		next, _ := f.read(f.slot(0))
		// While the old file is open for writing, Linux makes the swap go back.
		editor, err := os.OpenFile(path, []int{os.O_RDONLY, os.O_WRONLY}[random.IntN(2)], 0)
		require.NoError(t, err)
		saved, moment := make(chan error), time.Now().Add(time.Duration(random.IntN(100))*time.Microsecond)
		go func() {
			for time.Now().Before(moment) {
				runtime.Gosched()
			}
			saved <- os.Rename(f.path("draft"), path)
		}()
		err = f.swap("file", f.slot(0), present, next)
		editor.Close()
		require.NoError(t, <-saved)
		if err != nil {
			require.ErrorIs(t, err, errTouched)
			refused++
		}
		text, _ := os.ReadFile(path)
		require.Equal(t, "mine", string(text))
	}
	t.Logf("%d of %d swaps were refused", refused, *swaps)
}

func TestAWriteThroughAFileThatWasAlreadyOpenIsKept(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one")
	var editor *os.File
	r.queues.reached = func(point string) {
		if point == "file replaced" {
			fmt.Fprintln(editor, "mine")
		}
	}
	// Linux tells that the file is open, so there the write may come at any time.
	editor, err := os.OpenFile(r.dir+"/a", os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	defer editor.Close()
	assert.Equal(t, "landing.clash", r.do(order).Reason.ID)
	if runtime.GOOS == "linux" {
		fmt.Fprintln(editor, "mine")
	}
	assert.Equal(t, "begin\na\nmine", r.sh(subjects+"; cat a"))
}

func TestFilesAreExchangedInStepsWhereTheSystemCannot(t *testing.T) {
	t.Parallel()
	r := emptyRig(t)
	r.in(r.home, "put file old; put slot new")
	require.NoError(t, exchangeInSteps(r.home+"/file", r.home+"/slot"))
	assert.Equal(t, "new\nold", r.in(r.home, "cat file slot"))

	for script, wanted := range map[string]string{"": "old\nnew", "mv slot file": "new\nold"} {
		r.in(r.home, "put file old; put slot new; mv file slot.aside;"+script)
		finishExchange(r.home+"/file", r.home+"/slot")
		assert.Equal(t, wanted, r.in(r.home, "cat file slot; test ! -e slot.aside"))
	}
}

func TestASparseCheckoutStaysSparse(t *testing.T) {
	t.Parallel()
	for _, option := range []string{"--no-sparse-index", "--sparse-index"} {
		r := newRig(t)
		r.sh("save far/d d; save far/e e")
		order := r.change("save far/d one; save far/new one; save dir/new one; put far/e rest")
		r.sh("git sparse-checkout set " + option + " dir")
		r.lands(order)
		assert.Equal(t, " M far/e", r.status())
		assert.Equal(t, "dir/c dir/new far/e", r.sh("echo dir/* far/*"))
	}
}

func TestLineEndingsFollowTheOwnersSettingsAndTheNewAttributes(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first := r.change("save a one")
	second := r.change("save .gitattributes 'b -text'; save b two")
	r.sh("git config core.autocrlf true; rm a b; git checkout -q .")
	r.lands(first)
	r.lands(second)
	assert.Equal(t, "one\r\ntwo", r.sh("cat a b"))
	assert.Empty(t, r.status())
}

func TestSubmodulePointersMove(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const point = `mkdir -p lib; git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),lib
git commit -qm lib`
	r.lands(r.change(point))
	assert.DirExists(t, r.dir+"/lib")
	r.lands(r.change("git rm -q lib; git commit -qm gone"))
	assert.NoDirExists(t, r.dir+"/lib")
	r.lands(r.change(point))
	assert.Empty(t, r.status())

	order := r.change(point)
	r.sh("put lib/mine mine")
	assert.Equal(t, "landing.submodule_moved", r.lands(order).Troubles[0].ID)
	assert.Equal(t, order.Revision.Base+"\nmine", r.sh("git rev-parse :lib; cat lib/mine"))
}

func TestLargeFilesAreCheckedOutAndUploaded(t *testing.T) {
	t.Parallel()
	needProgram(t, "git-lfs")
	r := newRig(t).withRemote()
	r.sh(`git lfs install --skip-repo; git remote set-url origin file://$HOME/origin
save .gitattributes '*.bin filter=lfs -text'; save old.bin old; git lfs push origin main; git push -q`)
	order := r.change("save old.bin changed; put new.bin rest; for f in *.bin; do git -C ~/app lfs clean < $f; done")
	outcome := r.lands(order)
	assert.Equal(t, "changed\nrest", r.sh("cat old.bin new.bin"))
	assert.Equal(t, "?? new.bin", r.status())

	r.lands(next(core.ActionPush, order, outcome))
	assert.Equal(t, "changed\nrest", r.sh("git clone -q file://$HOME/origin ~/fresh; cd ~/fresh; cat old.bin new.bin"))
}

func TestBadOrdersSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one")
	for reason, spoil := range map[string]func(*core.ChangeOrder){
		"landing.no_repository": func(o *core.ChangeOrder) { o.Revision.Repository += "/dir" },
		"landing.no_commits":    func(o *core.ChangeOrder) { o.Revision.Head = "--all" },
		"landing.bad_branch":    func(o *core.ChangeOrder) { o.Revision.Branch = "main\ndelete x" },
		"landing.no_branch":     func(o *core.ChangeOrder) { o.Revision.Branch = "gone" },
		"landing.no_remote":     func(o *core.ChangeOrder) { o.Action = core.ActionPush },
	} {
		order.Number++
		spoiled := order
		spoil(&spoiled)
		r.waits(spoiled, reason)
	}
}
