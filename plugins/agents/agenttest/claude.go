package agenttest

import (
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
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

// ClaudeWithExpiredLogin is Claude Code with a stored login whose token has expired. The server that refreshes it
// answers with a status: 200 gives a new token, and 400 says that the login is revoked. With 0 it cannot be reached.
func ClaudeWithExpiredLogin(t testing.TB, model *modeltest.Model, refreshStatus int) *Program {
	t.Helper()
	p := Claude(t, model)
	delete(p.Env, "ANTHROPIC_API_KEY")
	WriteFiles(t, p.Home, Files{".claude/.credentials.json": `{"claudeAiOauth": {"accessToken": "dummy",
		"refreshToken": "dummy", "expiresAt": 1000, "scopes": ["user:inference"], "subscriptionType": "max"}}`})

	tokens := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/oauth/token") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(refreshStatus)
		fmt.Fprint(w, map[int]string{
			http.StatusOK: `{"access_token": "fresh", "refresh_token": "next", "expires_in": 28800,
				"scope": "user:inference"}`,
			http.StatusBadRequest: `{"error": "invalid_grant"}`,
		}[refreshStatus])
	}))
	t.Cleanup(tokens.Close)
	if refreshStatus == 0 {
		tokens.Close()
	}
	// The server's address is fixed in the program, so it is replaced through a proxy, under another certificate.
	maps.Copy(p.Env, map[string]string{
		"HTTPS_PROXY": proxyTo(t, tokens), "NO_PROXY": "127.0.0.1", "NODE_TLS_REJECT_UNAUTHORIZED": "0",
	})
	return p
}

// proxyTo starts a proxy that leads every tunnel to one server, whatever host is asked for, and gives its URL.
func proxyTo(t testing.TB, server *httptest.Server) string {
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		client, _, err := http.NewResponseController(w).Hijack()
		if err != nil {
			return
		}
		defer client.Close()
		target, err := new(net.Dialer).DialContext(t.Context(), "tcp", server.Listener.Addr().String())
		if err != nil {
			return
		}
		fmt.Fprint(client, "HTTP/1.1 200 OK\r\n\r\n")
		go func() {
			defer target.Close()
			_, _ = io.Copy(target, client)
		}()
		_, _ = io.Copy(client, target)
	}))
	t.Cleanup(proxy.Close)
	return proxy.URL
}
