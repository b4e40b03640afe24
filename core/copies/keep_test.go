//go:build unix

package copies

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestKeepLosesNothing(t *testing.T) {
	const diverge = "git checkout -qb side; commit a.txt Side; git checkout -q main; commit a.txt Main; "
	for name, test := range map[string]struct{ script, changed, commits, doubt, others string }{
		"commits and a rest": {
			script: `commit b B; echo s > c; git add c; echo u >> a.txt
				mkdir -p d/e dist; touch d/e/f dist/x; chmod +x src/main.c`,
			changed: "M a.txt A b A c A d/e/f M src/main.c", commits: "B",
		},
		"a commit whose file was put back": {
			script: "commit a.txt A; commit b B; echo one > a.txt", changed: "A b", commits: "A B",
		},
		"a file and a folder swapped": {
			script:  "rm -r a.txt src; mkdir a.txt; echo x > a.txt/x; echo y > src",
			changed: "D a.txt A a.txt/x A src D src/main.c",
		},
		"a file that is ignored from now": {
			script: "git rm -q --cached a.txt; echo a.txt >> .gitignore", changed: "M .gitignore D a.txt",
		},
		"an exception to a pattern": {
			script:  `mkdir -p n/o; printf '*\n!o/\n!keep\n' > n/.gitignore; touch n/x n/o/keep n/o/y`,
			changed: "A n/o/keep",
		},
		"a sparse checkout": {
			script: "git sparse-checkout set --sparse-index none; test ! -e src; touch b", changed: "A b",
		},
		"an index of version 4": {
			script:  "git update-index --index-version 4; mkdir dist; touch dist/a dist/ab; git add -f dist",
			changed: "A dist/a A dist/ab",
		},
		"a split index": {
			script: "git -c core.splitIndex=true update-index --split-index; touch b", changed: "A b",
		},
		"packed objects and refs": {script: "commit b B; git gc -q", changed: "A b", commits: "B"},
		"a detached HEAD": {
			script: "git checkout -q --detach; commit b B", changed: "A b", commits: "B", doubt: "no_branch_work",
		},
		"another branch": {
			script:  "git checkout -qb fix; commit b B; touch c",
			changed: "A b A c", commits: "B", doubt: "other_branch",
		},
		"another branch that was left": {
			script:  "git checkout -qb fix; commit b B; git checkout -q main",
			changed: "A b", commits: "B", doubt: "other_branch",
		},
		"two branches": {
			script:  "commit b B; git checkout -qb fix/it; commit c C; touch d",
			changed: "A b", commits: "B", others: "fix-it",
		},
		"stashes and a tag": {
			script:  "commit b B; git tag -am V v2; echo 1 > b; git stash -q; echo 2 > b; git stash -q",
			changed: "A b", commits: "B", others: "stash-1 stash-2 tag-v2",
		},
		"an unfinished merge": {
			script:  diverge + "! git merge -q side",
			changed: "M a.txt", commits: "Main", doubt: "unfinished", others: "side",
		},
		"an unfinished rebase": {
			script:  diverge + "! git rebase -q side",
			changed: "M a.txt", commits: "Main", doubt: "unfinished", others: "detached side",
		},
		"a deleted git folder": {script: "commit b B; rm -rf .git", changed: "A b", doubt: "broken"},
		"lost objects":         {script: "commit b B; rm -rf .git/objects/??", changed: "A b", doubt: "broken"},
		"a git folder that is a link": {
			script:  "touch b; rm -rf .git; git -C $TOP/shop checkout -q --detach; ln -s $TOP/shop/.git .git",
			changed: "A b", doubt: "broken",
		},
		"objects from elsewhere": {
			script: `git clone -q . $TOP/far; (cd $TOP/far; commit secret Secret)
				echo $TOP/far/.git/objects >> .git/objects/info/alternates
				git update-ref HEAD $(git -C $TOP/far rev-parse HEAD); touch b`,
			changed: "A b", doubt: "broken",
		},
		"a tree that has a git folder": {
			script: `touch b; tree=$(printf '040000 tree %s\t.git\n' $(git rev-parse HEAD:src) | git mktree)
				git update-ref HEAD $(git commit-tree -m Evil -p HEAD $tree)`,
			changed: "A b", doubt: "broken",
		},
		"a repository that was added": {
			script:  "git init -q sub; (cd sub; commit x X); git add sub; git commit -qm Sub",
			changed: "A sub", commits: "Sub", doubt: "nested",
		},
		"a history of its own": {
			script:  "git checkout -q --orphan new; touch b; git add -A; git commit -qm New; git branch -M main",
			changed: "A b", doubt: "rewritten", others: "unrelated",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			c := r.open(1, begins)
			r.sh(c.Dir(), test.script)
			first, err := c.Keep(t.Context())
			require.NoError(t, err)
			kept := r.keep(c)

			revision := kept.Revision
			assert.Equal(t, first, kept)
			assert.Equal(t, test.changed, r.changed(revision))
			assert.Equal(t, test.commits, strings.Join(subjects(revision.Commits), " "))
			assert.Equal(t, subjects(revision.Commits), subjects(kept.Facts.Commits))
			assert.Equal(t, test.doubt, strings.TrimPrefix(revision.Doubt.ID, "copies."))
			assert.Equal(t, test.others,
				strings.ReplaceAll(strings.Join(revision.OtherRefs, " "), "refs/veglia/1-", ""))
			assert.Equal(t, r.own("git rev-parse main"), revision.Base)
			r.own("git fsck --strict --no-dangling; git rev-parse main " + strings.Join(revision.OtherRefs, " "))
		})
	}
}

