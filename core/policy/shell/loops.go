package shell

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// maxUnrolled is the longest list for which a loop is followed once for each item.
const maxUnrolled = 32

// iteration follows a loop's body once. early covers the states in which break or continue leaves it, and after
// covers those and its normal end.
func (t *tracer) iteration(at state, body func(state) state) (after, early state) {
	outer := len(t.loopExits)
	after, early = body(at), at.asUnreachable()
	for _, exit := range t.loopExits[outer:] {
		early = early.merge(exit)
	}
	return after.merge(early), early
}

// repeatUntilStable follows a loop's body until one more iteration does not change the state.
func (t *tracer) repeatUntilStable(at state, body func(state) state) outcome {
	for !t.tooBig && t.enter() {
		after, _ := t.iteration(at, body)
		t.leave()
		after = at.merge(after)
		if after.equals(at) || at.unreachable {
			break
		}
		at = after
	}
	return at.asOutcome()
}

func (t *tracer) forLoop(clause *syntax.ForClause, at state, input command.Stream) outcome {
	body := func(at state) state { return t.statements(clause.Do, at, input).anyStatus() }
	if counting, ok := clause.Loop.(*syntax.CStyleLoop); ok {
		return t.repeatUntilStable(t.arithmetic(counting.Init, at), func(at state) state {
			return t.arithmetic(counting.Post, body(t.arithmetic(counting.Cond, at)))
		})
	}
	loop, ok := clause.Loop.(*syntax.WordIter)
	if !ok || clause.Select {
		t.record(Unclear, t.text(clause))
		return body(at).asOutcome()
	}
	items := t.fields(loop.Items, at)
	t.flushUsedVariables(loop)
	if len(items) == 0 || len(items) > maxUnrolled || !word.AllKnown(items) {
		item := t.oneOf(items)
		// Without "in", the loop goes over the script's arguments.
		if !loop.InPos.IsValid() {
			item = word.One
		}
		return t.repeatUntilStable(at, func(at state) state { return body(t.set(loop.Name.Value, item, at)) })
	}
	early := at.asUnreachable()
	for _, item := range items {
		var left state
		at, left = t.iteration(t.set(loop.Name.Value, item, at), body)
		early = early.merge(left)
	}
	return at.merge(early).asOutcome()
}

// oneOf gives a single word that stands for any one of the items.
func (t *tracer) oneOf(items []string) string {
	items = slices.Compact(slices.Clone(items))
	switch {
	case !slices.ContainsFunc(items, func(item string) bool { return !isNumber(item) }):
		return word.Number
	case len(items) == 1 && !word.MayBeAnything(items[0]):
		return items[0]
	}
	all, ok := t.lists.ChoicesOfAll(items)
	if !ok {
		return word.One
	}
	return quoted(t.lists.Add(all))
}
