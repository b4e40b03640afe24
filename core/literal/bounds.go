package literal

import (
	"strings"
	"unicode/utf8"
)

// Bounds say how much of a message a text may take.
type Bounds struct{ Characters, Lines int }

// Fits reports whether all of a text fits.
func (b Bounds) Fits(text string) bool {
	return Head(text, b.Characters) == text && strings.Count(text, "\n") < b.Lines
}

// Ends gives as much of the start and the end of a text as fits, and counts the characters between.
// The text must not fit.
func (b Bounds) Ends(text string) (start, end string, between int) {
	characters, lines := b.Characters/3, max(b.Lines/3, 1)
	start = Head(text, characters)
	if parts := strings.SplitAfterN(start, "\n", lines+1); len(parts) > lines {
		start = strings.Join(parts[:lines], "")
	}
	rest := text[len(start):]
	from := len(rest)
	for ; from > 0 && characters > 0; characters-- {
		last, size := utf8.DecodeLastRuneInString(rest[:from])
		if last == '\n' {
			lines--
			if lines == 0 {
				break
			}
		}
		from -= size
	}
	return strings.TrimSuffix(start, "\n"), rest[from:], utf8.RuneCountInString(rest[:from])
}
