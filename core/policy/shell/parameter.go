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

// variable gives a variable's value, and notes the use of one from the environment.
func (t *tracer) variable(name string, at state) string {
	if value, ok := at.vars[name]; ok && name != "PWD" {
		return value
	}
	switch {
	case name == "PWD":
		return cmp.Or(at.dirs[0].shown, word.One)
	case among(name, "?", "$", "!", "#", "RANDOM", "SECONDS", "LINENO", "UID", "EUID", "PPID", "PIPESTATUS"):
		return word.Number
	case name == "USER" || name == "LOGNAME":
		return word.Name
	case !isPositional(name) && !command.IsPrintable(name):
		t.exposed = append(t.exposed, name)
	}
	return word.One
}

func isWholeArray(part syntax.WordPart) bool {
	parameter, ok := part.(*syntax.ParamExp)
	return ok && parameter.Param != nil && !parameter.Length && (parameter.Param.Value == "@" || isEveryIndex(parameter.Index))
}

func isEveryIndex(index syntax.ArithmExpr) bool {
	w, ok := index.(*syntax.Word)
	return ok && (w.Lit() == "@" || w.Lit() == "*")
}

// parameter follows ${...}.
func (t *tracer) parameter(p *syntax.ParamExp, at state) string {
	if p.Param == nil || p.Excl || p.Exp != nil && isOperator(p.Exp.Op, syntax.OtherParamOps, syntax.AssignUnset, syntax.AssignUnsetOrNull) {
		t.note(Unclear, t.text(p))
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
	if strings.Contains(written, "'") && strings.ContainsAny(written, "$`") || strings.Contains(written, "<(") || strings.Contains(written, ">(") {
		t.note(Unclear, t.text(p))
	}
	return written
}

// arithmetic follows an expression. The shell evaluates the text of each variable in it, running any
// substitution that it finds there, so only numbers are clear.
func (t *tracer) arithmetic(expression syntax.ArithmExpr, at state) state {
	switch node := expression.(type) {
	case nil:
	case *syntax.ParenArithm:
		return t.arithmetic(node.X, at)
	case *syntax.UnaryArithm:
		at = t.arithmetic(node.X, at)
		if node.Op == syntax.Inc || node.Op == syntax.Dec {
			return t.setNumber(node.X, at)
		}
	case *syntax.BinaryArithm:
		at = t.arithmetic(node.Y, at)
		if node.Op != syntax.Assgn {
			at = t.arithmetic(node.X, at)
		}
		if strings.HasSuffix(node.Op.String(), "=") && !among(node.Op.String(), "==", "!=", "<=", ">=") {
			return at.or(t.setNumber(node.X, at))
		}
	case *syntax.Word:
		t.number(node, at)
	default:
		t.note(Unclear, t.text(node))
	}
	return at
}

func (t *tracer) setNumber(target syntax.ArithmExpr, at state) state {
	if name, ok := target.(*syntax.Word); ok && syntax.ValidName(name.Lit()) {
		return t.set(name.Lit(), word.Number, at)
	}
	t.note(Unclear, t.text(target))
	return at
}

func (t *tracer) number(w *syntax.Word, at state) {
	value := t.value(w, at)
	if _, isSet := at.vars[value]; syntax.ValidName(value) && (isSet || !isLocalName(value)) {
		value = t.variable(value, at)
	} else if syntax.ValidName(value) {
		return
	}
	if !isNumber(strings.TrimPrefix(strings.TrimSpace(value), "-")) {
		t.note(Unclear, t.text(w))
	}
}

// test follows [[ ... ]].
func (t *tracer) test(expression syntax.TestExpr, at state) {
	switch node := expression.(type) {
	case *syntax.Word:
		t.value(node, at)
	case *syntax.ParenTest:
		t.test(node.X, at)
	case *syntax.UnaryTest:
		exposed := t.exposed
		t.test(node.X, at)
		if onlyTestsPresence([]string{"test", node.Op.String(), ""}, t.text(node)) {
			t.exposed = exposed
		}
		if name, ok := node.X.(*syntax.Word); (node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar) && (!ok || !syntax.ValidName(name.Lit())) {
			t.note(Unclear, t.text(node))
		}
	case *syntax.BinaryTest:
		for _, side := range []syntax.TestExpr{node.X, node.Y} {
			if w, ok := side.(*syntax.Word); ok && among(node.Op.String(), "-eq", "-ne", "-lt", "-le", "-gt", "-ge") {
				t.number(w, at)
			} else {
				t.test(side, at)
			}
		}
	}
}
