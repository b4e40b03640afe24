//go:build unix

package landing

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/process"
)

const crashVariable = "VEGLIA_TEST_LANDING_CRASH"

// crash is an order that another process does, until it kills itself at the point with a number or a name.
type crash struct {
	Order   core.ChangeOrder
	Home    string
	Environ []string
	Number  int
	Point   string
	// WithGit kills its git processes too, as a power cut would.
	WithGit bool
}

func TestMain(m *testing.M) {
	var c crash
	if json.Unmarshal([]byte(os.Getenv(crashVariable)), &c) != nil {
		os.Exit(m.Run())
	}
	r := rig{environ: c.Environ, forge: &memoryForge{}, queues: newQueues(c.Home)}
	r.queues.reached = func(point string) {
		if c.Number--; c.Number != 0 && point != c.Point {
			return
		}
		if c.WithGit {
			for _, child := range process.Below(os.Getpid(), 100) {
				child.Kill()
			}
		}
		_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
		select {}
	}
	r.queues.Do(context.Background(), r.request(c.Order))
}

func (r *rig) crash(c crash) {
	r.t.Helper()
	c.Home, c.Environ = r.home, r.environ
	text, err := json.Marshal(c)
	require.NoError(r.t, err)
	command := exec.Command(os.Args[0])
	command.Env = []string{"PATH=" + os.Getenv("PATH"), crashVariable + "=" + string(text)}
	require.EqualError(r.t, command.Run(), "signal: killed")
}

// atEveryPoint kills an order at each of its points, and gives it again. The state that a script prints must then be
// that after the same order with no crash. meanwhile is what the owner does between the two.
func atEveryPoint(t *testing.T, base *rig, order core.ChangeOrder, meanwhile, state string) {
	var points []string
	plain, plainOrder := base.clone(t, order)
	plain.queues.reached = func(point string) { points = append(points, point) }
	plain.lands(plainOrder)
	plain.sh(meanwhile)
	wanted := plain.sh(state)
	for i, point := range points {
		t.Run(fmt.Sprint(i, " ", point), func(t *testing.T) {
			t.Parallel()
			r, order := base.clone(t, order)
			r.crash(crash{Order: order, Number: i + 1})
			r.sh(meanwhile)
			outcome := r.lands(order)
			assert.NotNil(t, outcome.Landed)
			assert.Equal(t, outcome, r.lands(order))
			assert.Equal(t, wanted, r.sh(state))
		})
	}
}

const (
	localState = "git log --format=%s | sort; git status --porcelain; git ls-files -s; grep -r '' * | sort"
	// The owner follows git's advice on a lock that stays, once our git has noticed that we are gone.
	ownerGoesOn = "rm -f .git/index.lock; while [ -e .git/HEAD.lock ]; do sleep 0.01; done; "
)

func TestAMergeSurvivesACrashAtEveryPoint(t *testing.T) {
	t.Parallel()
	base := newRig(t)
	order := base.change("save a one; git rm -q dir/c; put dir two; git add dir; git commit -qm two; put b rest")
	base.sh("save m moved; put m unfinished")
	t.Run("alone", func(t *testing.T) { t.Parallel(); atEveryPoint(t, base, order, "", localState) })
	t.Run("the owner commits", func(t *testing.T) {
		t.Parallel()
		atEveryPoint(t, base, order, ownerGoesOn+"save o mine", localState)
	})
}

func TestPushProposalAndUndoSurviveACrashAtEveryPoint(t *testing.T) {
	t.Parallel()
	const state = `git log --format=%s; git status --porcelain
cd ~/origin; git branch; git log --branches --format=%s | sort`
	for _, action := range []core.ChangeAction{core.ActionPush, core.ActionPropose, core.ActionUndo} {
		t.Run(string(action), func(t *testing.T) {
			t.Parallel()
			base := newRig(t).withRemote()
			order := base.change("save a one; put n rest")
			base.colleague("save b theirs")
			if action == core.ActionUndo {
				order = next(action, order, base.lands(next(core.ActionPush, order, base.lands(order))))
			}
			atEveryPoint(t, base, as(action, order), "", state)
		})
	}
}

