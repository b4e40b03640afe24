package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// builtin follows a command that reads or changes the shell's own state, and fills in its operation. For any other
// command, isBuiltin is false.
func (t *tracer) builtin(
	op *Operation, words, settings []string, at state, input command.Stream,
) (result outcome, isBuiltin bool) {
	args := words[1:]
	result = at.asOutcome()
	switch words[0] {
	case "cd", "pushd", "popd":
		op.ReadOnly, op.Names = true, []string{destination(words[0], withoutOptions(args), at)}
		return t.changeFolder(words[0], args, at), true
	case "pwd":
		op.ReadOnly = true
		if len(args) == 0 {
			result.output = command.TextStream(cmp.Or(at.dirs[0].shown, word.One))
		}
	case "exit", "break", "continue":
		op.ReadOnly = isNumber(strings.Join(args, ""))
		if words[0] != "exit" {
			t.loopExits = append(t.loopExits, at)
		} else if len(args) <= 1 {
			return at.asUnreachable().asOutcome(), true
		}
	case "read":
		return t.read(op, args, settings, at, input).asOutcome(), true
	case "set":
		return setOptions(op, args, at).asOutcome(), true
	case "shift":
		op.ReadOnly = isNumber(strings.Join(args, ""))
		return at.forgetting(isPositional).asOutcome(), true
	case "shopt":
		op.ReadOnly = slices.Equal(args, []string{"-s", "globstar"})
		// Any other option might be dotglob.
		at.dotGlob = at.dotGlob || !op.ReadOnly
		return at.asOutcome(), true
	case "unset":
		return t.unset(op, args, at).asOutcome(), true
	case "eval":
		script := command.Script{Text: strings.Join(args, " ")}
		op.Children = t.collect(func() { result = t.script(script, at, input) })
	case "trap":
		args = withoutOptions(args)
		if len(args) > 1 {
			op.Children = t.collect(func() { t.script(command.Script{Text: args[0]}, at, command.Stream{}) })
		}
	case "hash":
		op.ReadOnly = word.AllKnown(args) && len(withoutOptions(args)) == len(args)
		op.Unsure = !op.ReadOnly
	case "mapfile", "readarray":
		op.ReadOnly = len(args) == 2 && args[0] == "-t" && syntax.ValidName(args[1])
		if op.ReadOnly {
			return t.set(args[1], quoted(input.Item(&t.lists, false)), at).asOutcome(), true
		}
		op.Unsure = true
	case "alias", "enable", "getopts", "export", "declare", "typeset", "local", "readonly", "let":
		// The last six have their own nodes in the syntax tree. They get here only when they are written indirectly,
		// as in "command export", and then their arguments have not been parsed as assignments.
		op.Unsure = true
	default:
		return result, false
	}
	return result, true
}

func withoutOptions(args []string) []string {
	for len(args) > 0 && strings.HasPrefix(args[0], "-") && args[0] != "-" {
		args = args[1:]
	}
	return args
}

// read follows the builtin read. A single variable gets a marker for one item of the input, as long as lines are
// split in the usual way.
func (t *tracer) read(op *Operation, args, settings []string, at state, input command.Stream) state {
	op.ReadOnly = true
	_, customSplitting := at.vars["IFS"]
	customSplitting = customSplitting || slices.ContainsFunc(settings, func(setting string) bool {
		return strings.HasPrefix(setting, "IFS=") && setting != "IFS="
	})
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		switch {
		case (args[0] == "-d" || args[0] == "-rd") && len(args) > 1:
			customSplitting, args = customSplitting || args[1] != "", args[1:]
		case args[0] != "-r":
			op.ReadOnly, op.Unsure = false, true
		}
		args = args[1:]
	}
	item := word.One
	if !customSplitting && len(args) == 1 {
		item = quoted(input.Item(&t.lists, true))
	}
	if len(args) == 0 {
		args = []string{"REPLY"}
	}
	for _, name := range args {
		if !syntax.ValidName(name) {
			op.ReadOnly, op.Unsure = false, true
		}
		at = t.set(name, item, at)
	}
	return at
}

// setOptions follows the builtin set. Alone it prints every variable. With anything but the usual options for error
// handling and tracing, it needs a rule and may replace the positional parameters.
func setOptions(op *Operation, args []string, at state) state {
	if len(args) == 0 {
		op.Danger = command.Environment
		return at
	}
	isPlain := func(arg string) bool {
		isOption := len(arg) > 1 && strings.ContainsAny(arg[:1], "-+")
		return command.IsPlainShellSetting(arg) || isOption && strings.Trim(arg[1:], "euxoE") == ""
	}
	op.ReadOnly = !slices.ContainsFunc(args, func(arg string) bool { return !isPlain(arg) })
	if op.ReadOnly {
		return at
	}
	return at.forgetting(isPositional)
}

func (t *tracer) unset(op *Operation, names []string, at state) state {
	op.ReadOnly = true
	for _, name := range withoutOptions(names) {
		if !syntax.ValidName(name) {
			op.ReadOnly, op.Unsure = false, true
		}
		value := ""
		if strings.HasPrefix(names[0], "-") || command.AffectsCommands(name) {
			value = word.One
		}
		at = t.set(name, value, at)
	}
	return at
}
