package sdk

import (
	"errors"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"

	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// These keep every message below protocol.MaxFromPlugin, whatever an agent prints.
const (
	// maxAction is the largest action that is put to Veglia.
	maxAction = 8 << 20
	// maxText bounds a message, a summary or a detail. The middle of a longer one is left out.
	maxText = 1 << 20
	// maxOutput is the most output in one event. Longer output takes several.
	maxOutput = 32 << 10
	// maxError fits in the headers that carry an error.
	maxError = 2 << 10
)

func clip(text string) string { return clipTo(text, maxText) }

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

// shortAction fits an action that is only reported into one message. What is left of an oversized
// one is no longer a read or an edit, so that the part that was cut can never pass for harmless.
func shortAction(action *protocol.Action) *protocol.Action {
	if proto.Size(action) <= maxAction {
		return action
	}
	return &protocol.Action{Tool: "Oversized", Input: clipTo(action.String(), maxError)}
}
