package command

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

const shellOptions options = "-c -l -e -u -x -n -s -o= --login --noprofile --norc"

// describeShell finds where a shell gets its script: from -c, from a file, or from its input. fish always needs a
// rule, since we parse its script as bash.
func describeShell(call Call) Effect {
	a := shellOptions.parseLeading(call.args())
	effect := a.effect(shellOptions)
	name := path.Base(call.Words[0])
	// An option that we do not know may take a value, and then we would not see the script.
	hasUnknownOption := a.unlisted != "" || len(a.operands) > 0 && strings.HasPrefix(a.operands[0], "+")
	effect.Unsure = effect.Unsure || hasUnknownOption ||
		slices.ContainsFunc(a.values("-o"), func(setting string) bool { return !IsPlainShellSetting(setting) })
	effect.ReadOnly = effect.ReadOnly && !effect.Unsure && name != "fish"
	script := Script{Posix: among("sh dash ash", name)}
	switch {
	case a.has("-c") && len(a.operands) > 0:
		script.Text, script.Params = a.operands[0], a.operands[1:]
		effect.Inner, effect.PassesOutput = []Inner{{Script: &script, Input: call.Input}}, true
	case len(a.operands) > 0 && !a.has("-s") && !isStandardInput(a.operands[0]):
		effect.ReadOnly = effect.ReadOnly && a.has("-n")
		effect.use(Read, a.operands[0])
		effect.mayUseArgs(a.operands[1:])
	case call.Input.Fetched:
		effect.ReadOnly, effect.Danger = false, RemoteCode
	case call.Input.HasText:
		script.Text, effect.ReadOnly = call.Input.Text, false
		effect.Inner = []Inner{{Script: &script}}
	default:
		effect.ReadOnly, effect.Unsure, effect.HidesCode = false, true, true
	}
	return effect
}

// IsPlainShellSetting reports whether a name for "set -o" leaves the meaning of commands alone.
func IsPlainShellSetting(name string) bool { return among("pipefail errexit nounset xtrace", name) }

func isStandardInput(name string) bool {
	return name == "-" || name == "/dev/stdin" || strings.HasPrefix(name, "/dev/fd/")
}

func describeSource(call Call) (effect Effect) {
	if args := call.args(); len(args) > 0 {
		effect.use(Read, args[0])
		effect.Unsure = isStandardInput(args[0])
		effect.HidesCode = effect.Unsure && !call.Input.Fetched
		if effect.Unsure && call.Input.Fetched {
			effect.Danger = RemoteCode
		}
	}
	return effect
}

// RunsCode reports whether a program runs any code that it is given: a shell, an interpreter, or a
// program that starts others.
func RunsCode(name string) bool {
	_, wraps := wrappers[name]
	return wraps || IsInterpreter(name) || among("xargs find awk gawk", name)
}

// IsInterpreter reports whether a program is a shell or the interpreter of a language.
func IsInterpreter(name string) bool {
	const interpreters = `sh bash dash zsh ksh ash fish eval source python node ruby perl php deno bun lua pwsh
		powershell osascript`
	return name == "." || among(interpreters, strings.TrimRight(name, "0123456789."))
}

var pathLiteral = core.LazyRegexp(`["']([\w~./-]+)["']`)

var printsEnvironment = core.LazyRegexp(`(^|(print|log|dict|stringify)\()(os\.environ|process\.env)($|[),])|%ENV\b`)

// describeInterpreter is for the interpreter of a language such as Python. We cannot tell what its program does, but
// we can see whether the text names a protected file or prints the environment.
func (e *Effect) describeInterpreter(args []string, input Stream) {
	const inline = "-c -e -E -p -r --eval --print"
	a := options("* -c= -e= -E= -r= --eval= --print= --env-file= -i?").parse(args)
	code, files := strings.Join(a.values(inline), "\n"), a.operands
	switch {
	case a.has("-p") && code == "":
		code = strings.Join(files, "\n")
	case a.has(inline):
	case len(files) > 0 && !isStandardInput(files[0]):
		e.use(Read, files[0])
		files = files[1:]
	case input.Fetched:
		e.Danger = RemoteCode
	default:
		code = input.Text
	}
	e.mayReadWordsOf(code)
	if printsEnvironment().MatchString(code) {
		e.Danger = Environment
	}
	for _, literal := range pathLiteral().FindAllStringSubmatch(code, maxGuessedPaths) {
		e.use(MayUse, literal[1])
	}
	if a.has("-i") {
		e.use(Write, files...)
	}
	e.mayUseArgs(files)
	e.use(Read, a.values("--env-file")...)
}
