package word

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// The fixed markers, from the one that says most about the text to the one that says least.
const (
	// Number is digits, or a date.
	Number = "\U0010FF00"
	// Name is text that cannot be an option, such as a commit's hash or a branch's name.
	Name = "\U0010FF01"
	// One is any text that stays within its word, like "$x" in quotes.
	One = "\U0010FF02"
	// Any is any text, which the shell may also split into more words, like $x without quotes.
	Any = "\U0010FF03"
)

const (
	// firstMarker is the first list marker. The fixed markers come after the last one.
	firstMarker = 0x100000
	maxLists    = 0xFF00
	// markerLead is the first byte of every marker in UTF-8.
	markerLead = 0xF4
)

func isMarker(r rune) bool { return r >= firstMarker }
func isList(r rune) bool   { return r >= firstMarker && r < firstMarker+maxLists }

// Known reports whether a word has no unknown part.
func Known(w string) bool {
	return strings.IndexByte(w, markerLead) < 0 || !strings.ContainsFunc(w, isMarker)
}

// AllKnown reports whether every word is known.
func AllKnown(words []string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !Known(w) })
}

// MayBeAnything reports whether a part of the word could be any text at all.
func MayBeAnything(w string) bool { return strings.Contains(w, One) || strings.Contains(w, Any) }

// MaySplit reports whether the shell could make several words of this one.
func MaySplit(w string) bool { return strings.Contains(w, Any) }

// HasList reports whether a word holds a list marker.
func HasList(w string) bool { return !Known(w) && strings.ContainsFunc(w, isList) }

// MayBeEmpty reports whether a word consists only of markers. If they expand to nothing, the shell may drop the word,
// and the following arguments move up.
func MayBeEmpty(w string) bool { return !Known(w) && strings.TrimFunc(w, isMarker) == "" }

// KnownPrefix is the part of a word before its first marker.
func KnownPrefix(w string) string {
	if at := strings.IndexFunc(w, isMarker); at >= 0 {
		return w[:at]
	}
	return w
}

// FromText makes a word of text that comes from outside. A character in it that happens to be a marker becomes Any,
// so that an agent cannot pass off its own text as a number or a name.
func FromText(text string) string { return replaceMarkers(text, Any) }

// Show makes a word fit to display, with an ellipsis for each unknown part.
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

// MayBeOption reports whether the unknown parts could make the word an option that we cannot identify. That is so for
// "$x" and "-$x", and not for "--out=$x" in quotes, whose option is known.
func MayBeOption(w string) bool {
	if Known(w) {
		return false
	}
	rest := strings.TrimLeftFunc(w, isMarker)
	start := w[:len(w)-len(rest)]
	switch {
	case strings.Contains(w, Any), strings.Contains(start, One):
		return true
	case start != "":
		return strings.HasPrefix(rest, "-")
	}
	return w[0] == '-' && !strings.Contains(KnownPrefix(w), "=") && !Known(strings.ReplaceAll(w, Number, ""))
}
