package nats

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func newTracker() *trouble.Tracker { return trouble.New(clock.New(), strings.Clone) }

func (r *rig) journalHasTrouble(text string) bool {
	events := storagetest.Read(r.T, r.store, func(tx *core.Tx) []core.Event {
		return slices.Collect(tx.Journal().All())
	})
	return slices.ContainsFunc(events, func(event core.Event) bool {
		return event.Kind == core.Trouble && strings.Contains(event.Text.Error(), text)
	})
}

func TestWhatGoesWrongOnAWorkerReachesTheDaemon(t *testing.T) {
	r := newRig(t)
	w := r.worker("office", storagetest.Open(t))
	full := trouble.Condition{Name: "updates", Trouble: core.Say("nats.update_not_stored"), Blocks: true}
	w.Troubles.Check(full, errors.New("no room"))
	w.Troubles.Record(logNotCopied(7, errors.New("unreadable")))
	w.heartbeatNow.Wake()

	r.eventually(func() bool { return r.journalHasTrouble("unreadable") })
	conditions := r.troubles.Conditions()
	require.Len(t, conditions, 1)
	assert.Equal(t, onWorker("office", full.Trouble.With("Error", "no room")), conditions[0].Trouble)
	assert.False(t, r.engine.IsBlocked(), "a worker cannot keep the daemon's runs from starting")

	w.Troubles.Check(full, nil)
	w.heartbeatNow.Wake()
	r.eventually(func() bool { return len(r.troubles.Conditions()) == 0 })
}
