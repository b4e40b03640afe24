package discord

import (
	"crypto/sha256"
	"fmt"
	"log/slog"

	"github.com/veglia-bot/veglia/core"
)

// session holds what is needed to resume a gateway session. With the zero value, a new session is requested.
type session struct {
	ID  string `json:"id,omitempty"`
	URL string `json:"url,omitempty"`
	// Application is the bot's, which the gateway names only at the start of a session.
	Application string `json:"application,omitempty"`
	// Sequence is the last event that the receiver took. Resuming replays those after it.
	Sequence int64 `json:"sequence,omitempty"`
}

// savedSession lets the next daemon resume the session, and so get the commands that were given in between.
type savedSession struct {
	session
	// Bot is a digest of the token and the API's address, so that no other bot's token is sent to the URL.
	Bot string `json:"bot,omitempty"`
}

func savedSessionIn(tx *core.Tx) core.Cell[savedSession] {
	return core.CellIn[savedSession](tx, "gateway-session")
}

func (t *Transport) botDigest() string {
	digest := sha256.Sum256([]byte(t.api.base + " " + t.api.token))
	return fmt.Sprintf("%x", digest[:8])
}

func (s *listener) loadSession() {
	// Without the saved session, a new one is asked for.
	saved, err := core.Read(s.store, func(tx *core.Tx) savedSession { return savedSessionIn(tx).Get() })
	if err == nil && saved.Bot == s.botDigest() {
		s.saved = saved.session
		s.useSession(saved.session)
	}
}

func (s *listener) useSession(session session) {
	s.session = session
	s.mu.Lock()
	defer s.mu.Unlock()
	s.application = session.Application
}

// saveSession need not follow every event: those that a later daemon gets again are recognised as repeats.
func (s *listener) saveSession() {
	if s.session == s.saved {
		return
	}
	if err := s.store.Update(func(tx *core.Tx) error {
		savedSessionIn(tx).Put(savedSession{s.session, s.botDigest()})
		return nil
	}); err != nil {
		slog.Info("the Discord session will be saved at the next heartbeat", "error", err)
		return
	}
	s.saved = s.session
}
