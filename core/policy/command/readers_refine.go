package command

import (
	"os"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

func refineCat(call Call, _ arguments, e *Effect) {
	if len(call.args()) == 0 {
		e.Output = call.Input
	}
}

// withoutOperands is for programs that show a setting when they have no operand, and change it when they have one.
func withoutOperands(_ Call, a arguments, e *Effect) { e.ReadOnly = e.ReadOnly && len(a.operands) == 0 }

// refineGofmt knows that gofmt prints the Go files below a folder, unless it only lists or rewrites them.
func refineGofmt(_ Call, a arguments, e *Effect) {
	e.needsRuleWith(a, "-w")
	if a.has("-w") {
		e.use(Write, a.operands...)
	} else if !a.has("-l") || a.has("-d") {
		onlyGo := func(entry disk.Entry) disk.Choice {
			if entry.IsDir || strings.HasSuffix(entry.Name, ".go") {
				return disk.Take
			}
			return disk.Skip
		}
		e.Searches = []Search{{Roots: a.operands, Walk: disk.Walk{Filter: onlyGo}, Workaround: "name the files"}}
	}
}

// refineInputOutput is for programs whose second operand is a file to write.
func refineInputOutput(_ Call, a arguments, e *Effect) {
	e.use(Read, a.operands[:min(1, len(a.operands))]...)
	e.ReadOnly = e.ReadOnly && !a.optionAfterOperand && !slices.Contains(a.operands, word.Number)
	if len(a.operands) > 1 {
		e.ReadOnly = false
		e.use(Write, a.operands[1:]...)
	}
}

// refineXxd does not accept clusters of options. xxd reads -ps as one option without a value, where our parser would
// take the next word for the value of -s.
func refineXxd(call Call, a arguments, e *Effect) {
	refineInputOutput(call, a, e)
	if slices.ContainsFunc(call.args(), func(arg string) bool {
		return strings.HasPrefix(arg, "-") && len(strings.TrimRight(arg, "0123456789")) > 2
	}) {
		e.ReadOnly = false
		e.mayUseArgs(call.args())
	}
}

// refineTree looks for -o and -R, which write files, anywhere in a cluster. tree reads -Lo as two options, where our
// parser would take the o for the value of -L.
func refineTree(call Call, _ arguments, e *Effect) {
	e.ReadOnly = e.ReadOnly && !slices.ContainsFunc(call.args(), func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, "oR")
	})
}

// refinePager does not accept operands such as +!make, which a pager runs as commands.
func refinePager(_ Call, a arguments, e *Effect) {
	e.ReadOnly = e.ReadOnly && !slices.ContainsFunc(a.operands, func(operand string) bool {
		return strings.HasPrefix(operand, "+") || !word.Known(operand)
	})
}

// refineUnzip accepts only the forms that list or test an archive. In unzip, a second dash negates an option.
func refineUnzip(call Call, a arguments, e *Effect) {
	negates := strings.Contains(strings.Join(call.args(), " "), "--")
	e.ReadOnly = e.ReadOnly && !a.optionAfterOperand && a.has("-l -t -Z") && !negates
	e.mayUseArgs(a.operands)
}

// refineCut knows that "grep -n ... | cut -d: -f1" prints only numbers.
func refineCut(call Call, a arguments, e *Effect) {
	first := slices.Equal(a.values("-d"), []string{":"}) && slices.Equal(a.values("-f"), []string{"1"})
	if call.Input.Numbered && first && len(a.operands) == 0 && a.hasOnly("-d -f") {
		e.Output = TextStream(word.Number)
	}
}

// refineWc counts the files as read, unless only their size is asked for.
func refineWc(_ Call, a arguments, e *Effect) {
	if onlySize := len(a.options) > 0 && a.hasOnly("-c --bytes"); !onlySize {
		e.use(Read, a.operands...)
	}
	if len(a.operands) == 0 && len(a.options) == 1 {
		e.Output = TextStream(word.Number)
	}
}

var numericDate = core.LazyRegexp(`^\+%[YymdHMSsFjN]([-_T:.]?%[YymdHMSsFjN])*$`)

// refineDate knows that an operand which is no format sets the clock, except with BSD's -j.
func refineDate(_ Call, a arguments, e *Effect) {
	setsClock := slices.ContainsFunc(a.operands, func(operand string) bool { return !strings.HasPrefix(operand, "+") })
	e.ReadOnly = e.ReadOnly && (!setsClock || a.has("-j"))
	if len(a.operands) == 1 && numericDate().MatchString(a.operands[0]) {
		e.Output = TextStream(word.Number)
	}
}

