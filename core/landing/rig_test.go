//go:build unix

package landing

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge"
)

// shellHelpers are in every script. "save FILE TEXT" commits a file, with its text as the subject.
const shellHelpers = `set -e
put() { mkdir -p "$(dirname -- "$1")"; printf '%s\n' "$2" > "$1"; }
save() { put "$1" "$2"; git add -- "$1"; git commit -qm "$2" -- "$1"; }
`

// rig is an owner's checkout, home/app, whose main branch has the files a, b and dir/c.
type rig struct {
	t         testing.TB
	home, dir string
	environ   []string
	queues    *Queues
	forge     *memoryForge
	lastID    core.ChangeID
}

func newRig(t testing.TB) *rig {
	r := emptyRig(t)
	r.in(r.home, "git init -q app; cd app; for f in a b dir/c; do put $f $f; done; git add .; git commit -qm begin")
	return r
}

func emptyRig(t testing.TB) *rig {
	home, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &rig{t: t, home: home, dir: filepath.Join(home, "app"), forge: &memoryForge{}}
	r.environ = []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file",
	}
	settings := "[user]\nname = Owner\nemail = owner@example.org\n[init]\ndefaultBranch = main\ntemplateDir =\n" +
		"[core]\nfsync = none\n[maintenance]\nauto = false\n[receive]\nautogc = false\n"
	require.NoError(t, os.WriteFile(filepath.Join(home, ".gitconfig"), []byte(settings), 0o600))
	r.queues = newQueues(home)
	return r
}

func newQueues(home string) *Queues { return New(filepath.Join(home, "landings")) }

// clone copies a rig, which is quicker than making one.
func (r *rig) clone(t testing.TB, order core.ChangeOrder) (*rig, core.ChangeOrder) {
	copied := emptyRig(t)
	copied.in(copied.home, "cd "+r.home+`; for d in app origin other landings; do [ ! -d $d ] || cp -Rp $d ~; done
cd ~/app; [ ! -d ../origin ] || git remote set-url origin ~/origin`)
	order.Revision.Repository = copied.dir
	return copied, order
}

// withRemote adds home/origin, and a colleague's clone of it, home/other.
func (r *rig) withRemote() *rig {
	r.sh(`git init -q --bare ~/origin; git remote add origin ~/origin; git push -qu origin main
git clone -q ~/origin ~/other`)
	return r
}

func (r *rig) command(dir, script string) *exec.Cmd {
	command := exec.Command("sh", "-c", shellHelpers+script)
	command.Dir, command.Env = dir, r.environ
	return command
}

func (r *rig) in(dir, script string) string {
	r.t.Helper()
	var said strings.Builder
	command := r.command(dir, script)
	command.Stderr = &said
	output, err := command.Output()
	require.NoError(r.t, err, "%s\n%s%s", script, output, &said)
	return strings.TrimRight(string(output), "\n")
}

// sh runs a script as the owner, remote one in the remote, and colleague one whose commits are then pushed.
func (r *rig) sh(script string) string { r.t.Helper(); return r.in(r.dir, script) }

func (r *rig) remote(script string) string { r.t.Helper(); return r.in(r.home+"/origin", script) }

func (r *rig) colleague(script string) {
	r.t.Helper()
	r.in(r.home+"/other", "git pull -q; "+script+"; git push -q")
}

// subjects lists a branch's commits, oldest first.
const subjects = "git log --reverse --topo-order --format=%s main | paste -sd ,"

// everything prints all that the owner has: refs, index, and files with their modes.
const everything = `git for-each-ref refs/heads refs/stash; cat .git/HEAD; git ls-files -sv
find . -name .git -prune -o -print | sort
find . -name .git -prune -o -type f -perm -100 -print -o -type l -exec readlink {} +
find . -name .git -prune -o -type f -exec cksum {} + | sort`

