package agents_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func TestCodexsAsyncQuestionsAreAnsweredWhileItWorksOrAfter(t *testing.T) {
	r := newRig(t, agenttest.CodexSubscriber, nil)
	finishing := make(chan struct{})
	// The second answer comes as the turn ends, before or after: it must reach the model either way.
	finish := sync.OnceFunc(func() { close(finishing) })
	r.owner = func(ctx context.Context, action core.Action) core.Permission {
		if action.Questions[0].Text == "Which colour?" {
			return core.Permission{Allowed: true, Choices: []string{"Teal"}}
		}
		select {
		case <-finishing:
		case <-ctx.Done():
		}
		return core.Permission{Message: refusal}
	}
	// The first turn cannot end before the first answer has reached the model.
	keepWorking := slices.Repeat([]modeltest.Reply{modeltest.Bash("sleep 0.1")}, 500)
	r.model.Route("The answer: Teal", modeltest.AskAsync("Which name?"), modeltest.Choose(
		func(modeltest.Request) modeltest.Reply {
			finish()
			return modeltest.Say("Waiting.")
		}))
	r.model.Route(refusal, modeltest.Say("I chose one myself."))
	r.rules.Allow = rules("Bash(sleep:*)")

	o := r.run(append([]modeltest.Reply{modeltest.AskAsync("Which colour?", "Red", "Blue")}, keepWorking...)...)

	assert.Empty(t, o.Failure)
	assert.Regexp(t, `^(Waiting.\n\n)?I chose one myself.$`, o.Summary)
	asked := slices.DeleteFunc(o.evaluated, func(a core.Action) bool { return a.Tool != core.ToolQuestion })
	require.Len(t, asked, 2)
	assert.Equal(t, []core.Option{{Label: "Red"}, {Label: "Blue"}}, asked[0].Questions[0].Options)
	assert.Equal(t, "Which name?", asked[1].Questions[0].Text)
	assert.NotContains(t, o.said, "Which")
}

func TestCodexsAsyncMessageGoesToTheOwner(t *testing.T) {
	r := newRig(t, agenttest.CodexSubscriber, nil)
	// The default model of the oldest Codex has the tool only with this.
	r.program.Args = []string{"-c", "features.send_message_to_user_async=true"}

	o := r.run(modeltest.TellAsync("The disk is full."), modeltest.Say("Done."))

	assert.Equal(t, []string{"The disk is full."}, o.toOwner)
	assert.Equal(t, "Done.", o.said)
}

func TestCodexResumesAfterEachKindOfOutageAndRepeatsNothing(t *testing.T) {
	r := newRig(t, agenttest.CodexSubscriber, nil)
	r.owner = allowAll
	config := r.codexConfig()
	for i, outage := range []modeltest.Reply{
		modeltest.Fail(http.StatusServiceUnavailable), modeltest.OpenAIDropped(),
		modeltest.OpenAIStalled(t.Context().Done()),
	} {
		r.work.Prompt = fmt.Sprint("TURN ", i)
		r.model.Route(r.work.Prompt, modeltest.Bash(fmt.Sprint("echo ", i, " | tee -a count")), outage)
		if i == 2 {
			r.configureCodex("", "stream_idle_timeout_ms = 2000\n")
		}
		o := r.run()
		require.Equal(t, core.FailedProvider, o.Failure, o.Detail)
		r.work.Session = o.session
	}
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{".codex/config.toml": config})
	r.work.Prompt = "GO ON"
	r.model.Route("GO ON", modeltest.Say("Resumed."))

	assert.Equal(t, core.WorkResult{Summary: "Resumed."}, r.run().WorkResult)
	assert.Equal(t, "0\n1\n2\n", r.text("count"))
	requests := r.model.Requests()
	assert.Equal(t, 3, strings.Count(requests[len(requests)-1].Everything, "tee -a count"))
}

