package transporttest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// Text is a message of one plain block.
func Text(text string) core.Message {
	return core.Message{Blocks: []core.Block{core.TextBlock(core.Line, text)}}
}

// Card is a text with the buttons Allow and Deny, for a request's id.
func Card(text, request string) core.Message {
	card := Text(text)
	card.Buttons = [][]core.Button{{
		{Label: "Allow", Tone: core.Positive, Press: core.Press{Verb: core.PressAllow, Target: request}},
		{Label: "Deny", Tone: core.Negative, Press: core.Press{Verb: core.PressDeny, Target: request}},
	}}
	return card
}

// Deliver splits and sends a message, or fails the test. It gives the last part's reference.
func Deliver(tb testing.TB, transport core.Transport, envelope core.Envelope) (last core.MessageRef) {
	tb.Helper()
	for _, part := range transport.Split(envelope.Message) {
		envelope.Message = part
		var err error
		last, err = transport.Send(tb.Context(), envelope)
		require.NoError(tb, err)
	}
	return last
}

// SendErrorOf fails the test unless the error is a core.SendError.
func SendErrorOf(tb testing.TB, err error) *core.SendError {
	tb.Helper()
	var failure *core.SendError
	require.ErrorAs(tb, err, &failure)
	return failure
}
