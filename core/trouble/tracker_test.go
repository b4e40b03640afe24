package trouble_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
)

const all = 10_000

func withTracker(t *testing.T, test func(*testing.T, *trouble.Tracker, *clock.Clock)) {
	synctest.Test(t, func(t *testing.T) {
		wall := clock.New()
		test(t, trouble.New(wall, strings.NewReplacer("hunter2", "***").Replace), wall)
	})
}

func failure(cause string) core.Phrase { return core.Say("trouble.cleanup").With("Error", cause) }

func diskFull(free int) trouble.Condition {
	text := core.Say("daemon.disk_full").With("Dir", "data").Counting(free)
	return trouble.Condition{Name: "disk", Trouble: text, Blocks: true, Alert: true}
}

func kinds(events []core.Event) (kinds []core.EventKind) {
	for _, event := range events {
		kinds = append(kinds, event.Kind)
	}
	return kinds
}

func TestAConditionIsToldOnceForEachCauseAndJournaledAtBothEnds(t *testing.T) {
	withTracker(t, func(t *testing.T, tracker *trouble.Tracker, _ *clock.Clock) {
		tracker.Set(diskFull(9))
		tracker.Set(diskFull(3))
		pending := tracker.Take(all)
		assert.Len(t, pending.Alerts, 1)
		assert.Equal(t, []core.EventKind{core.Trouble}, kinds(pending.Events))
		reason, blocked := tracker.Blocking()
		require.True(t, blocked)
		assert.Equal(t, 3, *reason.Count)

		tracker.Set(trouble.Condition{Name: "disk", Trouble: failure("other"), Alert: true})
		assert.Len(t, tracker.Take(all).Alerts, 1)

		tracker.Clear("disk")
		assert.Empty(t, tracker.Conditions())
		assert.Equal(t, []core.EventKind{core.TroubleEnded}, kinds(tracker.Take(all).Events))
	})
}

func TestAConditionThatEndsWithinItsGraceOfAwakeTimeLeavesNoEvent(t *testing.T) {
	withTracker(t, func(t *testing.T, tracker *trouble.Tracker, wall *clock.Clock) {
		hitch := trouble.Condition{Name: "chat", Trouble: core.Say("trouble.heartbeat"), Grace: time.Minute}
		tracker.Check(hitch, errors.New("no route"))
		assert.Len(t, tracker.Conditions(), 1)
		wall.Set(wall.Now().Add(8 * time.Hour))
		tracker.Check(hitch, nil)
		assert.Empty(t, tracker.Take(all).Events)

		tracker.Check(hitch, errors.New("no route"))
		time.Sleep(time.Minute)
		assert.Equal(t, []core.EventKind{core.Trouble}, kinds(tracker.Take(all).Events))
	})
}

func TestATroubleInALoopFloodsNeitherTheJournalNorTheChat(t *testing.T) {
	withTracker(t, func(t *testing.T, tracker *trouble.Tracker, _ *clock.Clock) {
		for range 600 {
			tracker.Announce(failure("same"))
			time.Sleep(time.Second)
		}
		pending := tracker.Take(all)
		assert.Len(t, pending.Events, 10)
		assert.Len(t, pending.Alerts, 1)
	})
}

func TestTooManyTroublesAreSaidToBeTooMany(t *testing.T) {
	for name, pause := range map[string]time.Duration{"at once": 0, "while none is stored": time.Second} {
		t.Run(name, func(t *testing.T) {
			withTracker(t, func(t *testing.T, tracker *trouble.Tracker, _ *clock.Clock) {
				for i := range 1100 {
					tracker.Record(failure(strconv.Itoa(i)))
					time.Sleep(pause)
				}
				events := tracker.Take(all).Events
				assert.Less(t, len(events), 1100)
				assert.Equal(t, "trouble.too_many", events[len(events)-1].Text.ID)
			})
		})
	}
}

func TestEventsThatArePutBackComeFirst(t *testing.T) {
	withTracker(t, func(t *testing.T, tracker *trouble.Tracker, _ *clock.Clock) {
		tracker.Record(failure("first"))
		tracker.Record(failure("second"))
		tracker.PutBack(tracker.Take(1).Events)
		events := tracker.Take(all).Events
		require.Len(t, events, 2)
		assert.Equal(t, failure("first"), events[0].Text)
		assert.Equal(t, failure("second"), events[1].Text)
	})
}

func TestATroubleHoldsNoSecretAndIsOfBoundedSize(t *testing.T) {
	withTracker(t, func(t *testing.T, tracker *trouble.Tracker, _ *clock.Clock) {
		tracker.Record(core.Say("trouble.engine").Because(failure("token hunter2 " + strings.Repeat("x", 1<<20))))
		text := tracker.Take(all).Events[0].Text.Error()
		assert.Contains(t, text, "token ***")
		assert.Less(t, len(text), 3000)
	})
}
