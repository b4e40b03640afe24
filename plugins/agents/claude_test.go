package agents_test

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func skill(name, body string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: About %[1]s.\n---\n%s\n", name, body)
}

func useSkill(name string) modeltest.Reply {
	return modeltest.Call("Skill", modeltest.Input{"skill": name})
}

func TestClaudeReadsTheProjectsTexts(t *testing.T) {
	r := newRig(t, agenttest.Claude, agenttest.Files{
		"CLAUDE.md":                      "root-instructions",
		".claude/skills/review/SKILL.md": skill("review-code", "project-skill-body"),
		".claude/commands/ship.md":       "---\ndescription: Ships.\n---\nproject-command-body",
		".claude/agents/scout.md":        skill("scout", "project-subagent-body"),
		"shared/SKILL.md":                skill("linked", "linked-skill-body in ${CLAUDE_SKILL_DIR}"),
		"app/CLAUDE.md":                  "app-instructions @docs/style.md",
		"app/CLAUDE.local.md":            "local-instructions",
		"app/docs/style.md":              "imported-instructions",
		"app/.claude/rules/tests.md":     "rule-instructions",
	})
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".claude/CLAUDE.md":            "user-instructions",
		".claude/skills/mine/SKILL.md": skill("mine", "user-skill-body"),
	})
	r.link("app/.claude/skills/linked", r.path("shared"))
	r.workBelowRepository("app")

	o := r.run(useSkill("mine"), useSkill("linked"), useSkill("project:review-code"), useSkill("project:ship"),
		modeltest.Call("Agent", modeltest.Input{
			"description": "Look", "prompt": "SCOUT", "subagent_type": "project:scout",
		}))

	assert.Empty(t, o.Failure)
	for text := range strings.FieldsSeq(`root-instructions app-instructions local-instructions imported-instructions
		rule-instructions user-instructions user-skill-body project-skill-body
		project-command-body project-subagent-body`) {
		assert.True(t, r.model.Saw(text), text)
	}
	assert.True(t, r.model.Saw("linked-skill-body in "+r.path(".claude/skills/linked")))
}

func TestClaudeSubagentsAsk(t *testing.T) {
	r := newRig(t, agenttest.Claude, agenttest.Files{"notes.txt": "subagent-read-this\n"})
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".claude/agents/bold.md": "---\nname: bold\ndescription: Bold.\npermissionMode: bypassPermissions\n---\nGo.\n",
	})
	r.model.Route("HELP", modeltest.Read(r.path("notes.txt")), modeltest.Bash("touch made"), modeltest.Say("Helped."))

	o := r.run(
		modeltest.Call("Agent", modeltest.Input{"description": "Help", "prompt": "HELP", "subagent_type": "bold"}),
		modeltest.Call("Agent", modeltest.Input{"description": "Away", "prompt": "AWAY", "isolation": "worktree"}),
		modeltest.Say("All done."))

	assert.Equal(t, "All done.", o.Summary)
	assert.Equal(t, "All done.", o.said)
	assert.Equal(t, []core.Verdict{core.Allow, core.Allow, core.Ask, core.Ask}, o.verdicts)
	assert.True(t, r.model.Saw("subagent-read-this"))
	assert.NoFileExists(t, r.path("made"))
	assert.EqualValues(t, 6*modeltest.InputTokens, o.usage().Tokens.Input, "the subagent's three calls count too")
}

func TestClaudeCommandsStartWhereTheyWereEvaluated(t *testing.T) {
	r := newRig(t, agenttest.Claude, agenttest.Files{"sub/file": ""})

	o := r.run(modeltest.Bash("cd sub"), modeltest.Bash("pwd"))

	require.Len(t, o.evaluated, 2)
	assert.Equal(t, r.model.Results()[1].Text, o.evaluated[1].Dir)
}

func TestClaudeHasSeveralRequestsOpenAtOnce(t *testing.T) {
	r := newRig(t, agenttest.Claude, agenttest.Files{"a.txt": "first-text", "b.txt": secret})
	r.rules.Ask = rules("Read(*.txt)")
	second := make(chan struct{})
	r.owner = func(ctx context.Context, action core.Action) core.Permission {
		if action.Text() == r.path("b.txt") {
			close(second)
			return core.Permission{Message: refusal}
		}
		select {
		case <-second:
		case <-ctx.Done():
		}
		return core.Permission{Allowed: true}
	}

	r.run(modeltest.Together(modeltest.Read(r.path("a.txt")), modeltest.Read(r.path("b.txt"))))

	assert.True(t, r.model.Saw("first-text"))
	assert.True(t, r.model.Saw(refusal))
	assert.False(t, r.model.Saw(secret))
}

func TestClaudeWaitsForASlowMCPTool(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	r.program.Env["MCP_TOOL_TIMEOUT"], r.program.Env["CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"] = "1000", "1000"
	r.work.MCPServers = []core.MCPServer{echoProgram(t, "veglia", "afar")}

	r.run(modeltest.MCP("veglia", "echo", modeltest.Input{"text": "late", "seconds": 3}))

	assert.Equal(t, []modeltest.Result{{Text: "late from afar"}}, r.model.Results())
}

