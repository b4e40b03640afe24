package claude

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
)

// storedToken is the token that `claude auth login` keeps in a file. When the server refuses to refresh it, Claude Code
// empties it. So one that has expired, and still has its refresh token after a start, is one whose server was not
// reached.
type storedToken struct {
	AccessToken, RefreshToken string
	// ExpiresAt is in Unix milliseconds.
	ExpiresAt int64
}

func credentialsFile(userDir string) string { return filepath.Join(userDir, ".credentials.json") }

// readToken gives nil when there is no such file, as when the login is in the macOS keychain.
func readToken(userDir string) *storedToken {
	var credentials struct{ ClaudeAIOAuth *storedToken }
	_ = agentproc.DecodeSettings(credentialsFile(userDir), &credentials)
	return credentials.ClaudeAIOAuth
}

func (t *storedToken) hasExpired() bool {
	return t != nil && t.ExpiresAt > 0 && time.UnixMilli(t.ExpiresAt).Before(time.Now())
}

// refreshFailed reports whether the API refused the stored login, with this message, only because its token could not
// be refreshed for now.
func refreshFailed(userDir, message string) bool {
	token := readToken(userDir)
	if strings.Contains(message, "revoked") || token != nil && token.RefreshToken == "" {
		return false
	}
	return token.hasExpired() || strings.Contains(message, "token has expired")
}
