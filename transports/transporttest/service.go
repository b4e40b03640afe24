package transporttest

import (
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// waitTimeout is how long a wait lasts before it fails the test.
const waitTimeout = 30 * time.Second

// Service is what all fake chat services have in common: the messages, the calls and the faults. Its Wait
// methods fail the test when they time out, so call them from the test's goroutine.
type Service struct {
	TB testing.TB
	// URL is the api_url.
	URL string

	server   *httptest.Server
	listener *silencingListener
	mu       sync.Mutex
	// changed is closed, and replaced, by each Change.
	changed  chan struct{}
	messages []Message
	// seen is how many messages Next has passed.
	seen int
	// answers are the toasts, by the id of the action that each answers.
	answers map[string]string
	calls   []Call
	// serving counts the calls that have no reply yet.
	serving int
	faultSettings
}

// Start serves on loopback until the test ends.
func Start(tb testing.TB, handler http.Handler) *Service {
	s := &Service{TB: tb, changed: make(chan struct{}), answers: map[string]string{}}
	s.server = httptest.NewUnstartedServer(handler)
	s.listener = &silencingListener{Listener: s.server.Listener}
	s.server.Listener = s.listener
	s.server.Start()
	s.URL = s.server.URL
	tb.Cleanup(func() {
		s.SetOutage(true)
		s.server.Close()
	})
	return s
}

// Base implements Fake.
func (s *Service) Base() *Service { return s }

// Messages lists the bot's messages as they now stand, oldest first.
func (s *Service) Messages() (messages []Message) {
	s.Look(func() { messages = slices.Clone(s.messages) })
	return messages
}

// Calls lists the bot's requests of one kind, in the order of their arrival.
func (s *Service) Calls(kind Kind) (calls []Call) {
	s.Look(func() {
		for _, call := range s.calls {
			if kind == AnyCall || call.Kind == kind {
				calls = append(calls, call)
			}
		}
	})
	return calls
}

// WaitMessage returns the oldest message that holds all the texts.
func (s *Service) WaitMessage(texts ...string) Message {
	s.TB.Helper()
	return s.WaitFor(fmt.Sprintf("a message with %q", texts), func(m Message) bool { return containsAll(m, texts) })
}

// Next is WaitMessage among the messages after the one that Next last returned.
func (s *Service) Next(texts ...string) (found Message) {
	s.TB.Helper()
	s.Await(fmt.Sprintf("a further message with %q", texts), func() bool {
		at := slices.IndexFunc(s.messages[s.seen:], func(m Message) bool { return containsAll(m, texts) })
		if at >= 0 {
			found = s.messages[s.seen+at]
			s.seen += at + 1
		}
		return at >= 0
	})
	return found
}

// WaitEdit returns a message once it has been edited again and holds all the texts.
func (s *Service) WaitEdit(before Message, texts ...string) Message {
	s.TB.Helper()
	return s.WaitFor(fmt.Sprintf("an edit of message %s with %q", before.ID, texts), func(m Message) bool {
		return m.ID == before.ID && m.Edits > before.Edits && containsAll(m, texts)
	})
}

// WaitFor returns the oldest message that matches. Match must not call the service.
func (s *Service) WaitFor(what string, match func(Message) bool) (found Message) {
	s.TB.Helper()
	s.Await(what, func() bool {
		at := slices.IndexFunc(s.messages, match)
		if at >= 0 {
			found = s.messages[at]
		}
		return at >= 0
	})
	return found
}

// WaitAnswer waits until the bot has acknowledged a tap or an interaction, and gives its toast.
func (s *Service) WaitAnswer(action Action) (toast string) {
	s.TB.Helper()
	s.Await("an answer to action "+action.ID, func() (answered bool) {
		toast, answered = s.answers[action.ID]
		return answered
	})
	return toast
}

// Transcript shows every message, for a test's log.
func (s *Service) Transcript() string {
	var text strings.Builder
	for _, message := range s.Messages() {
		fmt.Fprintf(&text, "--- message %s in %s %q\n%s\n", message.ID, message.Chat, message.Labels(), message.Text)
	}
	for _, call := range s.Calls(AnyCall) {
		if call.Refusal != "" {
			fmt.Fprintf(&text, "--- refused %s: %s\n", call.Name, call.Refusal)
		}
	}
	return text.String()
}

func containsAll(message Message, texts []string) bool {
	return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(message.Text, text) })
}

// The rest is for the fakes, which keep their own state under the same lock.

// Look runs read under the lock.
func (s *Service) Look(read func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	read()
}

// Change runs change under the lock, and has every wait look again.
func (s *Service) Change(change func()) {
	s.Look(func() {
		change()
		close(s.changed)
		s.changed = make(chan struct{})
	})
}

// Until waits for a condition, checked under the lock, and is false if done closes first.
func (s *Service) Until(done <-chan struct{}, condition func() bool) (met bool) {
	for {
		var changed <-chan struct{}
		s.Look(func() { met, changed = condition(), s.changed })
		if met {
			return true
		}
		select {
		case <-changed:
		case <-done:
			return false
		}
	}
}

// Await is like Until, but fails the test after waitTimeout.
func (s *Service) Await(what string, condition func() bool) {
	s.TB.Helper()
	expired := make(chan struct{})
	defer time.AfterFunc(waitTimeout, func() { close(expired) }).Stop()
	if !s.Until(expired, condition) {
		s.TB.Fatalf("waited in vain for %s\n%s", what, s.Transcript())
	}
}

// AwaitMenu returns the menu that current gives, once a description in it holds the text.
func (s *Service) AwaitMenu(text string, current func() map[string]string) (menu map[string]string) {
	s.TB.Helper()
	s.Await("a menu with "+text, func() bool {
		menu = current()
		return slices.ContainsFunc(slices.Collect(maps.Values(menu)), func(description string) bool {
			return strings.Contains(description, text)
		})
	})
	return menu
}

// Store adds a message, or records an edit of the one with its id. The lock must be held.
func (s *Service) Store(message Message) {
	if at := s.index(message.ID); at >= 0 {
		message.Edits, message.EditedAt = s.messages[at].Edits+1, time.Now()
		s.messages[at] = message
		return
	}
	message.At = time.Now()
	s.messages = append(s.messages, message)
}

// Stored finds a message. The lock must be held.
func (s *Service) Stored(id string) (Message, bool) {
	if at := s.index(id); at >= 0 {
		return s.messages[at], true
	}
	return Message{}, false
}

func (s *Service) index(id string) int {
	for at, message := range slices.Backward(s.messages) {
		if message.ID == id {
			return at
		}
	}
	return -1
}

// Answered records the answer to an action. The lock must be held.
func (s *Service) Answered(action, toast string) { s.answers[action] = toast }

// ButtonOf finds a button by its label, or else by a part of it, or fails the test.
func (s *Service) ButtonOf(message Message, label string) Button {
	s.TB.Helper()
	labels := message.Labels()
	at := slices.Index(labels, label)
	if at < 0 {
		at = slices.IndexFunc(labels, func(whole string) bool { return strings.Contains(whole, label) })
	}
	if at < 0 {
		s.TB.Fatalf("no button %q among %q of:\n%s", label, labels, message.Text)
	}
	return slices.Concat(message.Buttons...)[at]
}
