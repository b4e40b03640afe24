package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// builtin follows a command that reads or changes the shell's own state, and fills in its step.
func (t *tracer) builtin(step *Step, words, settings []string, at state, input command.Stream) (result outcome, isBuiltin bool) {
	args := words[1:]
	result = at.goesOn()
	switch words[0] {
	case "cd", "pushd", "popd":
		step.Harmless = true
		return t.changeFolder(words[0], args, at), true
	case "pwd":
		step.Harmless = true
		if len(args) == 0 {
			result.output = command.Says(cmp.Or(at.dirs[0].shown, word.One))
		}
	case "exit", "break", "continue":
		if step.Harmless = isNumber(strings.Join(args, "")); words[0] != "exit" {
			t.exits = append(t.exits, at)
		} else if len(args) <= 1 {
			return at.ended().goesOn(), true
		}
	case "read":
		return t.read(step, args, settings, at, input).goesOn(), true
	case "set":
		return setOptions(step, args, at).goesOn(), true
	case "shift":
		step.Harmless = isNumber(strings.Join(args, ""))
		return at.forgetting(isPositional).goesOn(), true
	case "shopt":
		step.Harmless = slices.Equal(args, []string{"-s", "globstar"})
		at.dotGlob = at.dotGlob || !step.Harmless
		return at.goesOn(), true
	case "unset":
		return t.unset(step, args, at).goesOn(), true
	case "eval":
		step.Steps = t.collect(func() { result = t.script(command.Script{Text: strings.Join(args, " ")}, at, input) })
	case "trap":
		if args = withoutOptions(args); len(args) > 1 {
			step.Steps = t.collect(func() { t.script(command.Script{Text: args[0]}, at, command.Stream{}) })
		}
	case "hash":
		step.Harmless = word.AllKnown(args) && len(withoutOptions(args)) == len(args)
		step.Unsure = !step.Harmless
	case "mapfile", "readarray":
		if step.Harmless = len(args) == 2 && args[0] == "-t" && syntax.ValidName(args[1]); step.Harmless {
			return t.set(args[1], quoted(input.Item(&t.lists, false)), at).goesOn(), true
		}
		step.Unsure = true
	case "alias", "enable", "getopts", "export", "declare", "typeset", "local", "readonly", "let":
		// The parser has nodes for the last six, so here they come in disguise.
		step.Unsure = true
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

func (t *tracer) read(step *Step, args, settings []string, at state, input command.Stream) state {
	step.Harmless = true
	_, oddFields := at.vars["IFS"]
	oddFields = oddFields || slices.ContainsFunc(settings, func(s string) bool { return strings.HasPrefix(s, "IFS=") && s != "IFS=" })
	for len(args) > 0 && strings.HasPrefix(args[0], "-") {
		switch {
		case (args[0] == "-d" || args[0] == "-rd") && len(args) > 1:
			oddFields, args = oddFields || args[1] != "", args[1:]
		case args[0] != "-r":
			step.Harmless, step.Unsure = false, true
		}
		args = args[1:]
	}
	item := word.One
	if !oddFields && len(args) == 1 {
		item = quoted(input.Item(&t.lists, true))
	}
	if len(args) == 0 {
		args = []string{"REPLY"}
	}
	for _, name := range args {
		if !syntax.ValidName(name) {
			step.Harmless, step.Unsure = false, true
		}
		at = t.set(name, item, at)
	}
	return at
}

func setOptions(step *Step, args []string, at state) state {
	if len(args) == 0 {
		step.Danger = command.Environment
		return at
	}
	isPlain := func(arg string) bool {
		return command.IsPlainShellSetting(arg) || len(arg) > 1 && strings.ContainsAny(arg[:1], "-+") && strings.Trim(arg[1:], "euxoE") == ""
	}
	if step.Harmless = !slices.ContainsFunc(args, func(arg string) bool { return !isPlain(arg) }); step.Harmless {
		return at
	}
	return at.forgetting(isPositional)
}

func (t *tracer) unset(step *Step, names []string, at state) state {
	step.Harmless = true
	for _, name := range withoutOptions(names) {
		if !syntax.ValidName(name) {
			step.Harmless, step.Unsure = false, true
		}
		value := ""
		if strings.HasPrefix(names[0], "-") || command.Steers(name) {
			value = word.One
		}
		at = t.set(name, value, at)
	}
	return at
}

// set gives a variable a value, which is a step of its own if later commands depend on it.
func (t *tracer) set(name, value string, at state) state {
	if setting := name + "=" + value; command.Steers(name) && !command.IsInertSetting(setting) {
		t.steps = append(t.steps, Step{Kind: Construct, Text: word.Show(setting), Settings: []string{setting}})
	}
	at.dotGlob = at.dotGlob || name == "GLOBIGNORE"
	return at.with(name, value)
}

func (t *tracer) assign(assignment *syntax.Assign, at state) state {
	return t.set(assignment.Name.Value, t.assigned(assignment, at), at)
}

// assigned gives the value that an assignment leaves. An array is a word that stands for each element.
func (t *tracer) assigned(assignment *syntax.Assign, at state) string {
	t.arithmetic(assignment.Index, at)
	value := t.value(assignment.Value, at)
	if assignment.Array != nil {
		var elements []string
		for _, element := range assignment.Array.Elems {
			if t.arithmetic(element.Index, at); element.Value != nil {
				elements = append(elements, t.fields([]*syntax.Word{element.Value}, at)...)
			}
		}
		value = t.oneOf(elements)
	}
	if assignment.Append || assignment.Index != nil {
		t.variable(assignment.Name.Value, at)
		return word.One
	}
	return value
}

// declare follows export, local, declare and their kin.
func (t *tracer) declare(clause *syntax.DeclClause, at state) state {
	step := Step{Text: t.text(clause)}
	step.Harmless, step.Bare = clause.Variant.Value == "export", []string{clause.Variant.Value}
	named := false
	for _, arg := range slices.Concat(clause.Assigns, clause.Args) {
		if arg.Name == nil {
			option := t.value(arg.Value, at)
			step.Bare, step.Harmless = append(step.Bare, option), false
			step.Unsure = step.Unsure || !among(option, "-x", "-r", "-a", "-p")
			continue
		}
		named = true
		value := word.One
		if !arg.Naked {
			value = t.assigned(arg, at)
			at = t.set(arg.Name.Value, value, at)
		} else if t.arithmetic(arg.Index, at); slices.Contains(step.Bare, "-p") {
			t.variable(arg.Name.Value, at)
		}
		setting := arg.Name.Value + "=" + value
		step.Bare, step.Harmless = append(step.Bare, setting), step.Harmless && command.IsInertSetting(setting)
	}
	if !named && !step.Unsure {
		step.Harmless, step.Danger = false, command.Environment
	}
	step.Plain, step.Dir, step.Variables, t.exposed = step.Bare, at.dirs[0].real, t.exposed, nil
	t.steps = append(t.steps, step)
	return at
}