func TestOddNamesStayNames(t *testing.T) {
	r := newRig(t)
	r.own(`git checkout -qb "$(printf 'caf\303\251')"; touch -- '-rf' ':(top)x'; git add -A; git commit -qm Odd`)
	revision := r.run(1, `echo 1 | tee -- -rf ':(top)x' ':!y' 'a b' '*' "$(printf 'new\nline')" "$(printf 't\tab')"`,
		begins)

	var names []string
	for _, file := range revision.Files {
		names = append(names, file.Path)
	}
	assert.Equal(t, []string{"*", "-rf", ":!y", ":(top)x", "a b", "new\nline", "t\tab"}, names)
	assert.Equal(t, "café", revision.Branch)
	r.run(2, "true", begins)
	assert.Equal(t, revision, r.run(1, "test -s ./-rf"))
}

func TestARunThatRewritesTheOwnersCommitsCannotRemoveThem(t *testing.T) {
	r := newRig(t)
	r.own("commit private Private")

	revision := r.run(1, "git reset -q --hard HEAD~; commit b B", begins)

	assert.Equal(t, "A b", r.changed(revision))
	assert.Equal(t, r.own("git rev-parse main~"), revision.Base)
	assert.Equal(t, "copies.rewritten", revision.Doubt.ID)
	assert.True(t, r.run(2, "git reset -q --hard HEAD~", begins).IsEmpty())
	assert.Equal(t, revision, r.run(1, "true"))
}

