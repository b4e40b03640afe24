package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// maxTurns is the longest list for which a loop is followed turn by turn.
const maxTurns = 32

func (t *tracer) statements(list []*syntax.Stmt, at state, input command.Stream) outcome {
	result, fetched := at.goesOn(), false
	for _, statement := range list {
		result = t.statement(statement, result.either(), input)
		fetched = fetched || result.output.Fetched
	}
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
		return finish(statement, at, t.pair(pair, at, input))
	}
	if !t.enter() {
		return at.goesOn()
	}
	defer t.leave()
	outer := t.exposed
	defer func() { t.exposed = outer }()
	var all outcome
	for i, dir := range at.dirs {
		here := at
		if len(at.dirs) > 1 {
			here = at.in(dir)
		}
		one := t.redirected(statement, here, input)
		if i > 0 {
			one = outcome{all.ok.or(one.ok), all.failed.or(one.failed), command.Stream{Fetched: one.output.Fetched}}
		}
		all = one
	}
	if all.output.Fetched {
		t.downloads = append(t.downloads, t.text(statement))
	}
	return finish(statement, at, all)
}

func finish(statement *syntax.Stmt, before state, result outcome) outcome {
	switch {
	case statement.Background:
		result.ok, result.failed = before, before
	case statement.Negated:
		result.ok, result.failed = result.failed, result.ok
	}
	return result
}

// flushExposed makes a step of variables that were used outside any command.
func (t *tracer) flushExposed(node syntax.Node) {
	if len(t.exposed) > 0 {
		t.steps = append(t.steps, Step{Kind: Construct, Text: t.text(node), Variables: t.exposed})
		t.exposed = nil
	}
}

func (t *tracer) pair(pair *syntax.BinaryCmd, at state, input command.Stream) outcome {
	left := t.statement(pair.X, at, input)
	switch pair.Op {
	case syntax.AndStmt:
		right := t.statement(pair.Y, left.ok, input)
		return outcome{right.ok, left.failed.or(right.failed), joined(left, right)}
	case syntax.OrStmt:
		right := t.statement(pair.Y, left.failed, input)
		return outcome{left.ok.or(right.ok), right.failed, joined(left, right)}
	}
	piped := left.output
	if pair.Op != syntax.Pipe {
		piped = command.Stream{Fetched: piped.Fetched}
	}
	piped.Piped = true
	right := t.statement(pair.Y, at, piped)
	// zsh runs the last command of a pipe in the shell itself.
	after := at.or(right.either())
	return outcome{after, after, right.output}
}

func joined(left, right outcome) command.Stream {
	return command.Stream{Fetched: left.output.Fetched || right.output.Fetched}
}

func (t *tracer) compound(node syntax.Command, at state, input command.Stream) outcome {
	switch node := node.(type) {
	case nil:
		return at.goesOn()
	case *syntax.CallExpr:
		return t.simple(node, at, input)
	case *syntax.BinaryCmd:
		return t.pair(node, at, input)
	case *syntax.Block:
		return t.statements(node.Stmts, at, input)
	case *syntax.Subshell:
		return outcome{at, at, t.statements(node.Stmts, at, input).output}
	case *syntax.IfClause:
		return t.branches(node, at, input)
	case *syntax.CaseClause:
		return t.cases(node, at, input)
	case *syntax.WhileClause:
		return t.repeat(at, func(at state) state {
			tested := t.statements(node.Cond, at, input).either()
			return tested.or(t.statements(node.Do, tested, input).either())
		})
	case *syntax.ForClause:
		return t.forLoop(node, at, input)
	case *syntax.TimeClause:
		if node.Stmt == nil {
			return at.goesOn()
		}
		return t.statement(node.Stmt, at, input)
	case *syntax.FuncDecl:
		t.note(Construct, t.text(node))
		called := t.statement(node.Body, at.forgetting(func(name string) bool { return name != "HOME" }), command.Stream{})
		at.dirs = at.or(called.either()).dirs
		return at.goesOn()
	case *syntax.DeclClause:
		return t.declare(node, at).goesOn()
	case *syntax.TestClause:
		t.test(node.X, at)
	case *syntax.ArithmCmd:
		at = t.arithmetic(node.X, at)
	case *syntax.LetClause:
		for _, expression := range node.Exprs {
			at = t.arithmetic(expression, at)
		}
	case *syntax.CoprocClause:
		t.note(Construct, t.text(node))
		t.statement(node.Stmt, at, command.Stream{})
	default:
		t.note(Unclear, t.text(node))
	}
	return at.goesOn()
}

