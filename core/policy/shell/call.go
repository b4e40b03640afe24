package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// simple follows a simple command: assignments, a program with its arguments, or both.
func (t *tracer) simple(call *syntax.CallExpr, at state, input command.Stream) outcome {
	if len(call.Args) == 0 {
		for _, assignment := range call.Assigns {
			at = t.assign(assignment, at)
		}
		return at.asOutcome()
	}
	words := t.fields(call.Args, at)
	var settings []string
	for _, assignment := range call.Assigns {
		settings = append(settings, assignment.Name.Value+"="+t.assigned(assignment, at))
	}
	op := Operation{Text: t.text(call), Variables: t.usedVariables}
	t.usedVariables = nil
	if len(words) == 0 {
		// The words expanded to nothing, so the settings become assignments that stay in force.
		t.operations = append(t.operations, Operation{Kind: Unclear, Text: op.Text, Variables: op.Variables})
		return at.asOutcome()
	}
	if onlyTestsPresence(words, op.Text) {
		op.Variables = nil
	}
	return t.invoke(op, words, settings, at, input)
}

// onlyTestsPresence reports whether a command only asks if a variable is empty, which reveals nothing of its value.
// With a pattern, as in ${KEY#a}, repeated tests could reveal it.
func onlyTestsPresence(words []string, text string) bool {
	isTest := words[0] == "test" && len(words) == 3 || words[0] == "[" && len(words) == 4
	return isTest && (words[1] == "-n" || words[1] == "-z") && !strings.ContainsAny(text, "#%/")
}

// invoke follows one command whose words are expanded, in one folder, and adds it as an operation. settings are the
// NAME=value words before it.
func (t *tracer) invoke(op Operation, words, settings []string, at state, input command.Stream) outcome {
	if !t.enter() {
		return at.asOutcome()
	}
	defer t.leave()
	for _, setting := range settings {
		if !command.IsInertFor(words, setting) {
			op.Settings = append(op.Settings, setting)
		}
	}
	op.Piped = input.Piped
	downloads := t.downloads
	result, isBuiltin := t.builtin(&op, words, settings, at, input)
	if isBuiltin {
		op.AllowForm, op.Canonical, op.Dir = words, words, at.dirs[0].real
	} else {
		op.Effect = command.Describe(command.Call{
			Words:       words,
			Dir:         at.dirs[0].real,
			Input:       input,
			Lists:       &t.lists,
			AfterGit:    t.afterGit,
			AfterIgnore: t.afterIgnore,
		})
		result = t.followInner(&op, words[0], settings, at)
		t.noteChanges(op)
	}
	if runsDownload(op, downloads) {
		op.Danger = command.RemoteCode
	}
	t.operations = append(t.operations, op)
	return result
}

// followInner follows the commands that a command starts, and makes them its children.
func (t *tracer) followInner(op *Operation, program string, settings []string, at state) outcome {
	result := outcome{at, at, op.Output}
	op.Children = t.collect(func() {
		for _, inner := range op.Inner {
			within := at
			if dir := command.Enter(op.Dir, inner.Dir); dir != at.dirs[0].real {
				within = at.in(folder{shown: dir, real: dir})
			}
			var ran outcome
			if inner.Script != nil {
				op.Script = inner.Script.Text
				child := t.childShell(within, settings, inner.Script.Params)
				ran = t.script(*inner.Script, child, inner.Input)
			} else {
				// xargs and find repeat a word to stand for several, and it is shown once.
				shown := slices.Concat(inner.Env, slices.Compact(slices.Clone(inner.Words)))
				text := word.Show(strings.Join(shown, " "))
				allSettings := slices.Concat(settings, inner.Env)
				ran = t.invoke(Operation{Text: text}, inner.Words, allSettings, within, inner.Input)
			}
			if op.PassesOutput {
				result.output = ran.output
			} else if op.RepeatsInner {
				result.output.Lines = ran.output.Lines
			}
			result.output.Fetched = result.output.Fetched || ran.output.Fetched
			// These two run the command in the same shell, so a cd within them lasts.
			if program == "command" || program == "builtin" {
				result.ok, result.failed = ran.ok, ran.failed
			}
		}
	})
	return result
}

// childShell is the state in which a new shell starts: it has the settings and the parameters $0 to $9, and none of
// the variables that the script has set, except HOME.
func (t *tracer) childShell(at state, settings, params []string) state {
	at.vars = map[string]string{"HOME": at.vars["HOME"]}
	for _, setting := range settings {
		name, value, _ := strings.Cut(setting, "=")
		at.vars[name] = value
	}
	for i, param := range params[:min(len(params), len("0123456789"))] {
		at.vars[string(rune('0'+i))] = quoted(param)
	}
	if len(params) > 1 {
		at.vars["@"] = t.oneOf(params[1:])
	}
	return at
}

func isOneOf(name string, names ...string) bool { return slices.Contains(names, name) }
