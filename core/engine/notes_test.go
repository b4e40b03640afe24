package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestDecisionsPastTheLimitAreKeptAsThingsToCheck(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		notes := core.NoteParts{InBrief: "Many questions.", ToCheck: []string{"The form."}}
		for i := range 21 {
			notes.ToDecide = append(notes.ToDecide, fmt.Sprintf("Question %d?", i+1))
		}
		r.begin("fixer").end(core.Ending{Status: done, Notes: &notes})

		tasks, err := r.Tasks()
		require.NoError(t, err)
		assert.Len(t, tasks, 20)
		previous := r.begin("fixer").Brief.Previous
		require.NotNil(t, previous)
		assert.Equal(t, "Many questions.", previous.InBrief)
		assert.Equal(t, []string{"Question 21?", "The form."}, previous.ToCheck)
	})
}

func TestTheNotesOfAResumedRunAddToThoseFromBefore(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		r.begin("fixer").use(core.ToolCall{Notes: &core.NoteParts{InBrief: "Half.", ToCheck: []string{"The form."}}})
		r.restartAfter(0)
		resumed := r.started("fixer")
		resumed.use(core.ToolCall{Notes: &core.NoteParts{InBrief: "The rest."}})
		resumed.done("Done.")

		want := core.NoteParts{InBrief: "The rest.\n\nHalf.", ToCheck: []string{"The form."}}
		assert.Equal(t, want, r.begin("fixer").Brief.Previous.NoteParts)
	})
}

func TestTheNotesOfAJobThatWasRemovedMeanwhileAreKept(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		r.reload("jobs: {other: {dir: ., prompt: Other.}}")
		run.end(core.Ending{Status: done, Notes: oneDecision.Notes})

		tasks, err := r.Tasks()
		require.NoError(t, err)
		assert.Len(t, tasks, 1)
	})
}

func TestARunThatIsResumedAfterACrashReadsTheNotesFileOfTheRunBefore(t *testing.T) {
	withEngine(t, "jobs: {fixer: {dir: ., prompt: Fix., notes_dir: notes}}", func(t *testing.T, r *rig) {
		first := r.begin("fixer")
		assert.Zero(t, first.NotesUnreadSince)
		r.restartAfter(0)
		assert.WithinDuration(t, first.stored().Started, r.started("fixer").NotesUnreadSince, 0)
	})
}
