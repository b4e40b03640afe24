package outbox

import (
	"context"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// carrier is what a lane needs of a chat or a notifier in order to send.
type carrier interface {
	Split(message core.Message) []core.Message
	Pace(to core.Address) core.Pace
	deliver(ctx context.Context, notice core.Notice, envelope core.Envelope) (core.MessageRef, error)
}

// carrierFor is nil for a service that this shift does not have.
func (s *shift) carrierFor(to core.Address) carrier {
	if notifier := s.notifiers[to.Chat]; notifier != nil && to.Channel == notifierChannel {
		return notifierCarrier{notifier}
	}
	if chat := s.chats[to.Channel]; chat != nil {
		return chatCarrier{chat}
	}
	return nil
}

type chatCarrier struct{ core.Transport }

func (c chatCarrier) deliver(ctx context.Context, _ core.Notice, envelope core.Envelope) (core.MessageRef, error) {
	return c.Send(ctx, envelope)
}

// notifierCarrier sends a message whole, and without its buttons.
type notifierCarrier struct{ core.Notifier }

func (notifierCarrier) Split(message core.Message) []core.Message { return []core.Message{message} }

func (notifierCarrier) Pace(core.Address) core.Pace { return core.Pace{} }

func (c notifierCarrier) deliver(ctx context.Context, notice core.Notice, envelope core.Envelope) (core.MessageRef, error) {
	message := envelope.Message
	bulletin := core.Bulletin{
		Key: envelope.Key, Kind: notice.Kind, At: notice.At, Job: notice.Job,
		Title: titleOf(message), Text: message.Text(), Files: message.Files, Silent: envelope.Silent,
	}
	if !envelope.Plain {
		bulletin.HTML = htmlOf(message)
	}
	return core.MessageRef{}, c.Notify(ctx, bulletin)
}

// titleOf is the message's first line of text, short enough for a mail's subject.
func titleOf(message core.Message) string {
	const longest = 120
	line, _, _ := strings.Cut(strings.TrimSpace(message.Text()), "\n")
	title := []rune(strings.Join(strings.Fields(line), " "))
	if len(title) > longest {
		return string(title[:longest-1]) + "…"
	}
	return string(title)
}
