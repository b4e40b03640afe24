package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// bulky is as large as a text can be while its record still counts in full toward the store's limit on a transaction.
var bulky = strings.Repeat("x", 3300)

// askMany opens large requests in one run.
func (l *liveRun) askMany(count int) {
	for range count {
		l.rig.calls++
		ask := core.RequestCall{Call: l.rig.calls, Action: core.Action{Tool: core.ToolEdit, Diff: bulky}}
		require.NoError(l.rig.t, l.rig.HandleUpdateFrom("", 0, core.Update{Run: l.id, Request: &ask}))
	}
}

func (r *rig) countEvents(kind core.EventKind) int {
	synctest.Wait()
	return storagetest.Read(r.t, r.store, func(tx *core.Tx) int {
		events := slices.Collect(tx.Journal().All())
		return len(slices.DeleteFunc(events, func(e core.Event) bool { return e.Kind != kind }))
	})
}

func TestARunWithManyOpenRequestsCanBeEndedInAnyWay(t *testing.T) {
	for name, end := range map[string]func(*rig, *liveRun){
		"stop": func(r *rig, run *liveRun) {
			_, err := r.Stop(owner, run.id)
			require.NoError(r.t, err)
		},
		"stopall": func(r *rig, _ *liveRun) {
			_, err := r.StopAll(owner)
			require.NoError(r.t, err)
		},
		"its own end": func(_ *rig, run *liveRun) { run.fail(core.FailedOther) },
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, byHand, func(t *testing.T, r *rig) {
				run := r.begin("fixer")
				r.crash()
				run.askMany(200)
				end(r, run)

				pending, err := r.Pending()
				require.NoError(t, err)
				require.NotEmpty(t, pending, "no loop has finished the change")
				_, err = r.Answer(owner, pending[0].ID, core.Answer{Outcome: core.Allowed})
				require.ErrorIs(t, err, api.ErrSettled)

				r.boot()
				assert.Equal(t, 200, r.countEvents(core.RequestSettled))
				assert.NotContains(t, run.outcomes(), core.Allowed)
			})
		})
	}
}

func TestStoppingASquadOfLargeRunsReachesThemAll(t *testing.T) {
	withEngine(t, noProse+"max_parallel: 17\njobs: {fixer: {prompt: Fix.}}", func(t *testing.T, r *rig) {
		leader := r.begin("fixer")
		large := core.ChildCall{Prompt: bulky}
		var live []*liveRun
		for range squad.MaxWidth {
			child := leader.child(large)
			live = append(live, child, child.child(large))
		}
		for _, run := range live {
			run.use(core.ToolCall{StartChild: &large})
		}
		r.reload(noProse + "max_parallel: 1\njobs: {fixer: {prompt: Fix.}}")
		for _, run := range live {
			run.askMany(8)
		}
		stopping, err := r.Stop(owner, leader.id)
		require.NoError(t, err)
		assert.Equal(t, 1+squad.MaxSize, stopping.Count())

		assert.Empty(t, r.starts())
		for _, run := range live {
			assert.True(t, run.wasToldToStop())
		}
		assert.Equal(t, squad.MaxSize-len(live), r.countEvents(core.RunEnded))
		assert.Equal(t, 8*len(live), r.countEvents(core.RequestSettled))
	})
}

// followers is a config in which so many jobs come after the first one, either all directly or as a chain.
func followers(count int, chain bool) string {
	var yaml strings.Builder
	yaml.WriteString(noProse + "jobs:\n  j0: {schedule: daily 20:00, run: [x]}\n")
	for i := range count {
		before := 0
		if chain {
			before = i
		}
		fmt.Fprintf(&yaml, "  j%d: {after: j%d, run: [x]}\n", i+1, before)
	}
	return yaml.String()
}

func (r *rig) requireOneRunOfEach(jobs int) {
	r.t.Helper()
	synctest.Wait()
	runs := storagetest.Read(r.t, r.store, func(tx *core.Tx) []core.Run { return slices.Collect(tx.Runs().All()) })
	names := map[string]bool{}
	for _, run := range runs {
		names[run.Job] = true
	}
	require.Equal(r.t, []int{jobs, jobs}, []int{len(runs), len(names)})
}

func TestAnyNumberOfJobsCanComeAfterOne(t *testing.T) {
	for name, chain := range map[string]bool{"directly": false, "as a chain": true} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, followers(1250, chain), func(t *testing.T, r *rig) {
				r.waitUntil("20:00")
				r.requireOneRunOfEach(1251)
				r.started("j0").done("")
				assert.Equal(t, "j1", r.starts()[0].Job)
			})
		})
	}
}

func TestACrashWhileFollowersAreQueuedLosesAndDoublesNone(t *testing.T) {
	const count = 300
	lines := strings.SplitAfter(followers(count, false), "\n")
	slices.Reverse(lines[3:])
	for name, afterwards := range map[string]string{
		"with the same config": followers(count, false), "with the jobs in another order": strings.Join(lines, ""),
	} {
		t.Run(name, func(t *testing.T) {
			withEngine(t, followers(count, false), func(t *testing.T, r *rig) {
				var restarted atomic.Bool
				r.refuse(func(tx *core.Tx) bool {
					return !restarted.Load() && tx.Runs().Count(core.QueuedRuns) > count/2
				})
				_, err := r.RunJob(owner, "j0")
				require.NoError(t, err)
				assert.Empty(t, r.starts(), "nothing starts before every follower is queued")
				require.NoError(t, r.View(func(tx *txn.Tx) error {
					assert.True(t, squad.HasLeftovers(tx))
					return nil
				}))

				r.crash()
				restarted.Store(true)
				r.reload(afterwards)
				r.restartAfter(time.Minute)
				r.requireOneRunOfEach(count + 1)
				r.started("j0")
			})
		})
	}
}

func TestAParentIsShownItsChildrensRequestsAFewAtATime(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		parent := r.begin("fixer")
		child := parent.child(core.ChildCall{})
		wait := core.ToolCall{WaitChildren: &core.WaitCall{}}
		for range 16 {
			require.Nil(t, parent.call(wait))
		}
		require.True(t, parent.call(wait).Failed, "one call too many")

		child.askMany(40)
		parent.result()
		assert.Equal(t, 19, strings.Count(parent.use(wait), bulky))
	})
}

func TestASweepLeavesAloneWhatChangedAfterItWasFound(t *testing.T) {
	withEngine(t, noProse, func(t *testing.T, r *rig) {
		r.mail("read", "one")
		r.mail("unread", "one")
		r.crash()
		r.wait(mailbox.StallAfter)
		var due []core.MailQueue
		require.NoError(t, r.View(func(tx *txn.Tx) error {
			due, _ = mailbox.MarkStalled.Find(tx, squad.BatchSize)
			return nil
		}))
		require.Len(t, due, 2)

		require.NoError(t, r.ReadMail(t.Context(), "read", collect(new([]string), 9)))
		r.mail("read", "two")
		require.NoError(t, r.Transact(func(tx *txn.Tx) error {
			for _, queue := range due {
				mailbox.MarkStalled.ActIfStillDue(tx, queue)
			}
			return nil
		}))
		assert.Equal(t, []string{"alert.mail_stalled"}, r.alerts())
	})
}
