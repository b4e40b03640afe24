package agenttest

import (
	"maps"
	"testing"

	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// Claude is Claude Code with an API key.
func Claude(t testing.TB, model *modeltest.Model) *Program {
	t.Helper()
	p := newProgram(t, "claude", "@anthropic-ai/claude-code-*-*/claude")
	maps.Copy(p.Env, map[string]string{
		"ANTHROPIC_BASE_URL":                       model.URL,
		"ANTHROPIC_API_KEY":                        "dummy",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		"CLAUDE_CODE_MAX_RETRIES":                  "0",
		"DISABLE_AUTOUPDATER":                      "1",
		"DISABLE_TELEMETRY":                        "1",
	})
	return p
}

// ClaudeSubscriber is Claude Code with a subscription's login, which usage limits apply to.
func ClaudeSubscriber(t testing.TB, model *modeltest.Model) *Program {
	t.Helper()
	p := Claude(t, model)
	delete(p.Env, "ANTHROPIC_API_KEY")
	p.Env["CLAUDE_CODE_OAUTH_TOKEN"] = "dummy"
	return p
}
