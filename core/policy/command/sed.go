package command

import (
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core/policy/word"
)

const sedOptions options = `-n -E -r -s -u -z -e= -f< -i? -I? --quiet --silent --regexp-extended --separate --null-data
	--unbuffered --posix --sandbox --expression= --file< --in-place?`

func describeSed(call Call) Effect {
	a := sedOptions.parse(call.args())
	effect := a.effect(sedOptions)
	effect.needsRuleWith(a, "-f --file -i -I --in-place")
	script, files := programAndFiles(a, "-e --expression", "-f --file")
	if a.has("-i -I --in-place") {
		effect.use(Write, files...)
	}
	effect.use(Read, files...)
	if a.optionAfterOperand && a.has("-e --expression") || !word.Known(script) || !sedOnlyPrints(script) {
		effect.ReadOnly = false
		effect.mayReadWordsOf(script)
	}
	return effect
}

// sedOnlyPrints reports whether a sed script surely has only commands that touch no file and start no program.
// Whatever it does not understand makes the answer false.
func sedOnlyPrints(script string) bool {
	const delimiters = "/|#,:@!_%~;+="
	for ok := true; ok; {
		script = strings.TrimLeft(script, " \t\n;{}!,$~+0123456789")
		if script == "" {
			return true
		}
		letter, rest := script[0], script[1:]
		isDelimited := rest != "" && strings.IndexByte(delimiters, rest[0]) >= 0
		switch {
		case letter == '/':
			script, ok = afterDelimiter(rest, '/', true)
			script = strings.TrimPrefix(script, "I")
		case letter == '\\' && isDelimited:
			script, ok = afterDelimiter(rest[1:], rest[0], true)
		case (letter == 's' || letter == 'y') && isDelimited:
			script, ok = afterDelimiter(rest[1:], rest[0], letter == 's')
			if ok {
				script, ok = afterDelimiter(script, rest[0], false)
			}
			script = strings.TrimLeft(script, "gpiImM0123456789")
		case letter == ':' || letter == 'b' || letter == 't':
			// GNU's sed ends a label at a semicolon, and BSD's at the end of the line. The two could disagree about
			// any later line, so none is accepted.
			script = strings.TrimLeftFunc(strings.TrimLeft(rest, " "), unicode.IsLetter)
			ok = (script == "" || script[0] == ';') && !strings.Contains(script, "\n")
		case letter == 'a' || letter == 'i' || letter == 'c':
			// The rest of the line is text to print.
			rest, script, _ = strings.Cut(rest, "\n")
			ok = !strings.HasSuffix(rest, `\`)
		default:
			script, ok = rest, strings.IndexByte("pPdDqQnNgGhHxlz=", letter) >= 0
		}
	}
	return false
}
