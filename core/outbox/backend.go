package outbox

import (
	"context"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/literal"
)

// backend is what a sender needs of a chat or a notifier.
type backend interface {
	Split(message core.Message) []core.Message
	RateLimit(to core.Address) core.RateLimit
	deliver(ctx context.Context, notice core.Notice, envelope core.Envelope) (core.MessageRef, error)
}

// backendFor is nil when the session has no such chat or notifier.
func (s *session) backendFor(to core.Address) backend {
	if notifier := s.notifiers[to.Chat]; notifier != nil && to.Service == notifierService {
		return notifierBackend{notifier}
	}
	if chat := s.chats[to.Service]; chat != nil {
		return chatBackend{chat}
	}
	return nil
}

type chatBackend struct{ core.Transport }

func (c chatBackend) deliver(ctx context.Context, _ core.Notice, envelope core.Envelope) (core.MessageRef, error) {
	return c.Send(ctx, envelope)
}

// notifierBackend sends a message whole, and without its buttons. Those about a change become commands at its end.
type notifierBackend struct{ core.Notifier }

func (notifierBackend) Split(message core.Message) []core.Message { return []core.Message{message} }

func (notifierBackend) RateLimit(core.Address) core.RateLimit { return core.RateLimit{} }

func (c notifierBackend) deliver(
	ctx context.Context, notice core.Notice, envelope core.Envelope,
) (core.MessageRef, error) {
	message := withCommands(envelope.Message)
	notification := core.Notification{
		Key: envelope.Key, Kind: notice.Kind, At: notice.At, Job: notice.Job, Report: notice.Report,
		Title: titleOf(message), Text: message.Text(), Files: message.Files, Silent: envelope.Silent,
	}
	if !envelope.Plain {
		notification.HTML = htmlOf(message)
	}
	return core.MessageRef{}, c.Notify(ctx, notification)
}

func withCommands(message core.Message) core.Message {
	commands := []core.Block{{}}
	for _, button := range slices.Concat(message.Buttons...) {
		if command := view.Command(button.Press); command != "" {
			typed := core.Span{Text: "veglia " + command, Style: core.Code}
			commands = append(commands, core.LineOf(core.Plain(button.Label+": "), typed))
		}
	}
	if len(commands) > 1 {
		message.Blocks = slices.Concat(message.Blocks, commands)
	}
	return message
}

// titleOf is the message's first line of text, short enough for a mail's subject.
func titleOf(message core.Message) string {
	const longest = 120
	line, _, _ := strings.Cut(strings.TrimSpace(message.Text()), "\n")
	return literal.Line(line, longest)
}
