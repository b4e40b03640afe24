package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// set gives a variable a value. If that can change what later commands do, as with PATH, the assignment becomes an
// operation of its own, which needs a rule.
func (t *tracer) set(name, value string, at state) state {
	setting := name + "=" + value
	if command.AffectsCommands(name) && !command.IsInertSetting(setting) {
		op := Operation{Kind: Construct, Text: word.Show(setting), Settings: []string{setting}}
		t.operations = append(t.operations, op)
	}
	at.dotGlob = at.dotGlob || name == "GLOBIGNORE"
	return at.with(name, value)
}

func (t *tracer) assign(assignment *syntax.Assign, at state) state {
	return t.set(assignment.Name.Value, t.assigned(assignment, at), at)
}

// assigned gives the value that an assignment leaves. An array is represented by one word that stands for any of its
// elements.
func (t *tracer) assigned(assignment *syntax.Assign, at state) string {
	t.arithmetic(assignment.Index, at)
	value := t.value(assignment.Value, at)
	if assignment.Array != nil {
		var elements []string
		for _, element := range assignment.Array.Elems {
			t.arithmetic(element.Index, at)
			if element.Value != nil {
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

// declare follows export, local, declare, typeset and readonly. Without a name they print the environment.
func (t *tracer) declare(clause *syntax.DeclClause, at state) state {
	op := Operation{Text: t.text(clause)}
	op.ReadOnly, op.Canonical = clause.Variant.Value == "export", []string{clause.Variant.Value}
	named := false
	for _, arg := range slices.Concat(clause.Assigns, clause.Args) {
		if arg.Name == nil {
			option := t.value(arg.Value, at)
			op.Canonical, op.ReadOnly = append(op.Canonical, option), false
			op.Unsure = op.Unsure || !isOneOf(option, "-x", "-r", "-a", "-p")
			continue
		}
		named = true
		value := word.One
		if !arg.Naked {
			value = t.assigned(arg, at)
			at = t.set(arg.Name.Value, value, at)
		} else {
			t.arithmetic(arg.Index, at)
			if slices.Contains(op.Canonical, "-p") {
				// With -p the variable is printed.
				t.variable(arg.Name.Value, at)
			}
		}
		setting := arg.Name.Value + "=" + value
		op.Canonical, op.ReadOnly = append(op.Canonical, setting), op.ReadOnly && command.IsInertSetting(setting)
	}
	if !named && !op.Unsure {
		op.ReadOnly, op.Danger = false, command.Environment
	}
	op.AllowForm, op.Dir, op.Variables = op.Canonical, at.dirs[0].real, t.usedVariables
	t.usedVariables = nil
	t.operations = append(t.operations, op)
	return at
}
