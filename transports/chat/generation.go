package chat

import (
	"context"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// A button stays in a chat when its store is restored or replaced, and the number on it may then be another record's.
// So such a button carries the tag of the store's generation, and does nothing in any other.

// TagButtons returns a transport that puts the tag of a generation on the buttons that it sends.
func TagButtons(transport core.Transport, tag string) core.Transport { return tagging{transport, tag} }

type tagging struct {
	core.Transport
	tag string
}

func (t tagging) Send(ctx context.Context, envelope core.Envelope) (core.MessageRef, error) {
	envelope.Message = t.tagged(envelope.Message)
	return t.Transport.Send(ctx, envelope)
}

func (t tagging) Edit(ctx context.Context, sent core.MessageRef, message core.Message) error {
	return t.Transport.Edit(ctx, sent, t.tagged(message))
}

func (t tagging) tagged(message core.Message) core.Message {
	message.Buttons = slices.Clone(message.Buttons)
	for i := range message.Buttons {
		row := slices.Clone(message.Buttons[i])
		for j := range row {
			if namesByNumber(row[j].Press) {
				row[j].Press.Generation = t.tag
			}
		}
		message.Buttons[i] = row
	}
	return message
}

// namesByNumber is true of every press but those known to mean the same in any store: the ones about a request, whose
// id is random, and the ones about something that has a name.
func namesByNumber(press core.Press) bool {
	return !isOnCard(press.Verb) && !slices.Contains([]core.Verb{
		core.PressShowRequest, core.PressAllowContinue, core.PressKeep, core.PressNever, core.PressGrantRule,
		pressPending,
		core.PressResume, core.PressTryAgain, pressRun, pressPage, pressRemoveOwner, pressSet, pressSetText,
		pressHelp, pressPause, cards.PressEdit, pressEditText, pressNew, cards.PressTrial, cards.PressJob,
	}, press.Verb)
}

func generationOf(tx *core.Tx) core.Generation { return tx.Generation().Get() }

// predatesRestore reports whether the input was typed before the store was restored. It may have been carried out
// already, with the record of that lost.
func (in *interaction) predatesRestore() bool {
	// If the store cannot be read, the input's own operation fails and says so.
	generation, _ := core.Read(in.Store, generationOf)
	// A chat service gives the time in whole seconds.
	return !in.At.IsZero() && in.At.Before(generation.Restored.Truncate(time.Second))
}
