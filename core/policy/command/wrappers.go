package command

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// wrapper is a program that starts the command in its operands.
type wrapper struct {
	options options
	// skips counts its own operands, before the command.
	skips int
	// transparent says that it adds nothing to the command, which is then judged alone.
	transparent bool
	danger      Danger
	// script are the options whose value is text for a shell, and joins says that the operands are.
	script options
	joins  bool
	refine func(arguments, *Effect)
}

var asAnotherUser = wrapper{
	options: "-u= -g= -h= -p= -C= -D= -R= -T= -U= -c= --user= --group= --command=", script: "-c --command", danger: Privilege,
}

var wrappers = map[string]wrapper{
	"env":        {options: "-i -0 -u= -C= -S= --ignore-environment --unset= --chdir= --split-string=", transparent: true, script: "-S --split-string", refine: refineEnv},
	"command":    {options: "-p -v -V", transparent: true, refine: refineCommand},
	"builtin":    {transparent: true},
	"exec":       {transparent: true, options: "-a=", refine: refineExec},
	"timeout":    {options: "-v -k= -s= --kill-after= --signal= --preserve-status --foreground --verbose", skips: 1, transparent: true},
	"gtimeout":   {options: "-v -k= -s=", skips: 1, transparent: true},
	"time":       {options: "-p -v -l -f= -o> --format= --output> --verbose", transparent: true},
	"nice":       {options: "-# -n= --adjustment=", transparent: true},
	"stdbuf":     {options: "-i= -o= -e=", transparent: true},
	"nohup":      {transparent: true},
	"ionice":     {options: "-c= -n= -t"},
	"setsid":     {},
	"busybox":    {},
	"unbuffer":   {},
	"noglob":     {},
	"caffeinate": {options: "-t= -w="},
	"taskset":    {skips: 1},
	"chrt":       {skips: 1},
	"strace":     {options: "-e= -p= -s= -o>"},
	"xvfb-run":   {options: "-s= -n="},
	"flock":      {options: "-w= -E= --timeout=", skips: 1},
	"script":     {options: "-c= --command=", script: "-c --command", skips: 1},
	"watch":      {options: "-n= --interval=", joins: true},
	"parallel":   {options: "-j= -n=", joins: true, refine: func(_ arguments, e *Effect) { e.Unsure = true }},
	"npx":        {options: "-p= -c= --package= --call=", script: "-c --call"},
	"bunx":       {},
	"pnpx":       {},
	"uvx":        {options: "--from= --with= --python="},
	"corepack":   {},
	"direnv":     {skips: 2},
	"cross-env":  {},

	"sudo": asAnotherUser, "doas": asAnotherUser, "su": asAnotherUser, "pkexec": asAnotherUser, "run0": asAnotherUser,
	"runuser": asAnotherUser, "sudoedit": asAnotherUser, "gosu": {skips: 1, danger: Privilege},
	"chroot": {skips: 1, danger: Privilege}, "nsenter": {options: "-t=", danger: Privilege},
}

func (w wrapper) describe(call Call) Effect {
	a := w.options.parseLeading(call.args())
	effect := a.effect(w.options)
	effect.Harmless, effect.Wraps, effect.Danger = effect.Harmless && w.transparent, w.transparent, w.danger
	if !w.transparent {
		effect.Option = ""
	}
	words := a.operands[min(w.skips, len(a.operands)):]
	effect.Unsure = effect.Unsure || slices.ContainsFunc(a.operands[:len(a.operands)-len(words)], word.MayVanish)
	switch {
	case a.has(w.script):
		effect.Harmless = false
		effect.run(strings.Join(append(a.values(w.script), words...), " "))
	case len(words) > 1 && words[0] == "-c":
		effect.Harmless = false
		effect.run(words[1])
	case w.joins:
		effect.run(strings.Join(words, " "))
	case len(words) > 0:
		inner := Inner{Words: words, Input: call.Input}
		for len(inner.Words) > 0 && strings.Contains(word.Head(inner.Words[0]), "=") {
			inner.Env, inner.Words = append(inner.Env, inner.Words[0]), inner.Words[1:]
		}
		// Only env reads settings. To the others, "LANG=C/x" is a program's path.
		effect.Harmless = effect.Harmless && (inner.Env == nil || path.Base(call.Words[0]) == "env")
		effect.Unsure = effect.Unsure || strings.Contains(strings.Join(inner.Env, ""), word.Any)
		if len(inner.Words) > 0 {
			effect.Inner = []Inner{inner}
		}
	}
	if w.refine != nil {
		w.refine(a, &effect)
	}
	return effect
}

