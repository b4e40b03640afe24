package command

import (
	"slices"
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/word"
)

const awkOptions options = "-F= -v= -f< -i= --field-separator= --assign= --file< --include="

func describeAwk(call Call) Effect {
	a := awkOptions.parseLeading(call.args())
	effect := a.effect(awkOptions)
	effect.needsRuleWith(a, "-f --file -i --include")
	program, files := programAndFiles(a, "", "-f --file")
	effect.use(Read, files...)
	if a.has("-i --include") {
		effect.use(Write, files...)
	}
	code := awkCode(program)
	if strings.Contains(code, "ENVIRON") {
		effect.ReadOnly, effect.Danger = false, Environment
	}
	networked := slices.ContainsFunc(files, func(name string) bool { return strings.HasPrefix(name, "/inet") })
	if !word.Known(program) || networked || awkDoesIO().MatchString(code) {
		effect.ReadOnly = false
		effect.mayReadWordsOf(program)
	}
	return effect
}

// awkDoesIO matches what lets an awk program run a command, or read or write a file of its own choice. It is applied
// to the result of awkCode.
var awkDoesIO = core.LazyRegexp(`system\s*\(|getline|ARGV|SYMTAB|extension|@|\\\n|(^|[^|])\|([^|]|$)|print[^;}]*>`)

// awkCode reduces a program to the text in which awkDoesIO looks for I/O. It empties strings and regular expressions,
// and turns a ">" within parentheses, which only compares, into "<". After a comment, or a slash that could either
// divide or start a regular expression, it cannot tell code from text. It then keeps all the rest, without ";" and
// "}", so that any later ">" counts as the redirection of an earlier print.
func awkCode(program string) string {
	var code strings.Builder
	last, depth := byte(';'), 0
	for program != "" {
		c, rest, ok := program[0], program[1:], true
		switch {
		case c == '"':
			rest, ok = afterDelimiter(rest, '"', false)
		case c == '/' && strings.IndexByte("(,{};!~&|=\n", last) >= 0:
			rest, ok = afterDelimiter(rest, '/', true)
			c = '"'
		case c == '/':
			ok = awkEndsInValue(code.String())
		case c == '#':
			ok = false
		case strings.HasPrefix(program, "print"):
			depth = 0
		case c == '(':
			depth++
		case c == ')':
			depth--
		case c == '>' && depth > 0:
			c = '<'
		}
		if !ok {
			return code.String() + strings.NewReplacer(";", " ", "}", " ").Replace(program)
		}
		code.WriteByte(c)
		program = rest
		if c != ' ' && c != '\t' {
			last = c
		}
	}
	return code.String()
}

// awkKeywords end the words after which a slash may start a regular expression. FILE covers BEGINFILE and ENDFILE.
const awkKeywords = `print printf return case do else in exit length getline delete next nextfile break continue BEGIN
	END FILE`

// awkEndsInValue reports whether a slash after this code surely divides.
func awkEndsInValue(code string) bool {
	code = strings.TrimRight(code, " \t")
	last := rune(code[len(code)-1])
	endsCode := func(keyword string) bool { return strings.HasSuffix(code, keyword) }
	return (last == ']' || unicode.IsLetter(last) || unicode.IsDigit(last)) &&
		!slices.ContainsFunc(strings.Fields(awkKeywords), endsCode)
}