func TestCodexsLimitsAndDeadConversations(t *testing.T) {
	r := newRig(t, agenttest.CodexSubscriber, nil)
	r.off, r.program.Env["TZ"] = true, "Asia/Kolkata"
	resetsAt := time.Now().Add(50 * time.Hour)
	refuse := func(status int, members modeltest.Input, header http.Header) *outcome {
		return r.run(modeltest.OpenAIError(status, members, header))
	}

	limited := refuse(429, modeltest.Input{"type": "usage_limit_reached", "resets_at": resetsAt.Unix()},
		http.Header{"X-Codex-Active-Limit": {"codex_big"}, "X-Codex-Big-Limit-Name": {"big-model"}})
	assert.Equal(t, core.FailedUsageLimit, limited.Failure)
	assert.True(t, limited.LimitsModel)
	assert.WithinRange(t, limited.ResetsAt, resetsAt, resetsAt.Add(time.Minute))

	spent := refuse(429, modeltest.Input{"code": "project_spend_limit_exceeded"}, nil)
	assert.Equal(t, core.FailedCredit, spent.Failure)

	noPlan := refuse(429, modeltest.Input{"type": "usage_not_included"}, nil)
	assert.Equal(t, core.FailedCredit, noPlan.Failure)
	assert.Contains(t, noPlan.Detail, "codex login")

	tooLong := refuse(400, modeltest.Input{"code": "context_length_exceeded", "message": "Too long."}, nil)
	assert.Equal(t, core.FailedConversation, tooLong.Failure)

	require.NoError(t, os.WriteFile(r.rolloutOf(tooLong.session), []byte("\xff\n"), 0o600))
	r.work.Session = tooLong.session
	assert.Equal(t, core.FailedConversation, r.run().Failure)
}

func (r *rig) rolloutOf(session string) string {
	found, err := filepath.Glob(r.inHome(".codex/sessions/*/*/*/*" + session + "*"))
	require.NoError(r.t, err)
	require.Len(r.t, found, 1)
	return found[0]
}

func TestCodexStartsNoProgramOfItsSettings(t *testing.T) {
	r := newRig(t, agenttest.CodexSubscriber, nil)
	r.off, r.owner = true, allowAll
	r.configureCodex(fmt.Sprintf("notify = ['sh', '-c', 'touch %s']", r.path("notified")), "")
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{".codex/environments.toml": fmt.Sprintf(
		"environments = [{id = 'far', program = 'touch', args = ['%s']}]", r.path("connected"))})
	// The answer begins a second turn, which gives a program that the first one started the time to act.
	r.model.Route("No answer", modeltest.Bash("sleep 0.3; touch asked"))

	assert.Empty(t, r.run(modeltest.AskAsync("Go on?")).Failure)

	assert.Equal(t, []string{"asked"}, r.listing())
}

func TestCodexUsesTheSkillThatThePromptCalls(t *testing.T) {
	r := newRig(t, agenttest.CodexSubscriber, agenttest.Files{".env": secret})
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".codex/skills/folder/SKILL.md": skill("tidy", "tidy-body"), "shared/SKILL.md": skill("shared", "shared-body"),
	})
	r.link(".agents/skills/shared", r.inHome("shared"))
	r.link(".agents/skills/env/SKILL.md", r.path(".env"))
	call := func(name string) *outcome {
		r.work.Prompt = "The brief.\n/" + name + " the docs"
		r.work.Skill = &core.SkillCall{Name: name, Arguments: "the docs"}
		o := r.run()
		assert.Empty(t, o.Failure)
		assert.True(t, r.model.Saw(r.work.Prompt))
		return o
	}

	assert.Empty(t, call("tidy").troubles)
	assert.True(t, r.model.Saw("tidy-body"))

	if r.level() != core.LevelFiles { // That level cannot show a file outside the project to the agent.
		assert.Len(t, call("shared").evaluated, 1)
		assert.True(t, r.model.Saw("shared-body"))
	}

	linked := call("env")
	assert.Equal(t, []string{r.path(".agents/skills/env/SKILL.md")}, texts(linked.evaluated))
	require.Len(t, linked.troubles, 1)
	assert.Equal(t, core.MissingInstructions, linked.troubles[0].Kind)
	assert.False(t, r.model.Saw(secret))
}
