package agents_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func TestClaudeKnowsALimitOnOneModel(t *testing.T) {
	r := newRig(t, agenttest.ClaudeSubscriber, nil)
	resetsAt := time.Now().Add(5 * 24 * time.Hour).Truncate(time.Second)

	o := r.run(modeltest.ModelLimit("seven_day_opus", resetsAt))

	assert.Equal(t, core.FailedUsageLimit, o.Failure)
	assert.True(t, o.LimitsModel)
	assert.WithinDuration(t, resetsAt, o.ResetsAt, 0)
}

func TestClaudeResumesAfterTheProvidersFaults(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	r.owner = allowAll
	r.model.Route("SECOND TRY", modeltest.Bash("echo second >>log"), modeltest.Drop())
	r.model.Route("THIRD TRY", modeltest.Say("Done."))

	overloaded := r.run(modeltest.Bash("echo first >>log"), modeltest.Fail(529))
	r.work.Session, r.work.Prompt = overloaded.session, "SECOND TRY"
	dropped := r.run()
	r.work.Prompt = "THIRD TRY"
	last := r.run()

	assert.Equal(t, core.FailedProvider, overloaded.Failure)
	assert.Equal(t, core.FailedProvider, dropped.Failure)
	assert.Equal(t, core.WorkResult{Summary: "Done."}, last.WorkResult)
	assert.Equal(t, "first\nsecond\n", r.text("log"))
	requests := r.model.Requests()
	for _, command := range []string{"echo first", "echo second"} {
		assert.Contains(t, requests[len(requests)-1].Everything, command, "the model knows what it has done")
	}
}

func TestClaudeKnowsAConversationThatCannotGoOn(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)

	first := r.run(modeltest.Bash("ls"),
		modeltest.Reject(http.StatusBadRequest, "messages.1.content.0: `thinking` blocks cannot be modified"))
	assert.Equal(t, core.FailedConversation, first.Failure)

	r.work.Session = first.session
	assert.Equal(t, core.FailedConversation, r.run(repeated(modeltest.TooLong())...).Failure)

	transcripts, err := filepath.Glob(r.inHome(".claude/projects/*/" + first.session + ".jsonl"))
	require.NoError(t, err)
	require.Len(t, transcripts, 1)
	require.NoError(t, os.WriteFile(transcripts[0], make([]byte, 100), 0o600))
	assert.Equal(t, core.FailedConversation, r.run().Failure)
}

// repeated gives the same reply wherever a short conversation stands.
func repeated(reply modeltest.Reply) []modeltest.Reply {
	return slices.Repeat([]modeltest.Reply{reply}, 8)
}

func withExpiredLogin(refreshStatus int) setUp {
	return func(t testing.TB, model *modeltest.Model) *agenttest.Program {
		return agenttest.ClaudeWithExpiredLogin(t, model, refreshStatus)
	}
}

func TestClaudeTellsALostLoginFromAFailedRefresh(t *testing.T) {
	for name, c := range map[string]struct {
		refreshStatus int
		want          core.FailureKind
	}{
		"unavailable": {http.StatusServiceUnavailable, core.FailedProvider},
		"revoked":     {http.StatusBadRequest, core.FailedLogin},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, withExpiredLogin(c.refreshStatus), nil)

			o := r.run(modeltest.Fail(http.StatusUnauthorized))
			setup := r.inspect(core.TryProgram)

			assert.Equal(t, c.want, o.Failure)
			assert.Contains(t, setup.Problem, "claude auth login")
			assert.Equal(t, c.want == core.FailedProvider, setup.ProblemMayPass)
		})
	}
}

func TestClaudeIsTriedWithAnExpiredToken(t *testing.T) {
	r := newRig(t, withExpiredLogin(http.StatusOK), nil)
	assert.Empty(t, r.inspect(core.TryProgram).Problem, "the token is refreshed")

	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{".claude/.credentials.json": `{"claudeAiOauth":
		{"accessToken": "dummy", "expiresAt": 1000, "scopes": ["user:inference"], "subscriptionType": "max"}}`})
	setup := r.inspect(core.TryProgram)

	assert.Contains(t, setup.Problem, "cannot be refreshed")
	assert.False(t, setup.ProblemMayPass)
	assert.Empty(t, r.model.Requests())
	assert.NoDirExists(t, r.inHome(".claude/projects"))
}