// refineLs lists the names that ls would print, when it prints nothing else.
func refineLs(call Call, a arguments, e *Effect) {
	if !a.hasOnly("-1 -a -A -d -r -t -S -v") || !word.AllKnown(a.operands) || call.Dir == "" {
		return
	}
	e.Output.Lines = func() (names []string, ok bool) {
		for _, operand := range orWorkingFolder(a.operands) {
			found, err := os.ReadDir(disk.Resolve(call.Dir, operand).Real + "/")
			if err != nil || a.has("-d") {
				names = append(names, operand)
				continue
			}
			if a.has("-a") {
				names = append(names, ".", "..")
			}
			for _, entry := range found {
				if entry.Name()[0] != '.' || a.has("-a -A") {
					names = append(names, entry.Name())
				}
			}
		}
		return names, true
	}
}

// orWorkingFolder gives the paths, or "." if there are none.
func orWorkingFolder(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

func refineEcho(call Call, _ arguments, e *Effect) {
	text := strings.Join(call.args(), " ")
	if !strings.HasPrefix(text, "-") && !strings.Contains(text, `\`) {
		e.Output = TextStream(text + "\n")
	}
}

// refinePrintf does not accept -v and %n. They assign to a variable, and the shell can run code while it evaluates
// that variable's name.
func refinePrintf(call Call, _ arguments, e *Effect) {
	args := call.args()
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	format := args[0]
	isUnknown := word.MayBeAnything(format) || word.HasList(format)
	assigns := strings.HasPrefix(format, "-v") || word.MayBeOption(format) || isUnknown && len(args) > 1
	for _, directive := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		assigns = assigns || strings.HasPrefix(strings.TrimLeft(directive, "0123456789-+#.*' hjlLtz"), "n")
	}
	e.ReadOnly, e.Unsure = !assigns, assigns
	plain := strings.ReplaceAll(format, `\n`, "\n")
	switch {
	case plain == "%s\n" || plain == "%s" && len(args) == 2:
		e.Output = TextStream(strings.Join(args[1:], "\n"))
	case !strings.ContainsAny(plain, `%\`):
		e.Output = TextStream(plain)
	}
}

// printsOf is for a program that prints a function of its one operand, such as basename.
func printsOf(change func(string) string) func(Call, arguments, *Effect) {
	return func(call Call, a arguments, e *Effect) {
		hasOneOperand := len(call.args()) == 1 && len(a.operands) == 1
		if hasOneOperand && word.Known(a.operands[0]) && !strings.Contains(a.operands[0], "..") {
			e.Output = TextStream(change(strings.TrimSuffix(a.operands[0], "/")))
		}
	}
}

// refineTr knows that a number is still one after characters are deleted from it, as in "wc -l | tr -d ' '".
func refineTr(call Call, a arguments, e *Effect) {
	if a.has("-d") && call.Input.Text == word.Number {
		e.Output = call.Input
	}
}

func printsNumber(call Call, _ arguments, e *Effect) {
	if strings.Trim(strings.Join(call.args(), ""), "0123456789"+word.Number) == "" {
		e.Output = TextStream(word.Number)
	}
}

// refineTest looks for -v or -R before an operand such as a[$(cmd)], which the shell would evaluate, and for unknown
// words that could become those.
func refineTest(call Call, _ arguments, e *Effect) {
	args := call.args()
	for i, arg := range args {
		mayBeName := i+1 < len(args) && (strings.Contains(args[i+1], "[") || !word.Known(args[i+1]))
		if strings.Contains(arg, word.Any) || mayBeName && (arg == "-v" || arg == "-R" || word.MayBeOption(arg)) {
			e.ReadOnly, e.Unsure = false, true
		}
	}
}

// refinePs finds the options that print the environments of processes.
func refinePs(_ Call, a arguments, e *Effect) {
	hasE := func(operand string) bool { return strings.Contains(operand, "e") && !strings.Contains(operand, ",") }
	columns := strings.Join(a.values("-o -O --format"), ",")
	if a.has("-E") || slices.ContainsFunc(a.operands, hasE) || strings.Contains(columns, "env") {
		e.ReadOnly, e.Danger = false, Environment
	}
	if a.mayHideOption || slices.ContainsFunc(a.operands, word.HasList) {
		e.ReadOnly, e.Unsure = false, true
	}
}

func refinePrintenv(_ Call, a arguments, e *Effect) {
	if len(a.operands) == 0 || slices.ContainsFunc(a.operands, IsSecretVariable) {
		e.Danger = Environment
	}
	e.Unsure = !word.AllKnown(a.operands)
	mayBeSecret := func(name string) bool { return !IsPrintable(name) }
	e.ReadOnly = len(a.operands) > 0 && !slices.ContainsFunc(a.operands, mayBeSecret)
}
