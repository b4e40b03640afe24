package command

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// programAndFiles separates a program's text from its files. The text is that of the given options,
// or else the first operand.
func programAndFiles(a arguments, inline, fromFile options) (program string, files []string) {
	if a.has(inline) || a.has(fromFile) || len(a.operands) == 0 {
		return strings.Join(a.values(inline), "\n"), a.operands
	}
	return strings.ReplaceAll(a.operands[0], word.Number, "1"), a.operands[1:]
}

const sedOptions options = `-n -E -r -s -u -z -e= -f< -i? -I? --quiet --silent --regexp-extended --separate --null-data
	--unbuffered --posix --sandbox --expression= --file< --in-place?`

func describeSed(call Call) Effect {
	a := sedOptions.parse(call.args())
	effect := a.effect(sedOptions)
	effect.forbid(a, "-f --file -i -I --in-place")
	script, files := programAndFiles(a, "-e --expression", "-f --file")
	if a.has("-i -I --in-place") {
		effect.use(Write, files...)
	}
	effect.use(Read, files...)
	if a.mixed && a.has("-e --expression") || !word.Known(script) || !sedOnlyPrints(script) {
		effect.Harmless = false
		effect.quote(script)
	}
	return effect
}

// sedOnlyPrints accepts the commands that touch no file and start no program.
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
			if script, ok = afterDelimiter(rest[1:], rest[0], letter == 's'); ok {
				script, ok = afterDelimiter(script, rest[0], false)
			}
			script = strings.TrimLeft(script, "gpiImM0123456789")
		case letter == ':' || letter == 'b' || letter == 't':
			// BSD's sed takes the rest of the line for the label, so no later line is safe to read.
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

// afterDelimiter skips a regular expression, a replacement or a string.
func afterDelimiter(text string, delimiter byte, hasBrackets bool) (rest string, ok bool) {
	for i := 0; i < len(text) && text[i] != '\n'; i++ {
		switch c := text[i]; {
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
var plainBrackets = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\[(?:\^\]|\^|\])?(?:\[:[a-z]+:\]|\\[^][\n]|[^][\\\n])*\[?\]`)
})

const awkOptions options = "-F= -v= -f< -i= --field-separator= --assign= --file< --include="

func describeAwk(call Call) Effect {
	a := awkOptions.parseLeading(call.args())
	effect := a.effect(awkOptions)
	effect.forbid(a, "-f --file -i --include")
	program, files := programAndFiles(a, "", "-f --file")
	effect.use(Read, files...)
	if a.has("-i --include") {
		effect.use(Write, files...)
	}
	code := awkCode(program)
	if strings.Contains(code, "ENVIRON") {
		effect.Harmless, effect.Danger = false, Environment
	}
	networked := slices.ContainsFunc(files, func(name string) bool { return strings.HasPrefix(name, "/inet") })
	if !word.Known(program) || networked || awkReachesOut().MatchString(code) {
		effect.Harmless = false
		effect.quote(program)
	}
	return effect
}

var awkReachesOut = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`system\s*\(|getline|ARGV|SYMTAB|extension|@|\\\n|(^|[^|])\|([^|]|$)|print[^;}]*>`)
})

// awkCode blanks a program's strings and regular expressions, and the comparisons within what it
// prints. From a slash that could be either a division or the start of a regular expression, it
// keeps everything and lets no statement end.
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
		if program = rest; c != ' ' && c != '\t' {
			last = c
		}
	}
	return code.String()
}

const awkKeywords = "print printf return case do else in exit length getline delete next nextfile break continue BEGIN END FILE"

// awkEndsInValue reports whether a slash after this code surely divides.
func awkEndsInValue(code string) bool {
	code = strings.TrimRight(code, " \t")
	last := rune(code[len(code)-1])
	return (last == ']' || unicode.IsLetter(last) || unicode.IsDigit(last)) &&
		!slices.ContainsFunc(strings.Fields(awkKeywords), func(keyword string) bool { return strings.HasSuffix(code, keyword) })
}

const jqOptions options = `-a -c -C -e -j -M -n -r -R -s -S -f --raw-output --compact-output --slurp --null-input --raw-input
	--exit-status --sort-keys --join-output --ascii-output --color-output --monochrome-output --tab --indent= --stream --seq
	--from-file --unbuffered --args --jsonargs --raw-output0`

var jqReachesOut = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(\$\s*ENV\b|(?:^|[^.\w"$])env\b(?:[^":]|$))|(?:^|[^.\w"])(?:import|include)\s*["#]`)
})

var jqText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"([^"\\]|\\.)*"|[{,]\s*env\s*}|{\s*env\s*,`) })

// jqCode blanks strings, and env as a key as in {name, env}, unless code and text could be mixed up.
func jqCode(program string) string {
	if strings.Contains(program, `\(`) || strings.Contains(program, "#") {
		return program
	}
	return jqText().ReplaceAllString(program, `"" `)
}

func describeJq(call Call) Effect {
	var args, inputs []string
	for rest := call.args(); len(rest) > 0; rest = rest[1:] {
		if len(rest) < 3 || !among("--arg --argjson --slurpfile --rawfile", rest[0]) || strings.Contains(rest[1]+rest[2], word.Any) {
			args = append(args, rest[0])
			continue
		}
		if strings.HasSuffix(rest[0], "file") {
			inputs = append(inputs, rest[2])
		}
		rest = rest[2:]
	}
	a := jqOptions.parse(args)
	effect := a.effect(jqOptions)
	effect.forbid(a, "-f --from-file")
	program, files := programAndFiles(a, "", "-f --from-file")
	effect.use(Read, append(inputs, files...)...)
	if !word.Known(program) {
		effect.Harmless, effect.Unsure = false, true
	}
	if match := jqReachesOut().FindStringSubmatch(jqCode(program)); match != nil {
		if effect.Harmless = false; match[1] != "" {
			effect.Danger = Environment
		}
	}
	return effect
}

const yqOptions options = "-c -e -M -P -r -y -i -o= -I= --output-format= --inplace --in-place"

// yqPath is an expression that only picks from a document. Others can read files and the environment.
var yqPath = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\.([\w.]|\[\d*\]|\["[\w./-]+"\]| ?\| ?(\.|keys$|length$))*$`)
})

func describeYq(call Call) Effect {
	a := yqOptions.parse(call.args())
	effect := a.effect(yqOptions)
	effect.forbid(a, "-i --inplace --in-place")
	effect.Harmless = effect.Harmless && len(a.operands) > 0 && yqPath().MatchString(a.operands[0])
	// Whether the first operand is an expression depends on the disk.
	effect.use(Mention, a.operands[:min(1, len(a.operands))]...)
	_, files := programAndFiles(a, "", "")
	if effect.use(Read, files...); a.has("-i --inplace --in-place") {
		effect.use(Write, files...)
	}
	return effect
}
