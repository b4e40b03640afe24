package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/interpret"
	"github.com/veglia-bot/veglia/core/txn"
)

const withWords = `
max_parallel: 1
budget: {per_day: 1}
jobs:
  fixer: {dir: ., prompt: Fix., max_cost: 1}
`

type interpretation struct {
	interpret.Meaning
	err error
}

// interpret begins to read a sentence. The result is in the channel once the reading has ended.
func (r *rig) interpret(t *testing.T, sentence string) <-chan interpretation {
	result := make(chan interpretation, 1)
	go func() {
		meaning, err := r.Interpret(t.Context(), sentence)
		result <- interpretation{meaning, err}
	}()
	r.wait(time.Second)
	return result
}

func TestWordsAreReadBesideWorkThatHasEveryPlaceAndAllTheMoney(t *testing.T) {
	withEngine(t, withWords, func(t *testing.T, r *rig) {
		fixer := r.begin("fixer")
		result := r.interpret(t, "what did it cost?")
		model := r.started("")
		assert.True(t, model.Bare)
		assert.Equal(t, "haiku", model.Model)
		assert.InDelta(t, 0.10, float64(model.MaxCost), 1e-9)
		model.end(core.Ending{Status: done, Summary: "/cost", Cost: core.Cost{Dollars: 0.25}})
		assert.Equal(t, interpretation{Meaning: interpret.Meaning{Command: "/cost", Reads: true}}, <-result)

		// The budget is spent only if the model's cost counts.
		fixer.end(core.Ending{Status: done, Cost: core.Cost{Dollars: 0.75}})
		assert.ErrorContains(t, (<-r.interpret(t, "and now?")).err, "skip.budget")
		assert.Empty(t, r.starts())
	})
}

func TestAModelThatIsSlowIsStoppedAndOnlyAFewAreWaitedFor(t *testing.T) {
	withEngine(t, withWords, func(t *testing.T, r *rig) {
		results := []<-chan interpretation{r.interpret(t, "one"), r.interpret(t, "two"), r.interpret(t, "three")}
		require.ErrorIs(t, (<-r.interpret(t, "four")).err, core.Say("words.busy"))
		models := r.starts()
		require.Len(t, models, 3)

		r.wait(25 * time.Second)
		assert.Empty(t, results[0])
		r.wait(5 * time.Second)
		for i, result := range results {
			assert.ErrorContains(t, (<-result).err, "words.late")
			assert.True(t, models[i].wasToldToStop())
		}
	})
}

func TestTheAnswerOfAModelThatFailedIsNotUsed(t *testing.T) {
	withEngine(t, withWords, func(t *testing.T, r *rig) {
		result := r.interpret(t, "what is up?")
		r.started("").end(core.Ending{Status: failed, Failure: core.FailedProvider, Summary: "/today"})
		got := <-result
		require.ErrorIs(t, got.err, core.Say("words.no_answer"))
		assert.Zero(t, got.Meaning)
		r.wait(time.Hour)
		assert.Empty(t, r.starts(), "it is not tried again")
		assert.Empty(t, r.posted(core.ResultNotice))
	})
}

func TestARunWithNoJobThatCouldNotStartInTimeSaysHowLongItHad(t *testing.T) {
	withEngine(t, withWords, func(t *testing.T, r *rig) {
		var queued core.Run
		require.NoError(t, r.Transact(func(tx *txn.Tx) error {
			began := tx.Now.Add(-time.Hour)
			queued = tx.AddRun(core.Run{
				Cause: core.ByWords, Status: core.RunQueued, Created: began, NotAfter: began.Add(30 * time.Second),
			})
			return nil
		}))
		r.wait(time.Second)
		run, err := r.FindRun(queued.ID)
		require.NoError(t, err)
		assert.Equal(t, core.Say("skip.window").WithDuration("Window", 30*time.Second), run.Reason)
		assert.Empty(t, r.starts())
	})
}
