package api

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/interpret"
	"github.com/veglia-bot/veglia/core/speech"
)

var (
	// Interpret has the report's small model find the chat command that a sentence means, and waits for it. It
	// carries nothing out.
	Interpret = compound("interpret", OwnerOnly, interpretSentence)
	// Transcribe gives the words in a sound file, which is named by its absolute path on the daemon's machine.
	Transcribe = compound("transcribe", OwnerOnly, transcribe)

	wordOps = []Operation{Interpret, Transcribe}
)

// ErrNoModel is Interpret's error when the config has no model for the report's prose.
var ErrNoModel = engine.ErrNoModel

// Speech is what was said in a sound file.
type Speech struct {
	Text string `json:"text"`
}

func interpretSentence(c *call, sentence string) (interpret.Meaning, error) {
	if sentence = strings.TrimSpace(sentence); sentence == "" {
		return interpret.Meaning{}, core.Say("error.no_text")
	}
	c.beforeWait()
	return c.Engine.Interpret(c.ctx, sentence)
}

func transcribe(c *call, path string) (Speech, error) {
	if c.Transcriber == nil {
		return Speech{}, speech.ErrOff
	}
	if err := checkUpload(path); err != nil {
		return Speech{}, err
	}
	c.beforeWait()
	words, err := c.Transcriber.Transcribe(c.ctx, path)
	return Speech{words}, err
}
