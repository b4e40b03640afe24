//go:build unix

package copies

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// rig is an owner with a home folder and a checkout, and a store.
type rig struct {
	t       testing.TB
	top     string
	owner   string
	environ []string
	store   *Store
}

// newRig has a checkout with one commit, made by git init with some options.
func newRig(t testing.TB, options ...string) *rig {
	t.Helper()
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &rig{t: t, top: top, owner: filepath.Join(top, "shop"), store: New(filepath.Join(top, "data dir"))}
	r.environ = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + top + "/home", "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
		"GIT_EDITOR=true", "TOP=" + top,
	}
	r.sh(top, `mkdir home
		printf '[user]\nname=Owner\nemail=owner@example.org\n[init]\ndefaultBranch=main\n' > home/.gitconfig
		git init -q `+strings.Join(options, " ")+` shop; cd shop; mkdir src
		echo one > a.txt; echo code > src/main.c; printf 'node_modules/\n.venv/\ndist/\n.env\n' > .gitignore
		git add -A; git commit -qm Begin`)
	return r
}

// sh runs a script that must succeed. Its function commit writes a file and commits it.
func (r *rig) sh(dir, script string) string {
	r.t.Helper()
	const commit = `commit() { echo "$2" > "$1"; git add -- "$1"; git commit -qm "$2" -- "$1"; }`
	command := exec.Command("sh", "-ec", commit+"\n"+script)
	command.Dir, command.Env = dir, r.environ
	var said strings.Builder
	command.Stderr = &said
	output, err := command.Output()
	require.NoError(r.t, err, "%s\n%s%s", script, output, &said)
	return strings.TrimRight(string(output), "\n")
}

func (r *rig) own(script string) string {
	r.t.Helper()
	return r.sh(r.owner, script)
}

// withRemote gives the checkout a remote, and a colleague's clone of it in $TOP/other.
func (r *rig) withRemote() *rig {
	r.own(`git clone -q --bare . ../remote.git; git remote add origin ../remote.git; git fetch -q
		git branch -q -u origin/main; git clone -q ../remote.git ../other`)
	return r
}

func (r *rig) spec(id core.ChangeID, edits ...func(*Spec)) Spec {
	spec := Spec{Job: "night", Dir: r.owner, Change: id, Environ: r.environ}
	for _, edit := range edits {
		edit(&spec)
	}
	return spec
}

func begins(spec *Spec) { spec.Begins = true }

func (r *rig) open(id core.ChangeID, edits ...func(*Spec)) *Copy {
	r.t.Helper()
	c, err := r.store.Open(r.t.Context(), r.spec(id, edits...))
	require.NoError(r.t, err)
	r.t.Cleanup(c.Close)
	return c
}

func (r *rig) keep(c *Copy) Kept {
	r.t.Helper()
	kept, err := c.Keep(r.t.Context())
	require.NoError(r.t, err)
	c.Close()
	return kept
}

// run opens a change's copy, runs a script there and keeps the result.
func (r *rig) run(id core.ChangeID, script string, edits ...func(*Spec)) core.Revision {
	r.t.Helper()
	c := r.open(id, edits...)
	r.sh(c.Dir(), script)
	return r.keep(c).Revision
}

// changed is git's own account of a revision, in the owner's repository.
func (r *rig) changed(revision core.Revision) string {
	r.t.Helper()
	return strings.Join(strings.Fields(r.own("git diff --name-status "+revision.Base+" "+revision.Ref)), " ")
}

func subjects(commits []core.Commit) (all []string) {
	for _, one := range commits {
		all = append(all, one.Subject)
	}
	return all
}

func ids(phrases []core.Phrase) (all []string) {
	for _, one := range phrases {
		all = append(all, one.ID)
	}
	return all
}
