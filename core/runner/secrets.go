package runner

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
)

// secrets masks a run's credential, the secrets of the config under which the run began, and those of the
// config now in force.
type secrets struct {
	initial    *config.Config
	live       *config.Live
	credential string
}

func (s secrets) mask(text string) string {
	if now := s.live.Current(); now != s.initial {
		text = now.Mask(text)
	}
	return strings.ReplaceAll(s.initial.Mask(text), s.credential, "[credential]")
}

func (s secrets) all() []string {
	return slices.Concat(s.initial.Secrets, s.live.Current().Secrets, []string{s.credential})
}

// clip masks before it cuts, since half a secret would not be recognised.
func (s secrets) clip(text string, limit int) string { return literal.Clip(s.mask(text), limit) }

// line masks a text, and makes it one short line.
func (s secrets) line(text string) string {
	return strings.Join(strings.Fields(literal.Prose(s.clip(text, maxLine))), " ")
}

// shorten masks and clips each text that a phrase quotes.
func (s secrets) shorten(phrase core.Phrase) core.Phrase {
	phrase = masked(s, phrase)
	for i, value := range phrase.Vars {
		phrase.Vars[i].Text = literal.Clip(value.Text, maxDetail)
		if value.Phrase != nil {
			*value.Phrase = s.shorten(*value.Phrase)
		}
	}
	return phrase
}

// partialSecretLength is the length of the longest end of text that could be the beginning of a secret.
func (s secrets) partialSecretLength(text string) (longest int) {
	for _, secret := range s.all() {
		for length := min(len(secret)-1, len(text)); length > longest; length-- {
			if strings.HasSuffix(text, secret[:length]) {
				longest = length
			}
		}
	}
	return longest
}

// masked is a deep copy of a record with every text masked, so that no field can be forgotten.
func masked[T any](s secrets, record T) T { return withTexts(record, s.mask) }
