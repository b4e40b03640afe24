package codex

import (
	"strconv"
	"strings"

	"go.starlark.net/syntax"

	"github.com/veglia-bot/veglia/core"
)

var numericEscape = core.LazyRegexp(`^\\(?:([0-7]{1,3})|x([[:xdigit:]]{2})|u([[:xdigit:]]{4})|U([[:xdigit:]]{8}))`)

// readString takes the source after a string's prefix and opening quote. It gives an expression with the string's value
// and number of lines, and the source after the string. It fails for a string that does not end.
func readString(prefix, quote, source string) (plain, rest string, ok bool) {
	isRaw, isFormat := strings.Contains(prefix, "r"), strings.Contains(prefix, "f")
	var value strings.Builder
	var arguments []string
	for rest = source; !strings.HasPrefix(rest, quote); {
		var piece string
		switch {
		case rest == "", rest[0] == '\n' && len(quote) == 1:
			return "", "", false
		case rest[0] == '\\' && len(rest) > 1:
			piece, rest = readEscape(rest, isRaw)
			if isFormat {
				piece = strings.NewReplacer("{", "{{", "}", "}}").Replace(piece)
			}
		case isFormat && strings.HasPrefix(rest, "{{"):
			piece, rest = "{{", rest[2:]
		case isFormat && rest[0] == '{':
			var argument string
			argument, piece, rest = readField(rest[1:])
			arguments = append(arguments, argument)
		default:
			piece, rest = rest[:1], rest[1:]
		}
		value.WriteString(piece)
	}
	plain = syntax.Quote(value.String(), strings.Contains(prefix, "b"))
	if isFormat {
		plain += ".format(" + strings.Join(arguments, ", ") + ")"
	}
	if breaks := strings.Count(source[:len(source)-len(rest)], "\n") - strings.Count(plain, "\n"); breaks > 0 {
		plain = "(" + plain + strings.Repeat("\n", breaks) + ")"
	}
	return plain, rest[len(quote):], true
}

// readEscape reads a backslash and what follows it. As in Codex, one that begins no escape stands for itself, a number
// is a character and not a byte, and even a raw string drops the backslash before a quote.
func readEscape(source string, isRaw bool) (value, rest string) {
	next := source[1]
	switch simple := strings.IndexByte(`abfnrtv\`, next); {
	case next == '"', next == '\'':
		return source[1:2], source[2:]
	case isRaw && (next == '\\' || next == '\n'):
		return source[:2], source[2:]
	case isRaw:
		return `\`, source[1:]
	case next == '\n':
		return "", source[2:]
	case simple >= 0:
		return string("\a\b\f\n\r\t\v\\"[simple]), source[2:]
	}
	found := numericEscape().FindStringSubmatch(source)
	if found == nil {
		return `\`, source[1:]
	}
	base := 16
	if found[1] != "" {
		base = 8
	}
	code, _ := strconv.ParseInt(strings.Join(found[1:], ""), base, 32) // One that is too large gives U+FFFD.
	return string(rune(code)), source[len(found[0]):]
}

// readField takes the source after the opening brace of an f-string's field. It gives the field's expression, and its
// placeholder for format.
func readField(source string) (expression, placeholder, rest string) {
	var plain strings.Builder
	conversion, depth := "", 0
	for rest = source; rest != "" && depth >= 0; {
		var next token
		next, rest = readToken(rest)
		switch depth += next.nesting(); {
		case depth < 0:
		case depth == 0 && (next.text == "!" || conversion != ""):
			conversion += next.text
		default:
			plain.WriteString(next.space + next.text)
		}
	}
	return "(" + plain.String() + ")", "{" + conversion + "}", rest
}
