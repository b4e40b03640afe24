package runner_test

import (
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func tellOrder(id core.TellID, text string) core.TellOrder {
	return core.TellOrder{ID: id, Text: text, By: core.Actor{Name: "owner", Via: "telegram"}}
}

func (h *harness) tell(text string) {
	h.runner.HandleOrder(core.Order{Run: theRun, Tell: new(tellOrder(1, text))})
}

func (h *harness) nextTell() core.TellUpdate {
	h.t.Helper()
	update := h.next()
	require.NotNil(h.t, update.Tell, "%+v", update)
	return *update.Tell
}

func (h *harness) spendOn(dollars core.Dollars) {
	h.observe(core.AgentEvent{Usage: &core.Usage{Dollars: &dollars, Tokens: core.Tokens{Input: 10, Output: 1}}})
}

// furtherWork gives what the fake agent was asked at its latest call.
func (h *harness) furtherWork() core.Work {
	synctest.Wait()
	return *h.agent.latestWork.Load()
}

func TestATellGoesToThePluginOnceAndIsHeardWhenThatSaysSo(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.agent.setup.TakesTells = core.InTurn
		h.begin()

		h.tell("Skip the docs, " + secret)
		h.tell("Skip the docs, " + secret)
		given := <-h.agent.work.Tells
		assert.Contains(t, given.Text, "Skip the docs")
		assert.NotContains(t, given.Text, secret)
		assert.Equal(t, core.TellUpdate{ID: 1, Timing: core.InTurn}, h.nextTell())
		h.observe(core.AgentEvent{Said: "Still on the docs."})
		h.observe(core.AgentEvent{Heard: 2})
		h.requireNoUpdates()

		h.observe(core.AgentEvent{Heard: 1})
		assert.Equal(t, core.TellUpdate{ID: 1, Heard: true}, h.nextTell())
		assert.Equal(t, "Done.", h.finish().Summary)
		assert.Regexp(t, `(?s)told +owner \(telegram\): Skip the docs.*heard +Skip the docs`, h.log())
		assert.NotContains(t, h.log(), secret)
	})
}

func TestATellThatWaitedIsInThePromptAndHeardWithTheFirstAnswer(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(func(a *core.Assignment) {
			a.Tells, a.Brief.Told = []core.TellOrder{tellOrder(2, "Skip the docs.")}, []string{"Keep the API."}
		})
		assert.Regexp(t, `(?s)Fix the oldest bug.*Keep the API.*Skip the docs`, h.agent.work.Prompt)
		h.permit(core.Action{Tool: core.ToolRead, Paths: []string{h.write("AGENTS.md", "Be kind.")}})
		h.requireNoUpdates()

		h.spendOn(1)
		assert.Equal(t, core.TellUpdate{ID: 2, Heard: true}, h.nextTell())
	})
}

func TestAnAgentThatTakesNoTellsGetsOneMoreTurn(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(func(a *core.Assignment) { a.MaxCost = 5 })
		assert.Nil(t, h.agent.work.Tells)
		h.observe(core.AgentEvent{Session: "talk"})
		h.spendOn(2)
		h.tell("Skip the docs.")
		assert.Equal(t, core.TellUpdate{ID: 1, Timing: core.BetweenTurns}, h.nextTell())

		h.agent.result <- core.WorkResult{Summary: "Fixed."}
		further := h.furtherWork()
		assert.Equal(t, "talk", further.Session)
		assert.EqualValues(t, 3, further.MaxCost)
		assert.Contains(t, further.Prompt, "Skip the docs.")
		assert.NotContains(t, further.Prompt, "Fix the oldest bug.")
		h.requireNoUpdates()

		h.spendOn(1)
		assert.True(t, h.nextTell().Heard)
		end := h.finish()
		assert.Equal(t, "Fixed.\n\nDone.", end.Summary)
		assert.EqualValues(t, 3, end.Cost.Dollars)
	})
}

func TestFinishedWorkStaysDoneWhenItCannotHaveOneMoreTurn(t *testing.T) {
	for _, session := range []string{"", "lost"} {
		withFakeAgent(t, func(t *testing.T, h *harness) {
			h.begin()
			h.observe(core.AgentEvent{Session: session})
			h.tell("Skip the docs.")
			assert.False(t, h.nextTell().Heard)
			h.agent.result <- core.WorkResult{Summary: "Fixed."}
			h.agent.result <- core.WorkResult{Failure: core.FailedSession}

			end := h.next().End
			require.NotNil(t, end)
			assert.Equal(t, core.RunDone, end.Status)
			assert.Equal(t, "Fixed.", end.Summary)
			assert.Equal(t, session != "", len(end.Troubles) == 1)
			assert.Contains(t, h.log(), "unheard Skip the docs.")
		})
	}
}

func TestOneMoreTurnKeepsALastMessageThatCameOnlyAsAnEvent(t *testing.T) {
	for name, turns := range map[string]struct {
		first, further core.WorkResult
		readsFirst     bool
		want           string
	}{
		"it says nothing": {want: "Fixed."},
		"it cannot start": {further: core.WorkResult{Failure: core.FailedSession}, readsFirst: true, want: "Fixed."},
		"it answers":      {core.WorkResult{Summary: "null"}, core.WorkResult{Summary: "Ok."}, false, "Fixed.\n\nOk."},
	} {
		t.Run(name, func(t *testing.T) {
			withFakeAgent(t, func(t *testing.T, h *harness) {
				h.begin()
				h.observe(core.AgentEvent{Session: "talk"})
				h.tell("Skip the docs.")
				h.nextTell()
				h.observe(core.AgentEvent{Said: "Fixed."})
				h.agent.result <- turns.first
				require.Equal(t, "talk", h.furtherWork().Session)
				if turns.readsFirst {
					h.permit(core.Action{Tool: core.ToolRead, Paths: []string{h.write("AGENTS.md", "Be kind.")}})
				}
				h.agent.result <- turns.further
				if turns.further.Failure == "" {
					assert.True(t, h.nextTell().Heard)
				}

				end := h.end()
				assert.Equal(t, core.RunDone, end.Status)
				assert.Equal(t, turns.want, end.Summary)
			})
		})
	}
}
