package shell

import (
	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
)

func (t *tracer) statements(list []*syntax.Stmt, at state, input command.Stream) outcome {
	result, fetched := at.asOutcome(), false
	for _, statement := range list {
		result = t.statement(statement, result.anyStatus(), input)
		fetched = fetched || result.output.Fetched
	}
	// Only the output of a single statement is tracked.
	if len(list) > 1 {
		result.output = command.Stream{Fetched: fetched}
	}
	return result
}

// statement follows a statement once for each folder that the shell may be in.
func (t *tracer) statement(statement *syntax.Stmt, at state, input command.Stream) outcome {
	if statement.Background {
		input = command.Stream{Fetched: input.Fetched}
	}
	if pair, ok := statement.Cmd.(*syntax.BinaryCmd); ok && len(statement.Redirs) == 0 {
		return withModifiers(statement, at, t.binary(pair, at, input))
	}
	if !t.enter() {
		return at.asOutcome()
	}
	defer t.leave()
	outer := t.usedVariables
	defer func() { t.usedVariables = outer }()
	var all outcome
	for i, dir := range at.dirs {
		here := at
		if len(at.dirs) > 1 {
			here = at.in(dir)
		}
		one := t.redirected(statement, here, input)
		if i > 0 {
			output := command.Stream{Fetched: one.output.Fetched}
			one = outcome{all.ok.merge(one.ok), all.failed.merge(one.failed), output}
		}
		all = one
	}
	if all.output.Fetched {
		t.downloads = append(t.downloads, t.text(statement))
	}
	return withModifiers(statement, at, all)
}

// withModifiers applies a statement's "&", which runs it in a subshell, or its "!", which swaps success and failure.
func withModifiers(statement *syntax.Stmt, before state, result outcome) outcome {
	switch {
	case statement.Background:
		result.ok, result.failed = before, before
	case statement.Negated:
		result.ok, result.failed = result.failed, result.ok
	}
	return result
}

// flushUsedVariables adds an operation for environment variables that were expanded outside any command, as in an
// assignment or the list of a for loop.
func (t *tracer) flushUsedVariables(node syntax.Node) {
	if len(t.usedVariables) > 0 {
		t.operations = append(t.operations, Operation{Kind: Construct, Text: t.text(node), Variables: t.usedVariables})
		t.usedVariables = nil
	}
}

// binary follows "&&", "||" and pipes.
func (t *tracer) binary(pair *syntax.BinaryCmd, at state, input command.Stream) outcome {
	left := t.statement(pair.X, at, input)
	switch pair.Op {
	case syntax.AndStmt:
		right := t.statement(pair.Y, left.ok, input)
		return outcome{right.ok, left.failed.merge(right.failed), joinedOutput(left, right)}
	case syntax.OrStmt:
		right := t.statement(pair.Y, left.failed, input)
		return outcome{left.ok.merge(right.ok), right.failed, joinedOutput(left, right)}
	}
	piped := left.output
	if pair.Op != syntax.Pipe {
		piped = command.Stream{Fetched: piped.Fetched}
	}
	piped.Piped = true
	right := t.statement(pair.Y, at, piped)
	// zsh runs the last command of a pipe in the shell itself.
	after := at.merge(right.anyStatus())
	return outcome{after, after, right.output}
}

// joinedOutput is the output of two commands together, of which we only know whether it came from the network.
func joinedOutput(left, right outcome) command.Stream {
	return command.Stream{Fetched: left.output.Fetched || right.output.Fetched}
}

// command follows the command of a statement, of whatever kind, after its redirections.
func (t *tracer) command(node syntax.Command, at state, input command.Stream) outcome {
	switch node := node.(type) {
	case nil:
		return at.asOutcome()
	case *syntax.CallExpr:
		return t.simple(node, at, input)
	case *syntax.BinaryCmd:
		return t.binary(node, at, input)
	case *syntax.Block:
		return t.statements(node.Stmts, at, input)
	case *syntax.Subshell:
		return outcome{at, at, t.statements(node.Stmts, at, input).output}
	case *syntax.IfClause:
		return t.branches(node, at, input)
	case *syntax.CaseClause:
		return t.cases(node, at, input)
	case *syntax.WhileClause:
		return t.repeatUntilStable(at, func(at state) state {
			tested := t.statements(node.Cond, at, input).anyStatus()
			return tested.merge(t.statements(node.Do, tested, input).anyStatus())
		})
	case *syntax.ForClause:
		return t.forLoop(node, at, input)
	case *syntax.TimeClause:
		if node.Stmt == nil {
			return at.asOutcome()
		}
		return t.statement(node.Stmt, at, input)
	case *syntax.FuncDecl:
		t.record(Construct, t.text(node))
		// The body is followed once, here, for every later call. Variables may have any value by then.
		whenCalled := at.forgetting(func(name string) bool { return name != "HOME" })
		called := t.statement(node.Body, whenCalled, command.Stream{})
		at.dirs = at.merge(called.anyStatus()).dirs
		return at.asOutcome()
	case *syntax.DeclClause:
		return t.declare(node, at).asOutcome()
	case *syntax.TestClause:
		t.test(node.X, at)
	case *syntax.ArithmCmd:
		at = t.arithmetic(node.X, at)
	case *syntax.LetClause:
		for _, expression := range node.Exprs {
			at = t.arithmetic(expression, at)
		}
	case *syntax.CoprocClause:
		t.record(Construct, t.text(node))
		t.statement(node.Stmt, at, command.Stream{})
	default:
		t.record(Unclear, t.text(node))
	}
	return at.asOutcome()
}

func (t *tracer) branches(clause *syntax.IfClause, at state, input command.Stream) outcome {
	tested := t.statements(clause.Cond, at, input)
	taken, other := t.statements(clause.Then, tested.ok, input), tested.failed.asOutcome()
	switch {
	case len(clause.Cond) == 0:
		return taken
	case clause.Else != nil:
		other = t.branches(clause.Else, tested.failed, input)
	}
	after := taken.anyStatus().merge(other.anyStatus())
	return outcome{after, after, joinedOutput(taken, other)}
}

func (t *tracer) cases(clause *syntax.CaseClause, at state, input command.Stream) outcome {
	t.value(clause.Word, at)
	after := at
	for _, item := range clause.Items {
		for _, pattern := range item.Patterns {
			t.value(pattern, at)
		}
		// An item may fall through into the next.
		after = after.merge(t.statements(item.Stmts, after, input).anyStatus())
	}
	return after.asOutcome()
}