func TestWhoseCommitsTheyAreAfterAPullOrAPush(t *testing.T) {
	const theirs = "(cd $TOP/other; git pull -q; commit theirs Theirs; git push -q); "
	for name, test := range map[string]struct{ script, base, commits, facts, pushed, doubt string }{
		"only a pull": {script: theirs + "git pull -q", base: "Theirs"},
		"a pull first": {
			script: theirs + "git pull -q; commit b B", base: "Theirs", commits: "B", facts: "B",
		},
		"a rebase": {
			script: "commit b B; " + theirs + "git pull -qr", base: "Theirs", commits: "B", facts: "B",
		},
		"a merge": {
			script: "commit b B; " + theirs + "git fetch -q; git merge -qm M origin/main",
			base:   "Theirs", commits: "B M", facts: "B M",
		},
		"a push": {
			script: "commit b B; git push -q; commit c C",
			base:   "Begin", commits: "B C", facts: "B C", pushed: "main B",
		},
		"no reflog": {
			script: "commit b B; git push -q; rm -r .git/logs",
			base:   "Begin", commits: "B", facts: "B", pushed: "main B",
		},
		"another branch": {
			script: "commit b B; git push -q origin HEAD:fix",
			base:   "Begin", commits: "B", facts: "B", pushed: "fix B",
		},
		"push and pull": {
			script: "commit b B; git push -q; " + theirs + "git pull -q; commit c C",
			base:   "Theirs", commits: "C", facts: "B C",
		},
		"a forged ref": {
			script: `commit b B; git update-ref refs/remotes/origin/main HEAD
				git update-ref refs/remotes/origin/x HEAD; : > .git/logs/HEAD`,
			base: "Begin", commits: "B", facts: "B",
		},
		"a remote that is gone": {
			script: theirs + "git pull -q; commit b B; mv $TOP/remote.git $TOP/gone",
			base:   "Begin", commits: "Theirs B", facts: "Theirs B", doubt: "copies.others_commits",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t).withRemote()
			c := r.open(1, begins)
			r.sh(c.Dir(), test.script)
			kept := r.keep(c)

			revision := kept.Revision
			assert.Equal(t, test.base, r.own("git log -1 --format=%s "+revision.Base))
			assert.Equal(t, test.commits, strings.Join(subjects(revision.Commits), " "))
			assert.Equal(t, test.facts, strings.Join(subjects(kept.Facts.Commits), " "))
			assert.Equal(t, test.doubt, revision.Doubt.ID)
			if test.pushed == "" {
				assert.Nil(t, revision.Pushed)
				return
			}
			require.NotNil(t, revision.Pushed)
			assert.Equal(t, test.pushed,
				revision.Pushed.Branch+" "+r.own("git log -1 --format=%s "+revision.Pushed.After))
			assert.Equal(t, revision.Pushed.After, r.own("git rev-parse origin/"+revision.Pushed.Branch))
			assert.True(t, kept.Facts.Commits[0].Pushed)
		})
	}
}

func TestAMergedBranchOfTheOwnersIsShownAndDoubted(t *testing.T) {
	r := newRig(t)
	r.own("git checkout -qb private; commit p Private; git checkout -q main")
	revision := r.run(1, "git merge -q private; commit b B", begins)
	assert.Equal(t, "A b A p", r.changed(revision))
	assert.Equal(t, []string{"B"}, subjects(revision.Commits))
	assert.Equal(t, "copies.others_commits", revision.Doubt.ID)
}

func TestARunsFactsHaveOnlyItsOwnCommits(t *testing.T) {
	r := newRig(t)
	first := r.run(1, "commit b B", begins)
	c := r.open(1)
	r.sh(c.Dir(), "commit c C")
	kept := r.keep(c)
	assert.Equal(t, []string{"B", "C"}, subjects(kept.Revision.Commits))
	assert.Equal(t, core.GitFacts{Head: first.Head, Branch: "main", Commits: kept.Revision.Commits[1:]}, kept.Facts)

	assert.Equal(t, kept.Revision.Head, r.run(1, "rm -rf .git").Head)
}

func TestWhatIsTooLargeForARestIsMovedAsideAndNamed(t *testing.T) {
	r := newRig(t)
	r.store.limits.newFiles, r.store.limits.newBytes = 5, 100
	revision := r.run(1,
		"mkdir -p many/in; (cd many/in; touch 1 2 3 4 5 6); seq 100 > big; touch small; seq 100 > a.txt", begins)
	assert.Equal(t, "M a.txt A small", r.changed(revision))
	assert.Contains(t, revision.Doubt.Error(), `copies.too_large Paths="big, many"`)

	r.run(2, "test ! -e big", begins)
	assert.FileExists(t, filepath.Join(r.store.leftFolder(1), "many/in/6"))
	require.NoError(t, r.store.Forget(t.Context(), r.environ, 1, revision))
	assert.NoDirExists(t, r.store.leftFolder(1))
}

