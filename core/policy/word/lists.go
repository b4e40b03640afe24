package word

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// maxChoices bounds the words that one word with several list markers may stand for.
const maxChoices = 250_000

// Lists makes list markers, and remembers the texts that each stands for. One script has one Lists.
type Lists struct{ choices [][]string }

// Add gives a new marker that stands for any one of the choices. It gives Any if a choice could be taken for an
// option or is not fully known, so a list marker is never an option.
func (l *Lists) Add(choices []string) string {
	risky := func(choice string) bool { return strings.HasPrefix(choice, "-") || !Known(choice) }
	if len(l.choices) == maxLists || slices.ContainsFunc(choices, risky) {
		return Any
	}
	l.choices = append(l.choices, choices)
	return string(rune(firstMarker + len(l.choices) - 1))
}

// ChoicesOfAll joins the Choices of several words.
func (l *Lists) ChoicesOfAll(words []string) (all []string, ok bool) {
	for _, w := range slices.Compact(slices.Clone(words)) {
		choices, ok := l.Choices(w)
		if !ok {
			return nil, false
		}
		all = append(all, choices...)
	}
	return all, true
}

// Choices gives every word that w may be, with its list markers replaced. Other markers stay. It fails if there are
// too many combinations.
func (l *Lists) Choices(w string) (all []string, ok bool) {
	at := strings.IndexFunc(w, isList)
	if at < 0 {
		return []string{w}, true
	}
	marker, size := utf8.DecodeRuneInString(w[at:])
	if int(marker-firstMarker) >= len(l.choices) {
		return nil, false
	}
	choices := l.choices[marker-firstMarker]
	if size == len(w) {
		return choices, true
	}
	ends, ok := l.Choices(w[at+size:])
	if !ok || len(ends)*len(choices) > maxChoices {
		return nil, false
	}
	// The empty choice covers a list that turns out to have no item.
	for _, choice := range append(slices.Clip(choices), "") {
		for _, end := range ends {
			all = append(all, w[:at]+choice+end)
		}
	}
	return all, true
}