func refineEnv(a arguments, e *Effect) {
	if len(e.Inner) == 0 {
		e.Harmless, e.Danger = false, Environment
		return
	}
	for _, dir := range a.values("-C --chdir") {
		e.Inner[0].Dir = dir
	}
}

// refineExec refuses exec alone, whose redirections last for the rest of the script.
func refineExec(a arguments, e *Effect) {
	e.forbid(a, "-a")
	e.Harmless = e.Harmless && len(a.operands) > 0
}

func refineCommand(a arguments, e *Effect) {
	if a.has("-v -V") {
		e.Inner, e.Wraps = nil, false
	}
}

const xargsOptions options = `-0 -r -t -x -n= -L= -P= -s= -I= -i? -d= -a< --null --no-run-if-empty --verbose --max-args=
	--max-lines? --max-procs= --replace? --delimiter= --arg-file<`

func describeXargs(call Call) Effect {
	a := xargsOptions.parseLeading(call.args())
	effect := a.effect(xargsOptions)
	if len(a.operands) == 0 {
		return effect
	}
	input := call.Input
	otherDelimiter := slices.ContainsFunc(a.values("-d --delimiter"), func(d string) bool { return d != `\n` && d != "\n" })
	if a.has("-a --arg-file") || otherDelimiter {
		input = Stream{}
	}
	inner := Inner{Words: a.operands}
	if placeholders := a.values("-I -i --replace"); placeholders != nil {
		item := input.Item(call.Lists, !a.has("-0 --null -d --delimiter"))
		inner.Words = replaced(inner.Words, cmp.Or(placeholders[len(placeholders)-1], "{}"), strings.ReplaceAll(item, word.Any, word.One))
	} else {
		item := strings.ReplaceAll(input.Item(call.Lists, !a.has("-0 --null -d --delimiter")), word.One, word.Any)
		inner.Words = append(slices.Clip(inner.Words), item, item)
	}
	effect.Inner, effect.Repeats = []Inner{inner}, true
	return effect
}

const shellOptions options = "-c -l -e -u -x -n -s -o= --login --noprofile --norc"

func describeShell(call Call) Effect {
	a := shellOptions.parseLeading(call.args())
	effect := a.effect(shellOptions)
	name := path.Base(call.Words[0])
	// An option that we do not know may take a value, and then we would not see the script.
	effect.Unsure = effect.Unsure || a.unlisted != "" || len(a.operands) > 0 && strings.HasPrefix(a.operands[0], "+") ||
		slices.ContainsFunc(a.values("-o"), func(setting string) bool { return !IsPlainShellSetting(setting) })
	effect.Harmless = effect.Harmless && !effect.Unsure && name != "fish"
	script := Script{Posix: among("sh dash ash", name)}
	switch {
	case a.has("-c") && len(a.operands) > 0:
		script.Text, script.Params = a.operands[0], a.operands[1:]
		effect.Inner, effect.Wraps = []Inner{{Script: &script, Input: call.Input}}, true
	case len(a.operands) > 0 && !a.has("-s") && !isStandardInput(a.operands[0]):
		effect.Harmless = effect.Harmless && a.has("-n")
		effect.use(Read, a.operands[0])
		effect.mention(a.operands[1:])
	case call.Input.Fetched:
		effect.Harmless, effect.Danger = false, RemoteCode
	case call.Input.HasText:
		script.Text, effect.Harmless = call.Input.Text, false
		effect.Inner = []Inner{{Script: &script}}
	default:
		effect.Harmless, effect.Unsure = false, true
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
		if effect.Unsure = isStandardInput(args[0]); effect.Unsure && call.Input.Fetched {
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
	return name == "." || among("sh bash dash zsh ksh ash fish eval source python node ruby perl php deno bun lua pwsh powershell osascript",
		strings.TrimRight(name, "0123456789."))
}
