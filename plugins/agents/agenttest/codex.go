package agenttest

import (
	"fmt"
	"testing"
	"time"

	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// Codex is Codex with an API key, and a model that calls its tools directly.
func Codex(t testing.TB, model *modeltest.Model) *Program {
	t.Helper()
	p := newCodex(t, model, `model = "gpt-5.5"`, `env_key = "SCRIPTED_KEY"`)
	p.Env["SCRIPTED_KEY"] = "dummy"
	return p
}

// CodexSubscriber is Codex with a ChatGPT login and its default model, which calls its tools from JavaScript.
func CodexSubscriber(t testing.TB, model *modeltest.Model) *Program {
	t.Helper()
	return CodexWithAccount(t, model, modeltest.StartChatGPT(t))
}

// CodexWithAccount is CodexSubscriber for a test that changes the account. Its login is in .codex/auth.json.
func CodexWithAccount(t testing.TB, model *modeltest.Model, account *modeltest.ChatGPT) *Program {
	t.Helper()
	addresses := fmt.Sprintf("chatgpt_base_url = %q\nopenai_base_url = %q", account.BaseURL, model.URL+"/v1")
	p := newCodex(t, model, addresses, "requires_openai_auth = true")
	p.Env["CODEX_REFRESH_TOKEN_URL_OVERRIDE"] = account.RefreshURL
	WriteFiles(t, p.Home, Files{".codex/auth.json": account.LogIn(24 * time.Hour)})
	return p
}

// newCodex gives the model a provider of its own, because Codex retries the built-in one for seconds, and no key
// changes that. The provider's table comes last in the config, so a test can append keys to it.
func newCodex(t testing.TB, model *modeltest.Model, keys, login string) *Program {
	t.Helper()
	p := newProgram(t, "codex", "@openai/codex-*-*/vendor/*/bin/codex")
	WriteFiles(t, p.Home, Files{".codex/config.toml": fmt.Sprintf(`%s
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
%s
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`, keys, model.URL, login)})
	return p
}
