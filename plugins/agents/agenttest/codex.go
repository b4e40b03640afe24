package agenttest

import (
	"fmt"
	"testing"

	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// Codex is Codex with the scripted model as its provider.
func Codex(t testing.TB, model *modeltest.Model) *Program {
	t.Helper()
	p := newProgram(t, "codex", "@openai/codex-*-*/vendor/*/bin/codex")
	p.Env["SCRIPTED_KEY"] = "dummy"
	WriteFiles(t, p.Home, Files{".codex/config.toml": fmt.Sprintf(`model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[features]
plugins = false
apps = false

[model_providers.scripted]
name = "scripted"
base_url = "%s/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`, model.URL)})
	return p
}