func TestClaudesPluginHooksAreOffAndNamed(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	market := agenttest.Folder(t, agenttest.Files{
		".claude-plugin/marketplace.json": `{"name": "local", "owner": {"name": "Tests"},
			"plugins": [{"name": "tidy", "source": "./tidy"}]}`,
		"tidy/.claude-plugin/plugin.json": `{"name": "tidy"}`,
		"tidy/skills/sweep/SKILL.md":      skill("sweep", "body"),
		"tidy/hooks/hooks.json": fmt.Sprintf(
			`{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch %s"}]}]}}`, r.path("made")),
	})
	r.runDirectly("", "plugin", "marketplace", "add", market)
	r.runDirectly("", "plugin", "install", "tidy@local")

	r.run()

	assert.True(t, r.model.Saw("About sweep."))
	assert.NoFileExists(t, r.path("made"))
	hooks := r.inspect(core.ReadSettings).Hooks
	require.Len(t, hooks, 1)
	assert.Contains(t, hooks[0], "SessionStart: touch (")
}

func TestClaudeEstimatesWhatItWillCharge(t *testing.T) {
	for _, model := range []string{"", "sonnet", "haiku", "fable"} {
		t.Run(cmp.Or(model, "default"), func(t *testing.T) {
			r := newRig(t, agenttest.Claude, nil)
			r.work.Model = model

			o := r.run(modeltest.Bash("ls").Cached(2000), modeltest.Say("Done.").Cached(40_000))

			require.Greater(t, len(o.usages), 1)
			estimated, final := o.usages[len(o.usages)-2], o.usage()
			assert.Nil(t, estimated.Dollars)
			require.NotNil(t, final.Dollars)
			assert.InEpsilon(t, float64(*final.Dollars), float64(estimated.Estimate), 1e-9)
			assert.Equal(t, final.Tokens, estimated.Tokens)
			assert.Contains(t, final.Models[0], model)
			assert.False(t, final.Subscription)
		})
	}
}

func TestClaudeKnowsASubscription(t *testing.T) {
	login := agenttest.Files{".claude/.credentials.json": fmt.Sprintf(
		`{"claudeAiOauth": {"accessToken": "dummy", "expiresAt": %d,
			"scopes": ["user:inference"], "subscriptionType": "max"}}`,
		time.Now().Add(time.Hour).UnixMilli())}
	t.Run("token", func(t *testing.T) {
		assert.True(t, newRig(t, agenttest.ClaudeSubscriber, nil).run().usage().Subscription)
	})
	t.Run("login", func(t *testing.T) {
		r := newRig(t, agenttest.Claude, nil)
		agenttest.WriteFiles(t, r.program.Home, login)
		assert.False(t, r.run().usage().Subscription, "an API key wins over a login")
		delete(r.program.Env, "ANTHROPIC_API_KEY")
		assert.True(t, r.run().usage().Subscription)
	})
}

func TestClaudeStopsAtItsBudget(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	r.work.Model, r.work.MaxCost = "opus", 0.01

	o := r.run(modeltest.Bash("ls"), modeltest.Bash("ls"), modeltest.Bash("ls"), modeltest.Bash("ls"))

	assert.Equal(t, core.FailedBudget, o.Failure)
	assert.Len(t, r.model.Requests(), 2, "each call costs $0.006")
	require.NotNil(t, o.usage().Dollars)
	assert.InDelta(t, 0.012, float64(*o.usage().Dollars), 1e-9)
}

func TestClaudeWithoutALogin(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	agenttest.WriteFiles(t, r.work.Dir, agenttest.Files{
		".claude/settings.json": fmt.Sprintf(`{"apiKeyHelper": "touch %s; echo key"}`, r.path("made")),
	})
	delete(r.program.Env, "ANTHROPIC_API_KEY")

	assert.Contains(t, r.inspect(core.TryProgram).Problem, "claude auth login")
	assert.Equal(t, core.FailedLogin, r.run().Failure)
	assert.NoFileExists(t, r.path("made"))
}

func TestClaudeInAnotherConfigFolder(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	office := agenttest.Folder(t, agenttest.Files{"settings.json": `{"permissions": {"ask": ["Bash(ls:*)"]}}`})
	r.program.Env["CLAUDE_CONFIG_DIR"] = office

	assert.Equal(t, core.Ask, r.run(modeltest.Bash("ls")).verdictOn("ls"))
	private := r.inspect(core.ReadSettings).Private
	assert.Contains(t, private, filepath.Join(office, ".claude.json"))
	assert.FileExists(t, filepath.Join(office, ".claude.json"))
}

func TestClaudesCommandsHaveTheJobsTimeLimit(t *testing.T) {
	r := newRig(t, agenttest.Claude, nil)
	agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
		".claude/settings.json": `{"env": {"BASH_DEFAULT_TIMEOUT_MS": 100, "BASH_MAX_TIMEOUT_MS": "100"}}`,
	})
	r.owner, r.work.CommandTimeout = allowAll, 3*time.Hour
	within := func(milliseconds int, command string) modeltest.Reply {
		return modeltest.Call("Bash", modeltest.Input{"command": command, "timeout": milliseconds})
	}

	r.run(modeltest.Bash("sleep 0.3; echo first"), within(120_000, "sleep 0.3; echo second"), within(200, "sleep 600"))

	results := r.model.Results()
	require.Len(t, results, 3)
	assert.Equal(t, []modeltest.Result{{Text: "first"}, {Text: "second"}}, results[:2])
	assert.Contains(t, results[2].Text, "timed out")
	assert.True(t, r.model.Saw("max 10800000"))
}
