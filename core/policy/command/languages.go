package command

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// programAndFiles separates the source text of a sed, awk or jq program from its input files. The text is the value
// of the inline options. If neither those nor a fromFile option is given, it is the first operand.
func programAndFiles(a arguments, inline, fromFile options) (program string, files []string) {
	if a.has(inline) || a.has(fromFile) || len(a.operands) == 0 {
		return strings.Join(a.values(inline), "\n"), a.operands
	}
	// Any number in a program is as harmless as any other, so an unknown one is read as 1.
	return strings.ReplaceAll(a.operands[0], word.Number, "1"), a.operands[1:]
}

// afterDelimiter skips a regular expression, a replacement or a string, and returns what follows its closing
// delimiter. With hasBrackets, a delimiter within [...] does not close it.
func afterDelimiter(text string, delimiter byte, hasBrackets bool) (rest string, ok bool) {
	for i := 0; i < len(text) && text[i] != '\n'; i++ {
		c := text[i]
		switch {
		case c == '\\':
			i++
		case c == delimiter:
			return text[i+1:], true
		case c == '[' && hasBrackets:
			set := plainBrackets().FindString(text[i:])
			if set == "" || set == "[]" || set == "[^]" {
				return "", false
			}
			i += len(set) - 1
		}
	}
	return "", false
}

// plainBrackets matches the sets whose end every version of sed and awk finds in the same place.
var plainBrackets = core.LazyRegexp(`^\[(?:\^\]|\^|\])?(?:\[:[a-z]+:\]|\\[^][\n]|[^][\\\n])*\[?\]`)
