package agents_test

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// tell sends a tell to the agent, and gives it time to reach its program, which cannot be observed from here.
func (r *rig) tell(id core.TellID, text string) {
	r.tells <- core.AgentTell{ID: id, Text: text}
	time.Sleep(300 * time.Millisecond)
}

// tellWhenAsked has the owner send a tell before they answer a request.
func (r *rig) tellWhenAsked(text string, answer func(context.Context, core.Action) core.Permission) {
	r.off, r.tells = true, make(chan core.AgentTell)
	r.work.Tells = r.tells
	r.owner = func(ctx context.Context, action core.Action) core.Permission {
		r.tell(1, text)
		return answer(ctx, action)
	}
}

func TestATellReachesTheModel(t *testing.T) {
	for name, agent := range map[string]struct {
		program setUp
		timing  core.TellTiming
		summary string
	}{
		"claude": {agenttest.Claude, core.InTurn, `^All done.\n\nNoted.$`},
		// A recent Codex gives up the model's call that is under way.
		"codex":  {agenttest.Codex, core.InTurn, `^(All done.\n\n)?Noted.$`},
		"gemini": {agenttest.Gemini, core.BetweenTurns, `^Turn over.\n\nAll done.\n\nNoted.$`},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, agent.program, agenttest.Files{"plan.txt": secret})
			require.Equal(t, agent.timing, r.inspect(core.ReadSettings).TakesTells)
			// The first comes before a command, and the second as the model gives its last message.
			const first = "FIRST WORD @plan.txt"
			r.tellWhenAsked(first, allowAll)
			r.model.Route("FIRST WORD", modeltest.Choose(func(modeltest.Request) modeltest.Reply {
				r.tell(2, "SECOND WORD")
				return modeltest.Say("All done.")
			}))
			r.model.Route("SECOND WORD", modeltest.Say("Noted."))

			o := r.run(modeltest.Bash("touch made"), modeltest.Say("Turn over."))

			assert.Empty(t, o.Failure)
			assert.Regexp(t, agent.summary, o.Summary)
			assert.Equal(t, []core.TellID{1, 2}, o.heard)
			assert.FileExists(t, r.path("made"))
			requests := r.model.Requests()
			assert.Equal(t, 1, strings.Count(requests[len(requests)-1].Everything, first))
			assert.False(t, r.model.Saw(secret))
			if name == "claude" {
				assert.EqualValues(t, 3*modeltest.OutputTokens, o.usage().Tokens.Output, "the usage of both turns")
			}
		})
	}
}

func TestATellIsNotHeardUnlessTheModelAnswers(t *testing.T) {
	for name, program := range map[string]setUp{"claude": agenttest.Claude, "codex": agenttest.Codex} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, program, nil)
			r.tellWhenAsked("THE WORD", allowAll)
			r.model.Route("THE WORD", modeltest.NoCredit())

			o := r.run(modeltest.Bash("touch made"))

			assert.Equal(t, core.FailedCredit, o.Failure)
			assert.True(t, r.model.Saw("THE WORD"))
			assert.Empty(t, o.heard)
		})
	}
}

func TestAStopDoesNotLetClaudeBeginATurnForATell(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	ctx, stop := context.WithCancel(t.Context())
	r.tellWhenAsked("THE WORD", func(ctx context.Context, _ core.Action) core.Permission {
		stop()
		<-ctx.Done()
		return core.Permission{}
	})

	o := r.runUntil(ctx, modeltest.Bash("touch made"))

	assert.NotEmpty(t, o.Failure)
	assert.False(t, r.model.Saw("THE WORD"))
	assert.Empty(t, o.heard)
}