func TestWhatSetupLeavesAndTheNotesAreNoChange(t *testing.T) {
	r := newRig(t)
	withSetup := func(s *Spec) { s.Settings.Setup, s.Exclude = "make", []string{r.owner + "/notes"} }
	const setup = "echo 1 | tee a.txt made edited; rm src/main.c"
	assert.True(t, r.run(1, setup, begins, withSetup).IsEmpty(), "setup did not finish")

	c := r.open(1, withSetup)
	require.True(t, c.IsNew())
	r.sh(c.Dir(), "test ! -e made; "+setup)
	require.NoError(t, c.MarkSetUp())
	r.sh(c.Dir(), "echo 2 >> edited; mkdir notes; touch notes/night.md; test -z \"$(git status -s notes)\"")
	assert.Equal(t, "A edited", r.changed(r.keep(c).Revision))

	r.run(2, "true", begins)
	assert.Equal(t, "A edited", r.changed(r.run(1, "mkdir notes; touch notes/night.md")))
}

func TestTheOwnersFilters(t *testing.T) {
	r := newRig(t)
	r.own(`git config filter.tidy.clean 'grep -v output'; git config filter.crypt.required true
		git config filter.crypt.clean 'tr a-z b-za'; git config filter.crypt.smudge 'tr b-za a-z'
		printf '*.nb filter=tidy\n*.key filter=crypt\n' > .gitattributes
		echo abc > one.key; git add -A; git commit -qm F`)

	revision := r.run(1, `test $(cat one.key) = bcd; test -z "$(git status -s)"; printf 'code\noutput\n' > x.nb`,
		begins)
	assert.Equal(t, "code", r.own("git show veglia/1:x.nb"))
	assert.Zero(t, revision.Doubt)
	assert.Equal(t, "copies.filtered", r.run(2, "commit two.key plain", begins).Doubt.ID)
}

func TestAConflict(t *testing.T) {
	for name, test := range map[string]struct{ message, script, commits, content, others string }{
		"resolved without a commit": {
			message: "Mine", script: "echo both > a.txt", commits: "Mine", content: "both",
		},
		"resolved with a commit": {
			message: "Mine", script: "commit a.txt Both", commits: "Both", content: "Both",
		},
		"only of the rest": {script: "echo both > a.txt", content: "both"},
		"untouched":        {message: "Mine", script: "true", commits: "Mine", content: "Mine"},
		"committed with markers": {
			message: "Mine", script: "git commit -qam Oops", commits: "Mine", content: "Mine", others: "unresolved",
		},
		"thrown away": {
			message: "Mine", script: "git checkout -q .", content: "Theirs", others: "before-conflict",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			earlier := r.run(1, "commit a.txt Mine", begins)
			onto := r.own("commit a.txt Theirs; git rev-parse HEAD")
			marked := r.own("git commit-tree -m Marked -p main $(git merge-tree --write-tree main veglia/1 | head -1)")
			conflict := &core.Conflict{
				Onto: onto, Head: onto, Marked: marked, Files: []string{"a.txt"}, Message: test.message,
			}
			inConflict := func(s *Spec) { s.Conflict = conflict }

			revision := r.run(1, `test "$(git status -s)" = " M a.txt"; grep -q '^<<<<<<<' a.txt; `+test.script,
				inConflict)

			assert.Equal(t, test.content, r.own("git show veglia/1:a.txt"))
			assert.Equal(t, test.commits, strings.Join(subjects(revision.Commits), " "))
			assert.Equal(t, test.others, strings.TrimPrefix(strings.Join(revision.OtherRefs, " "), "refs/veglia/1-"))
			if test.content == "Mine" {
				assert.Equal(t, earlier.Tip(), revision.Tip())
			} else {
				assert.Equal(t, onto, revision.Base)
				assert.Equal(t, revision, r.run(1, "true", inConflict))
			}
			assert.Equal(t, revision,
				r.run(1, "test $(cat a.txt) = "+test.content+"; test $(git rev-parse HEAD) = "+revision.Head))
		})
	}
}
