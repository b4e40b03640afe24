// Package word describes the words of a command, parts of which may be unknown until it runs.
//
// A word is a string. Each unknown part is one marker, a character of Unicode's last private plane,
// so the knowledge survives when a word is cut at "=" or joined to another.
package word

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The markers, from the most to the least known.
const (
	// Number is digits, or a date.
	Number = "\U0010FF00"
	// Name is a word that is no option, such as a commit or a branch.
	Name = "\U0010FF01"
	// One is any text that stays within its word.
	One = "\U0010FF02"
	// Any is any text, which may split into more words.
	Any = "\U0010FF03"

	firstMarker = 0x100000
	markerLead  = 0xF4 // the first byte of every marker
	maxLists    = 0xFF00
	maxChoices  = 250_000
)

func isMarker(r rune) bool { return r >= firstMarker }
func isList(r rune) bool   { return r >= firstMarker && r < firstMarker+maxLists }

// Known reports whether all of a word is known.
func Known(w string) bool {
	return strings.IndexByte(w, markerLead) < 0 || !strings.ContainsFunc(w, isMarker)
}

// AllKnown reports whether every word is known.
func AllKnown(words []string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !Known(w) })
}

// IsOpen reports whether a part of the word could be anything at all.
func IsOpen(w string) bool { return strings.Contains(w, One) || strings.Contains(w, Any) }

// IsListed reports whether a word holds a marker made by Lists.
func IsListed(w string) bool { return !Known(w) && strings.ContainsFunc(w, isList) }

// MayVanish reports whether nothing of a word is known, so that it may not be there at all.
func MayVanish(w string) bool { return !Known(w) && strings.TrimFunc(w, isMarker) == "" }

// Head is the known start of a word.
func Head(w string) string {
	if at := strings.IndexFunc(w, isMarker); at >= 0 {
		return w[:at]
	}
	return w
}

// Literal makes a word of outside text, which must not pass for a harmless marker.
func Literal(text string) string { return replaceMarkers(text, Any) }

// Show puts an ellipsis for each unknown part.
func Show(w string) string { return replaceMarkers(w, "…") }

func replaceMarkers(w, with string) string {
	if Known(w) {
		return w
	}
	replacement, _ := utf8.DecodeRuneInString(with)
	return strings.Map(func(r rune) rune {
		if isMarker(r) {
			return replacement
		}
		return r
	}, w)
}

// MayBeOption reports whether an unknown part could turn the word into an option of its choice.
func MayBeOption(w string) bool {
	if Known(w) {
		return false
	}
	rest := strings.TrimLeftFunc(w, isMarker)
	switch start := w[:len(w)-len(rest)]; {
	case strings.Contains(w, Any), strings.Contains(start, One):
		return true
	case start != "":
		return strings.HasPrefix(rest, "-")
	}
	return w[0] == '-' && !strings.Contains(Head(w), "=") && !Known(strings.ReplaceAll(w, Number, ""))
}

// Lists makes markers that stand for one of several known texts, such as the names that find prints.
type Lists struct{ choices [][]string }

// Add gives the marker for one of these texts.
func (l *Lists) Add(choices []string) string {
	risky := func(choice string) bool { return strings.HasPrefix(choice, "-") || !Known(choice) }
	if len(l.choices) == maxLists || slices.ContainsFunc(choices, risky) {
		return Any
	}
	l.choices = append(l.choices, choices)
	return string(rune(firstMarker + len(l.choices) - 1))
}

// Each gives the Choices of several words together.
func (l *Lists) Each(words []string) (all []string, ok bool) {
	for _, w := range slices.Compact(slices.Clone(words)) {
		choices, ok := l.Choices(w)
		if !ok {
			return nil, false
		}
		all = append(all, choices...)
	}
	return all, true
}

// Choices gives every word that w may be, as far as lists decide it. It fails when they are too many.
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
	for _, choice := range append(slices.Clip(choices), "") {
		for _, end := range ends {
			all = append(all, w[:at]+choice+end)
		}
	}
	return all, true
}
