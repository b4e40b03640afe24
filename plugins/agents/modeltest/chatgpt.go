package modeltest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"
)

const chatGPTAccountID = "scripted-account"

// ChatGPT is the service behind a ChatGPT login of Codex's, with one account. It tells Codex the account's workspace,
// and renews its tokens. Each refresh token works once.
type ChatGPT struct {
	// BaseURL is the value for chatgpt_base_url, and RefreshURL that for CODEX_REFRESH_TOKEN_URL_OVERRIDE.
	BaseURL, RefreshURL string

	server *httptest.Server
	mu     sync.Mutex
	// accessTokens has the end of each token that was given out.
	accessTokens map[string]time.Time
	refreshToken string
	refreshes    int
	// discoveryFailure and refreshFailure are HTTP statuses, or zero while the call works.
	discoveryFailure, refreshFailure int
}

// StartChatGPT serves an account until the test ends.
func StartChatGPT(t testing.TB) *ChatGPT {
	c := &ChatGPT{accessTokens: map[string]time.Time{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /backend-api/wham/accounts/check", c.discover)
	routes.HandleFunc("POST /oauth/token", c.refresh)
	c.server = httptest.NewServer(routes)
	c.BaseURL, c.RefreshURL = c.server.URL+"/backend-api", c.server.URL+"/oauth/token"
	t.Cleanup(c.Close)
	return c
}

// Close makes the service unreachable.
func (c *ChatGPT) Close() { c.server.Close() }

// LogIn gives the text of an auth.json whose access token lasts for a time. With a negative one it has expired.
func (c *ChatGPT) LogIn(lasts time.Duration) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return encode(object{"auth_mode": "chatgpt", "tokens": c.issue(lasts), "last_refresh": time.Now().UTC()})
}

// Revoke ends every token.
func (c *ChatGPT) Revoke() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.accessTokens)
	c.refreshToken = ""
}

// FailDiscovery answers each question about the workspace with an HTTP status. Zero ends that.
func (c *ChatGPT) FailDiscovery(status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.discoveryFailure = status
}

// FailRefresh answers each attempt to renew the tokens with an HTTP status. Zero ends that.
func (c *ChatGPT) FailRefresh(status int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refreshFailure = status
}

// Refreshes counts the attempts to renew the tokens, refused ones included.
func (c *ChatGPT) Refreshes() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refreshes
}

// issue makes tokens. Codex reads their claims, and checks no signature.
func (c *ChatGPT) issue(lasts time.Duration) object {
	part := func(value object) string { return base64.RawURLEncoding.EncodeToString([]byte(encode(value))) }
	ends := time.Now().Add(lasts)
	token := part(object{"alg": "none"}) + "." + part(object{
		"jti": rand.Text(), "exp": ends.Unix(), "email": "owner@example.invalid",
		"https://api.openai.com/auth": object{
			"chatgpt_plan_type": "plus", "chatgpt_account_id": chatGPTAccountID, "chatgpt_user_id": "owner",
		},
	}) + ".unsigned"
	c.accessTokens[token], c.refreshToken = ends, rand.Text()
	return object{
		"id_token": token, "access_token": token, "refresh_token": c.refreshToken, "account_id": chatGPTAccountID,
	}
}

func (c *ChatGPT) discover(w http.ResponseWriter, r *http.Request) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch ends := c.accessTokens[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]; {
	case c.discoveryFailure != 0:
		w.WriteHeader(c.discoveryFailure)
	case ends.Before(time.Now()):
		w.WriteHeader(http.StatusUnauthorized)
	default:
		// Codex wants an HTTPS origin, and sends nothing there while the model is at another address.
		writeJSON(w, http.StatusOK, object{"accounts": []object{{
			"id": chatGPTAccountID, "workspace_backend_origin": "https://" + r.Host,
			"account_routing_override": "NO_CONSTRAINT",
		}}})
	}
}

func (c *ChatGPT) refresh(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Token string `json:"refresh_token"`
	}
	err := json.NewDecoder(r.Body).Decode(&request)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.refreshes++
	switch {
	case c.refreshFailure != 0:
		w.WriteHeader(c.refreshFailure)
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case request.Token != c.refreshToken:
		writeJSON(w, http.StatusUnauthorized, object{"error": object{"code": "refresh_token_reused"}})
	default:
		writeJSON(w, http.StatusOK, c.issue(24*time.Hour))
	}
}
