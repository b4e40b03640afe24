package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// arithmetic follows an arithmetic expression. The shell evaluates the text of each variable in it as a further
// expression, and runs any substitution that it finds there. So an operand is unclear unless it is known to be a
// number.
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
		if strings.HasSuffix(node.Op.String(), "=") && !isOneOf(node.Op.String(), "==", "!=", "<=", ">=") {
			return at.merge(t.setNumber(node.X, at))
		}
	case *syntax.Word:
		t.checkNumber(node, at)
	default:
		t.record(Unclear, t.text(node))
	}
	return at
}

// setNumber follows an assignment within an arithmetic expression.
func (t *tracer) setNumber(target syntax.ArithmExpr, at state) state {
	if name, ok := target.(*syntax.Word); ok && syntax.ValidName(name.Lit()) {
		return t.set(name.Lit(), word.Number, at)
	}
	t.record(Unclear, t.text(target))
	return at
}

// checkNumber marks an arithmetic operand as unclear unless it is a number, or a variable that holds one. A local
// variable that was never set counts as zero.
func (t *tracer) checkNumber(w *syntax.Word, at state) {
	value := t.value(w, at)
	if _, isSet := at.vars[value]; syntax.ValidName(value) && (isSet || !isLocalName(value)) {
		value = t.variable(value, at)
	} else if syntax.ValidName(value) {
		return
	}
	if !isNumber(strings.TrimPrefix(strings.TrimSpace(value), "-")) {
		t.record(Unclear, t.text(w))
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
		used := t.usedVariables
		t.test(node.X, at)
		if onlyTestsPresence([]string{"test", node.Op.String(), ""}, t.text(node)) {
			t.usedVariables = used
		}
		// The shell evaluates the operand of -v and -R, which can run code unless it is a plain name.
		name, isWord := node.X.(*syntax.Word)
		isPlainName := isWord && syntax.ValidName(name.Lit())
		if (node.Op == syntax.TsVarSet || node.Op == syntax.TsRefVar) && !isPlainName {
			t.record(Unclear, t.text(node))
		}
	case *syntax.BinaryTest:
		isArithmetic := isOneOf(node.Op.String(), "-eq", "-ne", "-lt", "-le", "-gt", "-ge")
		for _, side := range []syntax.TestExpr{node.X, node.Y} {
			if w, ok := side.(*syntax.Word); ok && isArithmetic {
				t.checkNumber(w, at)
			} else {
				t.test(side, at)
			}
		}
	}
}
