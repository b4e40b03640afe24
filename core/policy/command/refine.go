package command

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

func refineCat(call Call, _ arguments, e *Effect) {
	if len(call.args()) == 0 {
		e.Output = call.Input
	}
}

// withoutOperands is for programs that show a setting, or change it to their operand.
func withoutOperands(_ Call, a arguments, e *Effect) { e.Harmless = e.Harmless && len(a.operands) == 0 }

// refineGofmt prints the Go files below a folder, unless it only lists them.
func refineGofmt(_ Call, a arguments, e *Effect) {
	if e.forbid(a, "-w"); a.has("-w") {
		e.use(Write, a.operands...)
	} else if !a.has("-l") || a.has("-d") {
		onlyGo := func(entry disk.Entry) disk.Choice {
			if entry.IsDir || strings.HasSuffix(entry.Name, ".go") {
				return disk.Take
			}
			return disk.Skip
		}
		e.Searches = []Search{{Roots: a.operands, Walk: disk.Walk{Filter: onlyGo}, Around: "name the files"}}
	}
}

// refineInputOutput is for programs whose second operand is a file to write.
func refineInputOutput(_ Call, a arguments, e *Effect) {
	e.use(Read, a.operands[:min(1, len(a.operands))]...)
	e.Harmless = e.Harmless && !a.mixed && !slices.Contains(a.operands, word.Number)
	if len(a.operands) > 1 {
		e.Harmless = false
		e.use(Write, a.operands[1:]...)
	}
}

// refineXxd refuses clusters, which xxd reads as single options: -ps takes no value.
func refineXxd(call Call, a arguments, e *Effect) {
	refineInputOutput(call, a, e)
	if slices.ContainsFunc(call.args(), func(arg string) bool {
		return strings.HasPrefix(arg, "-") && len(strings.TrimRight(arg, "0123456789")) > 2
	}) {
		e.Harmless = false
		e.mention(call.args())
	}
}

// refineTree finds -o and -R in a cluster such as -Lo, since tree never attaches a value.
func refineTree(call Call, _ arguments, e *Effect) {
	e.Harmless = e.Harmless && !slices.ContainsFunc(call.args(), func(arg string) bool {
		return strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--") && strings.ContainsAny(arg, "oR")
	})
}

// refinePager refuses operands such as +!make, which are commands.
func refinePager(_ Call, a arguments, e *Effect) {
	e.Harmless = e.Harmless && !slices.ContainsFunc(a.operands, func(operand string) bool {
		return strings.HasPrefix(operand, "+") || !word.Known(operand)
	})
}

func refineCut(call Call, a arguments, e *Effect) {
	first := slices.Equal(a.values("-d"), []string{":"}) && slices.Equal(a.values("-f"), []string{"1"})
	if call.Input.Numbered && first && len(a.operands) == 0 && a.hasOnly("-d -f") {
		e.Output = Says(word.Number)
	}
}

func refineWc(_ Call, a arguments, e *Effect) {
	if onlySize := len(a.options) > 0 && a.hasOnly("-c --bytes"); !onlySize {
		e.use(Read, a.operands...)
	}
	if len(a.operands) == 0 && len(a.options) == 1 {
		e.Output = Says(word.Number)
	}
}

