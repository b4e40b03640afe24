package outbox_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
)

var errRejected = &core.SendError{Err: errors.New("400 for bot 1:secret-token"), Rejected: true}

func TestNothingIsSentUnlessItsTransactionCommits(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.post(agentMessage("before Run"))
		r.start()
		require.Error(t, r.store.Update(func(tx *core.Tx) error {
			r.Post(tx, agentMessage("rolled back"))
			return errDown
		}))
		assert.Equal(t, []string{"before Run"}, r.telegram.texts())
	})
}

func TestRepliesAndCardsOvertakeABacklogWithinTheRateLimit(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.limit = core.RateLimit{Every: time.Second, Burst: 2}
		r.start()
		began := time.Now()
		r.post(agentMessage("1"), agentMessage("2"), agentMessage("3"), agentMessage("4"))
		r.ask("a", core.Ordinary)
		r.ask("b", core.Urgent)
		r.post(reply("reply"))
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"1", "2", "reply", "card a", "card b", "3", "4"}, r.telegram.texts())
		for i, call := range r.telegram.calls() {
			assert.Equal(t, time.Duration(max(i-1, 0))*time.Second, call.at.Sub(began).Round(time.Millisecond))
		}
	})
}

func TestBackOffGrowsAndOutlivesARestart(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.failWith("", errors.New("502 from /bot1:secret-token/send"))
		r.start()
		r.post(agentMessage("one"))
		assert.Empty(t, read(r, r.Troubles), "one failure is no trouble yet")
		time.Sleep(20 * time.Second)
		r.restart()
		tries := r.telegram.tried()
		require.Len(t, tries, 5, "at 0, 1, 3, 7 and 15 seconds")
		assert.Equal(t, tries[0].Key, tries[4].Key)
		assert.LessOrEqual(t, len(tries[0].Key), 25)
		assert.Contains(t, read(r, r.Troubles)[0].Error(), "502")
		assert.NotContains(t, read(r, r.Troubles)[0].Error(), "secret-token")
		assert.Equal(t, 1, read(r, r.Backlog).Waiting)

		r.telegram.respondWith(nil)
		r.post(reply("the owner is here"))
		assert.Equal(t, []string{"the owner is here", "one"}, r.telegram.texts())
	})
}

func TestRetryAfterHoldsEvenForAReplyAndARestart(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.failWith("", &core.SendError{Err: errDown, RetryAfter: 90 * time.Second})
		r.start()
		began := time.Now()
		r.post(agentMessage("one"))
		r.telegram.respondWith(nil)
		r.post(reply("reply"))
		r.restart()
		time.Sleep(time.Hour)
		assert.Equal(t, 90*time.Second, r.telegram.calls()[0].at.Sub(began))
		assert.Len(t, r.telegram.tried(), 3)
	})
}

func TestARejectedNoticeIsTriedPlainAndThenSetAside(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.respondWith(func(_ context.Context, envelope core.Envelope) error {
			if text := envelope.Message.Text(); text == "poison" || text == "markup" && !envelope.Plain {
				return errRejected
			}
			return nil
		})
		r.start()
		r.post(agentMessage("markup"), agentMessage("before\npoison\nafter"), agentMessage("next"))
		assert.Equal(t, []string{"markup", "before", "outbox.set_aside", "after", "next"}, r.telegram.texts())
		assert.Equal(t, core.Backlog{SetAside: 1}, read(r, r.Backlog))
		events := r.journal(core.NoticeSetAside)
		require.Len(t, events, 1)
		assert.NotContains(t, events[0].Text.Error(), "secret-token")
	})
}

func TestACardWithARejectedPartNeverShowsItsButtons(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.failWith("the action", errRejected)
		r.start()
		r.write(func(tx *core.Tx) {
			tx.Requests().Put(core.Request{ID: "a"})
			r.Post(tx, core.Notice{Kind: core.RequestNotice, Request: "a", Markdown: "the action\n"})
		})
		assert.Equal(t, []string{"outbox.set_aside"}, r.telegram.texts())
		assert.False(t, r.wasShown("a"))
	})
}