func (t *tracer) branches(clause *syntax.IfClause, at state, input command.Stream) outcome {
	tested := t.statements(clause.Cond, at, input)
	taken, other := t.statements(clause.Then, tested.ok, input), tested.failed.goesOn()
	switch {
	case len(clause.Cond) == 0:
		return taken
	case clause.Else != nil:
		other = t.branches(clause.Else, tested.failed, input)
	}
	after := taken.either().or(other.either())
	return outcome{after, after, joined(taken, other)}
}

func (t *tracer) cases(clause *syntax.CaseClause, at state, input command.Stream) outcome {
	t.value(clause.Word, at)
	after := at
	for _, item := range clause.Items {
		for _, pattern := range item.Patterns {
			t.value(pattern, at)
		}
		// An item may fall through into the next.
		after = after.or(t.statements(item.Stmts, after, input).either())
	}
	return after.goesOn()
}

// turn follows a loop's body once, and covers the states in which it may be left early.
func (t *tracer) turn(at state, body func(state) state) (after, left state) {
	outer := len(t.exits)
	after, left = body(at), at.ended()
	for _, exit := range t.exits[outer:] {
		left = left.or(exit)
	}
	return after.or(left), left
}

// repeat follows a loop's body until another turn could show nothing new.
func (t *tracer) repeat(at state, body func(state) state) outcome {
	for !t.tooBig && t.enter() {
		after, _ := t.turn(at, body)
		t.leave()
		if after = at.or(after); after.equals(at) || at.unreachable {
			break
		}
		at = after
	}
	return at.goesOn()
}

func (t *tracer) forLoop(clause *syntax.ForClause, at state, input command.Stream) outcome {
	body := func(at state) state { return t.statements(clause.Do, at, input).either() }
	if counting, ok := clause.Loop.(*syntax.CStyleLoop); ok {
		return t.repeat(t.arithmetic(counting.Init, at), func(at state) state {
			return t.arithmetic(counting.Post, body(t.arithmetic(counting.Cond, at)))
		})
	}
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok || clause.Select {
		t.note(Unclear, t.text(clause))
		return body(at).goesOn()
	}
	items := t.fields(loop.Items, at)
	t.flushExposed(loop)
	if len(items) == 0 || len(items) > maxTurns || !word.AllKnown(items) {
		item := t.oneOf(items)
		if !loop.InPos.IsValid() {
			item = word.One
		}
		return t.repeat(at, func(at state) state { return body(t.set(loop.Name.Value, item, at)) })
	}
	early := at.ended()
	for _, item := range items {
		var left state
		at, left = t.turn(t.set(loop.Name.Value, item, at), body)
		early = early.or(left)
	}
	return at.or(early).goesOn()
}

// oneOf gives a word that stands for each of these.
func (t *tracer) oneOf(items []string) string {
	items = slices.Compact(slices.Clone(items))
	switch {
	case !slices.ContainsFunc(items, func(item string) bool { return !isNumber(item) }):
		return word.Number
	case len(items) == 1 && !word.IsOpen(items[0]):
		return items[0]
	}
	all, ok := t.lists.Each(items)
	if !ok {
		return word.One
	}
	return quoted(t.lists.Add(all))
}