var numericDate = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\+%[YymdHMSsFjN]([-_T:.]?%[YymdHMSsFjN])*$`)
})

func refineDate(_ Call, a arguments, e *Effect) {
	setsClock := slices.ContainsFunc(a.operands, func(operand string) bool { return !strings.HasPrefix(operand, "+") })
	e.Harmless = e.Harmless && (!setsClock || a.has("-j"))
	if len(a.operands) == 1 && numericDate().MatchString(a.operands[0]) {
		e.Output = Says(word.Number)
	}
}

func refineLs(call Call, a arguments, e *Effect) {
	if !a.hasOnly("-1 -a -A -d -r -t -S -v") || !word.AllKnown(a.operands) || call.Dir == "" {
		return
	}
	e.Output.Lines = func() (names []string, ok bool) {
		for _, operand := range orHere(a.operands) {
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

func orHere(paths []string) []string {
	if len(paths) == 0 {
		return []string{"."}
	}
	return paths
}

func refineEcho(call Call, _ arguments, e *Effect) {
	text := strings.Join(call.args(), " ")
	if !strings.HasPrefix(text, "-") && !strings.Contains(text, `\`) {
		e.Output = Says(text + "\n")
	}
}

// refinePrintf refuses -v and %n, which assign to a variable whose name the shell evaluates.
func refinePrintf(call Call, _ arguments, e *Effect) {
	args := call.args()
	if len(args) > 0 && args[0] == "--" {
		args = args[1:]
	}
	if len(args) == 0 {
		return
	}
	format := args[0]
	assigns := strings.HasPrefix(format, "-v") || word.MayBeOption(format) || (word.IsOpen(format) || word.IsListed(format)) && len(args) > 1
	for _, directive := range strings.Split(strings.ReplaceAll(format, "%%", ""), "%")[1:] {
		assigns = assigns || strings.HasPrefix(strings.TrimLeft(directive, "0123456789-+#.*' hjlLtz"), "n")
	}
	e.Harmless, e.Unsure = !assigns, assigns
	switch plain := strings.ReplaceAll(format, `\n`, "\n"); {
	case plain == "%s\n" || plain == "%s" && len(args) == 2:
		e.Output = Says(strings.Join(args[1:], "\n"))
	case !strings.ContainsAny(plain, `%\`):
		e.Output = Says(plain)
	}
}

func printsOf(change func(string) string) func(Call, arguments, *Effect) {
	return func(call Call, a arguments, e *Effect) {
		if len(call.args()) == 1 && len(a.operands) == 1 && word.Known(a.operands[0]) && !strings.Contains(a.operands[0], "..") {
			e.Output = Says(change(strings.TrimSuffix(a.operands[0], "/")))
		}
	}
}

func refineTr(call Call, a arguments, e *Effect) {
	if a.has("-d") && call.Input.Text == word.Number {
		e.Output = call.Input
	}
}

func printsNumber(call Call, _ arguments, e *Effect) {
	if strings.Trim(strings.Join(call.args(), ""), "0123456789"+word.Number) == "" {
		e.Output = Says(word.Number)
	}
}

// refineTest refuses -v and -R, whose operand the shell evaluates, and unknown words that could be those.
func refineTest(call Call, _ arguments, e *Effect) {
	args := call.args()
	for i, arg := range args {
		mayBeName := i+1 < len(args) && (strings.Contains(args[i+1], "[") || !word.Known(args[i+1]))
		if strings.Contains(arg, word.Any) || mayBeName && (arg == "-v" || arg == "-R" || word.MayBeOption(arg)) {
			e.Harmless, e.Unsure = false, true
		}
	}
}

// refinePs finds the options that print the environments of processes.
func refinePs(_ Call, a arguments, e *Effect) {
	hasE := func(operand string) bool { return strings.Contains(operand, "e") && !strings.Contains(operand, ",") }
	if a.has("-E") || slices.ContainsFunc(a.operands, hasE) || strings.Contains(strings.Join(a.values("-o -O --format"), ","), "env") {
		e.Harmless, e.Danger = false, Environment
	}
	if a.vague || slices.ContainsFunc(a.operands, word.IsListed) {
		e.Harmless, e.Unsure = false, true
	}
}

func refinePrintenv(_ Call, a arguments, e *Effect) {
	if len(a.operands) == 0 || slices.ContainsFunc(a.operands, IsSecretVariable) {
		e.Danger = Environment
	}
	e.Unsure = !word.AllKnown(a.operands)
	e.Harmless = len(a.operands) > 0 && !slices.ContainsFunc(a.operands, func(name string) bool { return !IsPrintable(name) })
}
