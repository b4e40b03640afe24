package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func (r *rig) damage(key string) {
	store := r.store.(*storage.Store)
	store.Observe(storage.Observer{Damaged: func([]core.DamagedRecord) {}})
	storagetest.Overwrite(r.t, store, key, "?")
}

func TestNoChildStartsUnderARunWhoseRecordIsDamaged(t *testing.T) {
	withEngine(t, byHand+"max_parallel: 2", func(t *testing.T, r *rig) {
		reader := r.begin("fixer").child(core.ChildCall{Allow: []string{}})
		reader.use(core.ToolCall{StartChild: &core.ChildCall{Prompt: "Edit.", Allow: []string{"Edit"}}})
		require.Empty(t, r.starts())

		r.damage("run/" + core.NumberKey(reader.stored().ID))
		r.wait(time.Minute)
		assert.Empty(t, r.starts())
		runs := r.runs("fixer")
		require.Equal(t, statuses(core.RunRunning, failed), r.statuses("fixer"))
		assert.Equal(t, core.Say("fail.start").Because(core.Say("store.parent_damaged")), runs[1].Reason)
	})
}

func TestAStopWhoseRecordIsDamagedIsStillCarriedOut(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		r.damage("leftover/" + core.NumberKey(run.stored().ID) + "stop")
		r.wait(time.Minute)
		assert.True(t, run.wasToldToStop())
	})
}

func TestAJobWhoseStateIsDamagedRepeatsNoSlotAndKeepsItsSchedule(t *testing.T) {
	const job = "jobs:\n  fixer: {schedule: daily 20:00, catch_up: true, dir: ., prompt: Fix.}"
	withEngine(t, noProse+job, func(t *testing.T, r *rig) {
		r.waitUntil("20:00")
		r.started("fixer").done("")
		r.wait(5 * time.Minute)

		r.damage("job/fixer")
		r.wait(time.Hour)
		assert.Empty(t, r.starts())
		r.waitUntil("20:00")
		r.started("fixer").done("")
		assert.Equal(t, statuses(core.RunDone, core.RunDone), r.statuses("fixer"))
	})
}