func TestAfterACrashMidwayTheOwnersWorkStays(t *testing.T) {
	t.Parallel()
	base := newRig(t)
	order := base.change("put a one; put b one; git commit -qam one")
	for name, c := range map[string]struct{ point, script, state string }{
		"edits a landed file": {"file replaced", "echo mine >> a", "begin,one\n M a\none\nmine\none"},
		"commits the half":    {"file replaced", "git commit -qam mine", "begin,mine,one\none\none"},
		"commits the index":   {"index replaced", "git commit -qm mine", "begin,mine\none\none"},
		"resets the folder":   {"index replaced", "git reset -q --hard", "begin,one\none\none"},
		"drops the commit":    {"branch moved", "git reset -q --hard HEAD~", "begin\na\nb"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, order := base.clone(t, order)
			r.crash(crash{Order: order, Point: c.point})
			r.sh(ownerGoesOn + c.script)
			r.lands(order)
			assert.Equal(t, c.state, r.sh(subjects+"; git status --porcelain; cat a b"))
		})
	}
}

func TestAnotherChangeSettlesAnInterruptedMoveAndItsDeadGit(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, second := r.change("save a one"), r.change("save b two")
	r.crash(crash{Order: first, Point: "index replaced", WithGit: true})
	require.FileExists(t, r.dir+"/.git/refs/heads/main.lock")
	r.queues.limits.abandoned = 50 * time.Millisecond
	assert.Empty(t, r.do(second).Failure)
	assert.Equal(t, "one", r.sh("git status --porcelain; cat a"))
	r.lands(first)
	assert.Equal(t, "begin,one,two", r.sh(subjects))
}

func TestAnOwnersCommitAfterACrashTakesNoPartOfTheChange(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	first, second := r.change("put a one; put b one; git commit -qam one"), r.change("save n two")
	r.crash(crash{Order: first, Point: "file replaced"})
	r.sh("echo mine >> a")
	assert.Empty(t, r.do(second).Failure)
	r.sh("git commit -qam mine")
	r.lands(first)
	assert.Equal(t, "begin,one,two,mine", r.sh(subjects))
	assert.Equal(t, "1\t0\ta", r.sh("git show --format= --numstat; git status --porcelain"))
}

func TestAPushThatArrivesAfterTheRestartIsNotDoubled(t *testing.T) {
	t.Parallel()
	r := newRig(t).withRemote()
	order := as(core.ActionPush, r.change("save a one"))
	r.colleague("save b theirs")
	r.crash(crash{Order: order, Point: "push recorded"})
	late := r.sh("git rev-parse refs/veglia-kept/1/pushed")
	r.environ = append(r.environ, "GIT_COMMITTER_DATE=1800000000 +0000")
	r.at("push recorded", "git push -q origin "+late+":main")
	assert.Equal(t, late, r.lands(order).Landed.Remote.After)
	assert.Equal(t, "begin,theirs,one", r.remote(subjects))
}

func TestCancellingStopsALandingOnlyUntilSomethingHasMoved(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	order := r.change("save a one; save b two")
	cancelAt := func(wanted string) Outcome {
		ctx, cancel := context.WithCancelCause(t.Context())
		defer cancel(nil)
		r.queues.reached = func(point string) {
			if point == wanted {
				cancel(core.Say("test.stop"))
			}
		}
		return r.queues.Do(ctx, r.request(order))
	}
	outcome := cancelAt("prepared")
	assert.Equal(t, core.ChangeResult{Change: 1, Number: 1, Failure: core.FailedOther, Reason: core.Say("test.stop")},
		outcome.ChangeResult)
	assert.Equal(t, "begin", r.sh(subjects+"; git status --porcelain"))
	r.isTidy()

	assert.Empty(t, cancelAt("file replaced").Failure)
	assert.Equal(t, "begin,one,two", r.sh(subjects+"; git status --porcelain"))
}
