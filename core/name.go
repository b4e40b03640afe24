package core

import (
	"strings"
	"unicode"
)

// FoldName gives the one form that all spellings of a job's, a mailbox's or a lock's name have, whatever the case
// of their letters. Records keep a name as it was spelled, and keys and indexes hold this form, which is therefore
// part of the store's format.
func FoldName(name string) string {
	return strings.Map(func(letter rune) rune {
		// The dotless i is a letter of its own, though its capital is I.
		if letter == 'ı' {
			return letter
		}
		// Going through the capital joins the letters that have two small forms, such as σ and ς.
		return unicode.ToLower(unicode.ToUpper(letter))
	}, name)
}

// SameName reports whether two names differ at most in the case of their letters.
func SameName(a, b string) bool { return a == b || FoldName(a) == FoldName(b) }
