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
	// ownOperands counts the operands before the command, such as the duration of timeout.
	ownOperands int
	// transparent says that it needs no rule of its own, so that only the command within it is evaluated.
	transparent bool
	danger      Danger
	// script are the options whose value is a shell script.
	script options
	// joins says that it joins its operands with spaces and gives them to a shell.
	joins  bool
	refine func(arguments, *Effect)
}

var asAnotherUser = wrapper{
	options: "-u= -g= -h= -p= -C= -D= -R= -T= -U= -c= --user= --group= --command=",
	script:  "-c --command", danger: Privilege,
}

var wrappers = map[string]wrapper{
	"env": {
		options:     "-i -0 -u= -C= -S= --ignore-environment --unset= --chdir= --split-string=",
		transparent: true, script: "-S --split-string", refine: refineEnv,
	},
	"command": {options: "-p -v -V", transparent: true, refine: refineCommand},
	"builtin": {transparent: true},
	"exec":    {transparent: true, options: "-a=", refine: refineExec},
	"timeout": {
		options:     "-v -k= -s= --kill-after= --signal= --preserve-status --foreground --verbose",
		ownOperands: 1, transparent: true,
	},
	"gtimeout":   {options: "-v -k= -s=", ownOperands: 1, transparent: true},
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
	"taskset":    {ownOperands: 1},
	"chrt":       {ownOperands: 1},
	"strace":     {options: "-e= -p= -s= -o>"},
	"xvfb-run":   {options: "-s= -n="},
	"flock":      {options: "-w= -E= --timeout=", ownOperands: 1},
	"script":     {options: "-c= --command=", script: "-c --command", ownOperands: 1},
	"watch":      {options: "-n= --interval=", joins: true},
	"parallel":   {options: "-j= -n=", joins: true, refine: func(_ arguments, e *Effect) { e.Unsure = true }},
	"npx":        {options: "-p= -c= --package= --call=", script: "-c --call"},
	"bunx":       {},
	"pnpx":       {},
	"uvx":        {options: "--from= --with= --python="},
	"corepack":   {},
	"direnv":     {ownOperands: 2},
	"cross-env":  {},

	"sudo": asAnotherUser, "doas": asAnotherUser, "su": asAnotherUser, "pkexec": asAnotherUser,
	"run0": asAnotherUser, "runuser": asAnotherUser, "sudoedit": asAnotherUser,
	"gosu":    {ownOperands: 1, danger: Privilege},
	"chroot":  {ownOperands: 1, danger: Privilege},
	"nsenter": {options: "-t=", danger: Privilege},
}

func (w wrapper) describe(call Call) Effect {
	a := w.options.parseLeading(call.args())
	effect := a.effect(w.options)
	effect.ReadOnly, effect.PassesOutput, effect.Danger = effect.ReadOnly && w.transparent, w.transparent, w.danger
	if !w.transparent {
		effect.Option = ""
	}
	words := a.operands[min(w.ownOperands, len(a.operands)):]
	// If one of its own operands turns out empty, the command starts at a later word.
	own := a.operands[:len(a.operands)-len(words)]
	effect.Unsure = effect.Unsure || slices.ContainsFunc(own, word.MayBeEmpty)
	switch {
	case a.has(w.script):
		effect.ReadOnly = false
		effect.addScript(strings.Join(append(a.values(w.script), words...), " "))
	case len(words) > 1 && words[0] == "-c":
		effect.ReadOnly = false
		effect.addScript(words[1])
	case w.joins:
		effect.addScript(strings.Join(words, " "))
	case len(words) > 0:
		inner := Inner{Words: words, Input: call.Input}
		for len(inner.Words) > 0 && strings.Contains(word.KnownPrefix(inner.Words[0]), "=") {
			inner.Env, inner.Words = append(inner.Env, inner.Words[0]), inner.Words[1:]
		}
		// Only env reads settings. To the others, "LANG=C/x" is a program's path.
		effect.ReadOnly = effect.ReadOnly && (inner.Env == nil || path.Base(call.Words[0]) == "env")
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

// refineEnv knows that env without a command prints the environment.
func refineEnv(a arguments, e *Effect) {
	if len(e.Inner) == 0 {
		e.ReadOnly, e.Danger = false, Environment
		return
	}
	for _, dir := range a.values("-C --chdir") {
		e.Inner[0].Dir = dir
	}
}

// refineExec does not accept exec without a command, whose redirections last for the rest of the script.
func refineExec(a arguments, e *Effect) {
	e.needsRuleWith(a, "-a")
	e.ReadOnly = e.ReadOnly && len(a.operands) > 0
}

// refineCommand knows that "command -v" only looks a program up.
func refineCommand(a arguments, e *Effect) {
	if a.has("-v -V") {
		e.Inner, e.PassesOutput = nil, false
	}
}

const xargsOptions options = `-0 -r -t -x -n= -L= -P= -s= -I= -i? -d= -a< --null --no-run-if-empty --verbose --max-args=
	--max-lines? --max-procs= --replace? --delimiter= --arg-file<`

// describeXargs gives the inner command a marker for the items of the input. Without a placeholder the marker is
// added twice, since the command may get several items.
func describeXargs(call Call) Effect {
	a := xargsOptions.parseLeading(call.args())
	effect := a.effect(xargsOptions)
	if len(a.operands) == 0 {
		return effect
	}
	input := call.Input
	isNotNewline := func(delimiter string) bool { return delimiter != `\n` && delimiter != "\n" }
	if a.has("-a --arg-file") || slices.ContainsFunc(a.values("-d --delimiter"), isNotNewline) {
		input = Stream{}
	}
	inner := Inner{Words: a.operands}
	item := input.Item(call.Lists, !a.has("-0 --null -d --delimiter"))
	if placeholders := a.values("-I -i --replace"); placeholders != nil {
		placeholder := cmp.Or(placeholders[len(placeholders)-1], "{}")
		inner.Words = replaced(inner.Words, placeholder, strings.ReplaceAll(item, word.Any, word.One))
	} else {
		item = strings.ReplaceAll(item, word.One, word.Any)
		inner.Words = append(slices.Clip(inner.Words), item, item)
	}
	effect.Inner, effect.RepeatsInner = []Inner{inner}, true
	return effect
}