func TestAChatThatRejectsEverythingCausesNoLoop(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		r.telegram.failWith("", errRejected)
		r.start()
		r.post(agentMessage("one"))
		assert.Len(t, r.telegram.tried(), 4)
		assert.Len(t, r.journal(core.NoticeSetAside), 1)
	})
}

func TestAMessageResumesAtItsUnsentPartUnlessItHasChanged(t *testing.T) {
	for activity, want := range map[string][]string{"a\nb\nc": {"a", "b", "c"}, "A\nb\nc": {"a", "A", "b", "c"}} {
		withRig(t, oneOwner, func(t *testing.T, r *rig) {
			r.telegram.failWith("b", errDown)
			r.start()
			r.write(func(tx *core.Tx) {
				r.Post(tx, core.Notice{Kind: core.ResultNotice, Run: tx.AddRun(core.Run{Activity: "a\nb\nc"}).ID})
			})
			r.write(func(tx *core.Tx) { tx.Runs().Put(core.Run{ID: 1, Activity: activity}) })
			r.telegram.respondWith(nil)
			r.restart()
			time.Sleep(time.Minute)
			assert.Equal(t, want, r.telegram.texts())
			calls := r.telegram.calls()
			assert.Equal(t, [2]bool{false, true}, [2]bool{calls[0].Silent, calls[len(calls)-1].Silent},
				"a message rings once")
			assert.NotEqual(t, calls[0].Key, calls[1].Key, "a service would drop a part that has an earlier one's key")
			assert.Equal(t, core.RunID(1), read(r, func(tx *core.Tx) core.RunID {
				notice, _ := r.NoticeAt(tx, core.MessageRef{At: ownersChat(), ID: "2"})
				return notice.Run
			}))
		})
	}
}

func TestAStopLetsASendFinishButNotForEver(t *testing.T) {
	for took, waiting := range map[time.Duration]int{time.Second: 0, time.Hour: 1} {
		withRig(t, oneOwner, func(t *testing.T, r *rig) {
			r.telegram.slowDown(took)
			r.start()
			r.post(agentMessage("one"))
			began := time.Now()
			r.stop()
			assert.Equal(t, min(took, 3*time.Second), time.Since(began))
			assert.Equal(t, waiting, read(r, r.Backlog).Waiting)
		})
	}
}

// watchedStore counts transactions, and can refuse to write or to read.
type watchedStore struct {
	core.Store
	uses             atomic.Int64
	full, unreadable atomic.Bool
}

func (s *watchedStore) View(read func(*core.Tx) error) error {
	s.uses.Add(1)
	if s.unreadable.Load() {
		return errors.New("input/output error")
	}
	return s.Store.View(read)
}

func (s *watchedStore) Update(change func(*core.Tx) error) error {
	s.uses.Add(1)
	if s.full.Load() {
		return errors.New("no space left on device")
	}
	return s.Store.Update(change)
}

func (r *rig) watchStore() *watchedStore {
	watched := &watchedStore{Store: r.store}
	r.Outbox = outbox.New(watched, r.live, clock.New(), r.troubles)
	return watched
}

func TestIdleTouchesNothing(t *testing.T) {
	withRig(t, oneOwner+quietNow, func(t *testing.T, r *rig) {
		watched := r.watchStore()
		r.start()
		r.post(reply("one"))
		before := watched.uses.Load()
		time.Sleep(48 * time.Hour)
		assert.Equal(t, before, watched.uses.Load())
	})
}

func TestAStoreThatCannotRecordASendCausesNoFlood(t *testing.T) {
	withRig(t, oneOwner, func(t *testing.T, r *rig) {
		watched := r.watchStore()
		watched.full.Store(true)
		r.start()
		r.post(agentMessage("one"))
		time.Sleep(time.Minute)
		watched.full.Store(false)
		time.Sleep(time.Minute)
		assert.Equal(t, []string{"one"}, r.telegram.texts())
		assert.Zero(t, read(r, r.Backlog))
	})
}

