package sdk

import (
	"errors"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// These keep every message below protocol.MaxFromPlugin, whatever an agent prints.
const (
	// maxAction is the size of the largest action that is sent to Veglia.
	maxAction = 8 << 20
	// maxText bounds a message, a summary or a detail. The middle of a longer one is left out.
	maxText = 1 << 20
	// maxOutput is the most output in one event. Longer output takes several.
	maxOutput = 32 << 10
	// maxError bounds an error, which gRPC carries in a header.
	maxError = 2 << 10
)

func clip(text string) string { return clipTo(text, maxText) }

// clipTo leaves out the middle of a text that is longer than limit bytes. The core has the like, but the SDK
// may not import it.
func clipTo(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:runeStart(text, limit/2)] + "\n[…]\n" + text[runeStart(text, len(text)-limit/2):]
}

// runeStart moves an offset back to the start of the character that it is in.
func runeStart(text string, offset int) int {
	for start := offset; start > offset-utf8.UTFMax; start-- {
		if utf8.RuneStart(text[start]) {
			return start
		}
	}
	return offset
}

func shortError(err error) error {
	if err == nil || len(err.Error()) <= maxError {
		return err
	}
	return errors.New(clipTo(err.Error(), maxError))
}

// shortAction makes an action in an event fit into one message. An oversized one gets the tool name
// "Oversized", so that the policy cannot take what is left of it for a harmless read or edit.
func shortAction(action *protocol.Action) *protocol.Action {
	if proto.Size(action) <= maxAction {
		return action
	}
	return &protocol.Action{Tool: "Oversized", Input: clipTo(action.String(), maxError)}
}
