package git

import (
	"regexp"
	"strings"
	"sync"
)

var notInRefName = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:HEAD|@|)$|^[-/]|(?:^|/)\.|\.lock(?:/|$)|[/.]$|\.\.|//|@\{|[\x00-\x20\x7f~^:?*\[\\]`)
})

// IsRefName reports whether git takes a text as the name of a branch, or as the full name of a ref.
func IsRefName(text string) bool { return !notInRefName().MatchString(text) }

// IsHash reports whether a text is an object's whole hash, in either of git's formats.
func IsHash(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// Fields splits what git prints with -z, where each field ends with a NUL.
func Fields(output string) []string {
	if output == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(output, "\x00"), "\x00")
}