// change runs an agent's script in a clone of main, and gives an order to merge what that leaves.
func (r *rig) change(script string) core.ChangeOrder {
	r.t.Helper()
	r.lastID++
	ref := "refs/veglia/" + r.lastID.String()
	output := r.sh(`rm -rf ~/copy; git clone -q --shared -b main . ~/copy; cd ~/copy
export GIT_AUTHOR_NAME=Agent GIT_AUTHOR_DATE='1700000000 +0100'; base=$(git rev-parse HEAD)
` + script + `
head=$(git rev-parse HEAD); git add -A; git diff --cached --quiet || git commit -qm rest
git push -q origin HEAD:` + ref + `; echo $base $head $(git rev-parse HEAD)`)
	hashes := strings.Fields(output)
	hashes = hashes[len(hashes)-3:]
	revision := core.Revision{
		Repository: r.dir, Ref: ref, Branch: "main", Remote: "origin", Base: hashes[0], Head: hashes[1],
	}
	if hashes[2] != revision.Head {
		revision.Rest = hashes[2]
	}
	return core.ChangeOrder{
		Change: r.lastID, Number: 1, Action: core.ActionMerge, Revision: revision, Title: "Title",
		Job: core.Assignment{Job: "fixer"},
	}
}

func as(action core.ChangeAction, order core.ChangeOrder) core.ChangeOrder {
	order.Action = action
	return order
}

// next is the order that follows an outcome.
func next(action core.ChangeAction, order core.ChangeOrder, last Outcome) core.ChangeOrder {
	order.Action, order.Number = action, last.Number+1
	if last.Landed != nil {
		order.Landed = *last.Landed
	}
	return order
}

func (r *rig) request(order core.ChangeOrder) Request {
	return Request{Order: order, Environ: r.environ, Forge: func(string) (forge.Forge, error) { return r.forge, nil }}
}

func (r *rig) do(order core.ChangeOrder) Outcome { return r.queues.Do(r.t.Context(), r.request(order)) }

// verified does an order with a verify command, which gets the commit as $commit. It gives the commits that ran.
func (r *rig) verified(order core.ChangeOrder, script string) (_ Outcome, commits []string) {
	request := r.request(order)
	request.Verify = func(_ context.Context, commit string) (core.Verification, error) {
		commits = append(commits, commit)
		output, err := r.command(r.dir, "commit="+commit+"\n"+script).CombinedOutput()
		return core.Verification{Command: "make test", Passed: err == nil, Output: string(output)}, nil
	}
	return r.queues.Do(r.t.Context(), request), commits
}

// lands does an order that must succeed.
func (r *rig) lands(order core.ChangeOrder) Outcome {
	r.t.Helper()
	outcome := r.do(order)
	require.Empty(r.t, outcome.Failure, outcome.Reason.Error())
	r.isTidy()
	return outcome
}

// waits does an order that must fail for a reason, and change nothing of the owner's.
func (r *rig) waits(order core.ChangeOrder, reason string) Outcome {
	r.t.Helper()
	before := r.sh(everything)
	outcome := r.do(order)
	require.Equal(r.t, reason, outcome.Reason.ID, outcome.Reason.Error())
	assert.NotEmpty(r.t, outcome.Failure)
	assert.Equal(r.t, before, r.sh(everything))
	return outcome
}

func (r *rig) isTidy() {
	r.t.Helper()
	assert.Empty(r.t, r.sh(`find ~ -name '*.lock' -o -name '.veglia-*' ! -path '*/landings/*' -o -name 'move-*'`))
}

func (r *rig) status() string { return r.sh("git status --porcelain -uall | paste -sd ,") }

// at runs a script as the owner, the first time that a landing reaches a point.
func (r *rig) at(point, script string) {
	isDone := false
	r.queues.reached = func(reached string) {
		if reached == point && !isDone {
			isDone = true
			r.sh(script)
		}
	}
	r.t.Cleanup(func() { assert.True(r.t, isDone, "%s was never reached", point) })
}

func (r *rig) isImpatient() { r.queues.limits.owner = 50 * time.Millisecond }

func needProgram(t *testing.T, name string) {
	if _, err := exec.LookPath(name); err != nil {
		require.Empty(t, os.Getenv("VEGLIA_TEST_GIT_TOOLS"), "%s must be on the PATH", name)
		t.Skipf("%s is not installed", name)
	}
}

// memoryForge has at most one pull request, number 7.
type memoryForge struct {
	request forge.PullRequest
	state   forge.State
	failure error
}

func (f *memoryForge) Propose(_ context.Context, request forge.PullRequest) (forge.Opened, error) {
	if f.failure != nil {
		return forge.Opened{}, f.failure
	}
	f.request, f.state = request, forge.State{IsOpen: true}
	return forge.Opened{Number: 7, Page: "https://example.org/pulls/7"}, nil
}

func (f *memoryForge) State(context.Context, int) (forge.State, error) { return f.state, f.failure }

func (f *memoryForge) Close(context.Context, int) error {
	f.state.IsOpen = false
	return f.failure
}