func TestOldRecordsExpire(t *testing.T) {
	withRig(t, oneOwner+discord+"retention: {history: 240h}\n", func(t *testing.T, r *rig) {
		r.discord.failWith("old", &core.SendError{Err: errDown, RetryAfter: 1000 * time.Hour})
		r.telegram.failWith("poison", errRejected)
		r.start()
		r.post(reply("poison"), agentMessage("old"))
		r.stop()
		time.Sleep(250 * time.Hour)
		r.post(reply("new"))
		r.start()
		assert.Zero(t, read(r, r.Backlog))
		assert.Len(t, read(r, outbox.SentMessages), 1)
		assert.Equal(t, "outbox.given_up", r.journal(core.NoticeSetAside)[1].Text.ID)
	})
}

func TestEveryNoticeArrivesOnceAndInOrderThroughRandomFailures(t *testing.T) {
	for seed := range uint64(5) {
		withRig(t, oneOwner+discord, func(t *testing.T, r *rig) {
			for i, chat := range []*service{r.telegram, r.discord} {
				faults := rand.New(rand.NewPCG(seed, uint64(i)))
				chat.limit = core.RateLimit{Every: time.Second, Burst: 3}
				chat.respondWith(func(context.Context, core.Envelope) error {
					time.Sleep(time.Duration(faults.IntN(2000)) * time.Millisecond)
					return []error{
						nil, nil, nil, errDown, &core.SendError{Err: errDown, RetryAfter: 7 * time.Second},
						&core.SendError{Err: errDown, Unreachable: core.Say("telegram.blocked")},
					}[faults.IntN(6)]
				})
			}
			r.start()
			random := rand.New(rand.NewPCG(seed, 9))
			var want []string
			for i := range 25 {
				want = append(want, fmt.Sprint(i, "a"), fmt.Sprint(i, "b"))
				r.post(agentMessage(fmt.Sprint(i, "a\n", i, "b")))
				time.Sleep(time.Duration(random.IntN(5000)) * time.Millisecond)
				if random.IntN(4) == 0 {
					r.restart()
				}
			}
			time.Sleep(3 * time.Hour)
			assert.Equal(t, want, r.telegram.texts())
			assert.Equal(t, want, r.discord.texts())
		})
	}
}

func TestAClockSetBackStallsNothing(t *testing.T) {
	withRig(t, oneOwner+discord, func(t *testing.T, r *rig) {
		wall := clock.New()
		r.Outbox = outbox.New(r.store, r.live, wall, r.troubles)
		r.telegram.limit = core.RateLimit{Every: time.Second, Burst: 1}
		r.discord.failWith("", errDown)
		r.start()
		r.post(agentMessage("one"), agentMessage("two"))
		r.discord.respondWith(nil)
		wall.Set(time.Now().Add(-time.Hour))
		time.Sleep(2 * time.Second)
		assert.Equal(t, []string{"one", "two"}, r.telegram.texts())
		assert.Equal(t, []string{"one", "two"}, r.discord.texts())
	})
}

func TestStoredWaitsDoNotGrowWhenTheClockIsSetBack(t *testing.T) {
	for _, failure := range []error{errDown, &core.SendError{Err: errDown, RetryAfter: 30 * time.Second}} {
		for _, by := range []time.Duration{5 * time.Second, 365 * 24 * time.Hour} {
			withRig(t, oneOwner, func(t *testing.T, r *rig) {
				r.telegram.failWith("", failure)
				r.start()
				r.post(agentMessage("one"))
				time.Sleep(100 * time.Second)
				r.stop()
				wall := clock.New()
				wall.Set(time.Now().Add(-by))
				r.Outbox = outbox.New(r.store, r.live, wall, r.troubles)
				r.telegram.respondWith(nil)
				r.start()
				time.Sleep(30 * time.Second)
				assert.Equal(t, []string{"one"}, r.telegram.texts())
			})
		}
	}
}

func TestAHoldEndsWhenTheClockIsSetBackToBeforeQuietHours(t *testing.T) {
	withRig(t, oneOwner+quietNow, func(t *testing.T, r *rig) {
		wall := clock.New()
		r.Outbox = outbox.New(r.store, r.live, wall, r.troubles)
		r.start()
		r.post(agentMessage("one"))
		require.Empty(t, r.telegram.texts())
		wall.Set(time.Now().Add(-5 * time.Hour))
		assert.Equal(t, []string{"one"}, r.telegram.texts())
	})
}
