//go:build unix

package copies

import (
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
)

const listFilesScript = "find . -path ./.git -prune -o ! -type d -print | LC_ALL=C sort | xargs"

func TestTheUsualDependenciesAndTheAgentsSettingsAreBorrowed(t *testing.T) {
	r := newRig(t)
	r.own(`mkdir -p node_modules/a src/node_modules/b dist .claude/worktrees/w old/node_modules
		commit .claude/settings.json Settings
		touch node_modules/a/x src/node_modules/b/y dist/out old/node_modules/z .env CLAUDE.local.md src/.mcp.json \
			.claude/settings.local.json .claude/worktrees/w/draft
		ln -s ../src node_modules/relative; ln -s $PWD/src node_modules/absolute`)

	c := r.open(1, begins, func(s *Spec) { s.Dir += "/src" })

	root := c.Place().Root
	assert.Equal(t, "./.claude/settings.json ./.claude/settings.local.json ./.gitignore ./CLAUDE.local.md ./a.txt "+
		"./node_modules/a/x ./node_modules/absolute ./node_modules/relative ./src/.mcp.json ./src/main.c "+
		"./src/node_modules/b/y", r.sh(root, listFilesScript+"; git status -s"))
	for _, link := range []string{"relative", "absolute"} {
		assert.Equal(t, c.Dir(), r.sh(root, "cd node_modules/"+link+"; pwd -P"))
	}
}

func TestALaterNightCopiesOnlyWhatDiffersOnEitherSide(t *testing.T) {
	r := newRig(t)
	r.own("mkdir node_modules; cd node_modules; echo 1 | tee same upgraded tampered removed deleted")
	const changeTimes = "find a.txt node_modules/same -cnewer $TOP/mark"
	r.run(1, "cd node_modules; echo 2 > tampered; touch -r same tampered; rm deleted; touch planted $TOP/mark", begins)
	assert.Equal(t, "1", r.own("cd node_modules; cat tampered; echo 3 > upgraded; rm removed; echo 4 > added"))

	c := r.open(2, begins)

	assert.Equal(t, "added:4 deleted:1 same:1 tampered:1 upgraded:3",
		r.sh(c.Dir(), "cd node_modules; grep . * | xargs"))
	assert.Empty(t, r.sh(c.Dir(), changeTimes))
}

func TestBorrowedFilesNeverBecomePartOfAChange(t *testing.T) {
	r := newRig(t)
	r.own("mkdir node_modules; touch node_modules/x; echo KEY=1 > .env; echo draft > report.md")
	c := r.open(1, begins, func(s *Spec) {
		s.Settings.Borrow = []string{"node_*", ".env", "missing", "src", "../outside"}
		s.AlsoBorrow = []string{r.owner + "/report.md", r.owner + "/a.txt", r.owner + "/none"}
	})
	assert.Equal(t, []string{"copies.borrow_missing", "copies.borrow_tracked", "copies.borrow_outside"},
		ids(c.Troubles()))
	r.sh(c.Dir(), `: > .gitignore; : > .git/info/exclude; git add -A; git commit -qm All; commit b B
		touch node_modules/y; echo more >> report.md`)

	revision := r.keep(c).Revision

	assert.Equal(t, []string{"All", "B"}, subjects(revision.Commits))
	assert.Equal(t, "b .gitignore", r.own("git log --format= --name-only main..veglia/1 | xargs"))
	assert.Equal(t, []string{"copies.borrowed_committed", "copies.borrowed_edited"}, ids(c.Troubles())[3:])
	r.run(2, "test ! -e node_modules", begins, func(s *Spec) { s.Settings.Borrow = []string{} })
	assert.FileExists(t, filepath.Join(r.store.leftFolder(1), "report.md"))
}

func TestABorrowedVirtualEnvironmentRunsTheCopysCode(t *testing.T) {
	python, err := exec.Command("python3", "-c", "import sys, venv; print(sys.executable, end='')").Output()
	if err != nil {
		t.Skip("Python is not installed")
	}
	r := newRig(t)
	r.own(string(python) + ` -m venv --without-pip .venv; commit src/shop.py 'print("committed")'
		echo $PWD/src > $(echo .venv/lib/*/site-packages)/__editable__.shop.pth
		printf '#!%s/.venv/bin/python\nimport shop, sys\nprint(sys.prefix)\n' $PWD > .venv/bin/shop
		chmod +x .venv/bin/shop
		.venv/bin/shop`)

	c := r.open(1, begins)

	assert.Equal(t, "edited\n"+c.Dir()+"/.venv",
		r.sh(c.Dir(), `echo 'print("edited")' > src/shop.py; . .venv/bin/activate; shop`))
}
