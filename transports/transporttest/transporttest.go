// Package transporttest holds what the fake chat services share, so that one scenario can be
// played in any of them:
//
//	card := fake.Base().WaitMessage("make deploy")
//	fake.Owner().Tap(card, "Allow")
//	fake.Base().WaitEdit(card, "Allowed")
package transporttest

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// Fake is a chat service on loopback.
type Fake interface {
	// Base gives the messages, the calls and the fault settings.
	Base() *Service
	// Config sets a transport up for this service, with one owner.
	Config() config.Chat
	// YAML is the same set-up, as a section of the config file.
	YAML() string
	Owner() Person
	Stranger() Person
	// WaitListening returns once the bot would receive what a person does.
	WaitListening()
	// WaitMenu returns the commands, as descriptions by name, once a description holds the text.
	WaitMenu(text string) map[string]string
}

// Person acts as a user of the service's app would, in one chat.
type Person interface {
	// ID is the service's id for the person.
	ID() string
	// Type sends a command, or some text.
	Type(text string) Action
	// Upload is Type with a file.
	Upload(text string, file core.File) Action
	// Tap presses a button of the message as it is given, even if it has changed since.
	Tap(message Message, label string) Action
	// Fill waits for a form and answers it.
	Fill(text string) Action
}

// Action is something that a person did.
type Action struct {
	ID string
	// At is when the service had it.
	At time.Time
}

// Message is one of the bot's messages, as it stood at some moment.
type Message struct {
	ID    string
	Chat  string
	Topic string
	// Text is what a reader sees, and Markup what was sent.
	Text    string
	Markup  string
	Buttons [][]Button
	Files   []core.File
	Silent  bool
	// Live lists the parts of the text that the service made active by itself: mentions, commands and link
	// previews.
	Live  []string
	Edits int
	// At is when the service accepted it, and EditedAt its last edit.
	At       time.Time
	EditedAt time.Time
}

// Button is one button of a message.
type Button struct {
	Label string
	Tone  core.Tone
	// Data is what the service sends back on a tap.
	Data string
}

// Labels lists the buttons, row after row.
func (m Message) Labels() (labels []string) {
	for _, button := range slices.Concat(m.Buttons...) {
		labels = append(labels, button.Label)
	}
	return labels
}

// Kind sorts calls by what they are for.
type Kind string

// The kinds of call. AnyCall stands for all of them.
const (
	AnyCall Kind = ""
	Send    Kind = "send"
	Edit    Kind = "edit"
	// Listen is a poll for updates, or a call that leads to a gateway connection.
	Listen Kind = "listen"
	// Answer is the immediate answer to a tap or an interaction.
	Answer Kind = "answer"
	Other  Kind = "other"
)

// Call is one request of the bot's.
type Call struct {
	Kind Kind
	// Name is the service's own, such as sendMessage.
	Name string
	// At is when it arrived, and Handled when it had taken effect or been refused.
	At, Handled time.Time
	// Status is zero while the call is open, and when it was dropped before being handled.
	Status int
	// Refusal is the body of an answer that is not a success.
	Refusal string
	// Fault is the one that the call met, if any.
	Fault Fault
}
