package command

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/word"
)

const jqOptions options = `-a -c -C -e -j -M -n -r -R -s -S -f --raw-output --compact-output --slurp --null-input
	--raw-input --exit-status --sort-keys --join-output --ascii-output --color-output --monochrome-output --tab
	--indent= --stream --seq --from-file --unbuffered --args --jsonargs --raw-output0`

// jqDoesIO matches a use of the environment, as its first group, or the loading of a module.
var jqDoesIO = core.LazyRegexp(`(\$\s*ENV\b|(?:^|[^.\w"$])env\b(?:[^":]|$))|(?:^|[^.\w"])(?:import|include)\s*["#]`)

var jqText = core.LazyRegexp(`"([^"\\]|\\.)*"|[{,]\s*env\s*}|{\s*env\s*,`)

// jqCode empties a program's strings, and removes env where it is only a key, as in {name, env}. A program with
// interpolation or a comment is left whole, since its strings cannot be told from its code.
func jqCode(program string) string {
	if strings.Contains(program, `\(`) || strings.Contains(program, "#") {
		return program
	}
	return jqText().ReplaceAllString(program, `"" `)
}

func describeJq(call Call) Effect {
	var args, inputs []string
	for rest := call.args(); len(rest) > 0; rest = rest[1:] {
		// These options take two values, which our parser cannot do, so they are taken out first.
		hasTwoValues := len(rest) >= 3 && among("--arg --argjson --slurpfile --rawfile", rest[0])
		if !hasTwoValues || strings.Contains(rest[1]+rest[2], word.Any) {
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
	effect.needsRuleWith(a, "-f --from-file")
	program, files := programAndFiles(a, "", "-f --from-file")
	effect.use(Read, append(inputs, files...)...)
	if !word.Known(program) {
		effect.ReadOnly, effect.Unsure = false, true
	}
	if match := jqDoesIO().FindStringSubmatch(jqCode(program)); match != nil {
		effect.ReadOnly = false
		if match[1] != "" {
			effect.Danger = Environment
		}
	}
	return effect
}

const yqOptions options = "-c -e -M -P -r -y -i -o= -I= --output-format= --inplace --in-place"

// yqPath is an expression that only picks from a document. Others can read files and the environment.
var yqPath = core.LazyRegexp(`^\.([\w.]|\[\d*\]|\["[\w./-]+"\]| ?\| ?(\.|keys$|length$))*$`)

func describeYq(call Call) Effect {
	a := yqOptions.parse(call.args())
	effect := a.effect(yqOptions)
	effect.needsRuleWith(a, "-i --inplace --in-place")
	effect.ReadOnly = effect.ReadOnly && len(a.operands) > 0 && yqPath().MatchString(a.operands[0])
	// yq takes its first operand for a file if one of that name exists, and otherwise for an expression.
	effect.use(MayUse, a.operands[:min(1, len(a.operands))]...)
	_, files := programAndFiles(a, "", "")
	effect.use(Read, files...)
	if a.has("-i --inplace --in-place") {
		effect.use(Write, files...)
	}
	return effect
}
