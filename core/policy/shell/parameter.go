package shell

import (
	"cmp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// variable gives a variable's value. If that comes from the environment and may be secret, it adds the name to
// usedVariables.
func (t *tracer) variable(name string, at state) string {
	if value, ok := at.vars[name]; ok && name != "PWD" {
		return value
	}
	switch {
	case name == "PWD":
		return cmp.Or(at.dirs[0].shown, word.One)
	case isOneOf(name, "?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "UID", "EUID", "PPID", "PIPESTATUS"):
		return word.Number
	case name == "USER" || name == "LOGNAME":
		return word.Name
	case !isPositional(name) && !command.IsPrintable(name):
		t.usedVariables = append(t.usedVariables, name)
	}
	return word.One
}

func isWholeArray(part syntax.WordPart) bool {
	parameter, ok := part.(*syntax.ParamExp)
	return ok && parameter.Param != nil && !parameter.Length &&
		(parameter.Param.Value == "@" || isEveryIndex(parameter.Index))
}

func isEveryIndex(index syntax.ArithmExpr) bool {
	w, ok := index.(*syntax.Word)
	return ok && (w.Lit() == "@" || w.Lit() == "*")
}

// parameter follows ${...} and gives its value. Forms that assign (${x:=a}), name another variable (${!x}) or can run
// code (${x@P}) are unclear.
func (t *tracer) parameter(p *syntax.ParamExp, at state) string {
	assignsOrEvaluates := p.Exp != nil &&
		isOperator(p.Exp.Op, syntax.OtherParamOps, syntax.AssignUnset, syntax.AssignUnsetOrNull)
	if p.Param == nil || p.Excl || assignsOrEvaluates {
		t.record(Unclear, t.text(p))
		if p.Exp != nil {
			t.value(p.Exp.Word, at)
		}
		return word.One
	}
	if !isEveryIndex(p.Index) {
		t.arithmetic(p.Index, at)
	}
	operands := t.operands(p, at)
	switch {
	case p.Length:
		return word.Number
	case p.Exp != nil && isOperator(p.Exp.Op, syntax.AlternateUnset, syntax.AlternateUnsetOrNull):
		return word.One
	}
	value := t.variable(p.Param.Value, at)
	switch {
	case p.Index != nil && word.Known(value) && !isEveryIndex(p.Index):
		return t.oneOf([]string{value, ""})
	case p.Exp == nil && p.Repl == nil && p.Slice == nil:
		return value
	case !word.Known(value) || strings.ContainsAny(operands, "$`&") || isPositional(p.Param.Value):
		return word.One
	}
	// The value and the operands are known, so the library can work out the result.
	alone := expand.FuncEnviron(func(name string) string {
		if name == p.Param.Value {
			return value
		}
		return at.vars[name]
	})
	text, err := expand.Literal(&expand.Config{Env: alone}, &syntax.Word{Parts: []syntax.WordPart{p}})
	if err != nil || value == "" || len(value)*len(operands) > MaxLength {
		return word.One
	}
	return text
}

func isOperator(operator syntax.ParExpOperator, others ...syntax.ParExpOperator) bool {
	return slices.Contains(others, operator)
}

// operands follows the words within ${...}, and returns them as they were written.
func (t *tracer) operands(p *syntax.ParamExp, at state) (written string) {
	var words []*syntax.Word
	switch {
	case p.Exp != nil:
		words = []*syntax.Word{p.Exp.Word}
	case p.Repl != nil:
		words = []*syntax.Word{p.Repl.Orig, p.Repl.With}
	case p.Slice != nil:
		t.arithmetic(p.Slice.Offset, at)
		t.arithmetic(p.Slice.Length, at)
		return t.text(p)[1:]
	}
	for _, w := range words {
		if w != nil && len(w.Parts) > 0 {
			t.value(w, at)
			written += t.text(w)
		}
	}
	// Within double quotes, shells disagree on whether single quotes here protect a substitution.
	quotesAreAmbiguous := strings.Contains(written, "'") && strings.ContainsAny(written, "$`")
	if quotesAreAmbiguous || strings.Contains(written, "<(") || strings.Contains(written, ">(") {
		t.record(Unclear, t.text(p))
	}
	return written
}
