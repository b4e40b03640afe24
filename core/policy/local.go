package policy

import (
	"fmt"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// findLocal gives the allowance of the rule Local, if that is in force. The same word in a prohibition turns it off.
func (p *Policy) findLocal() allowance {
	find := func(l *ruleList) (core.Rule, bool) {
		return l.find(func(r rule.Rule) bool { return r.Tool == rule.Local })
	}
	for _, list := range p.prohibitions() {
		if _, ok := find(list.ruleList); ok {
			return allowance{}
		}
	}
	if !p.sandbox.view.HoldsCommands {
		return allowance{}
	}
	return p.findAllowance(find)
}

func (p *Policy) hasLocal() bool { return p.local.level > levelNone }

// withoutLocal gives an evaluator for checks to which Local does not apply. Findings added to it are lost.
func (e *evaluator) withoutLocal() *evaluator {
	if !e.underLocal {
		return e
	}
	strict := *e
	strict.underLocal = false
	return &strict
}

func isGit(op shell.Operation) bool { return len(op.Canonical) > 0 && op.Canonical[0] == "git" }

// usesDoor reports whether a command is one that Veglia carries out with the owner's login. Local does not cover it.
func usesDoor(op shell.Operation) bool {
	if isGit(op) {
		return len(op.Canonical) > 1 && slices.Contains([]string{"push", "fetch", "pull"}, op.Canonical[1])
	}
	return len(op.Canonical) > 0 && op.Canonical[0] == "gh"
}

// dangerInside gives the danger that a command still has when it runs in the sandbox, if any.
func (e *evaluator) dangerInside(op shell.Operation, danger command.Danger) command.Danger {
	switch {
	case danger == command.Publish, danger == command.ForcePush, usesDoor(op):
		return danger
	case danger == command.Discard && e.mayTouchOthersWork(op):
		return danger
	case stashes(op) && e.mayTouchOthersWork(op):
		return command.Stash
	}
	return ""
}

// localFinding allows an operation to which no prohibition surely applies. If one may, the agent is asked to write the
// command so that it can be checked: the owner would not know either.
func (e *evaluator) localFinding(op shell.Operation, unsure bool, allowed allowance) finding {
	if unsure || op.Kind == shell.Unparsed {
		if doubtful, ok := e.findDoubtfulRule(op); ok && allowed.level < levelGranted {
			const advice = "This was not run, because it cannot be checked against the rule %s. Nobody needs to be " +
				"asked: write valid bash with the program and its arguments spelled out, with no variable or " +
				"substitution in their place, and try again."
			reason := core.Say("policy.unchecked").WithPhrase("Rule", ruleName(doubtful))
			refusal := findingAbout(core.Deny, op.Text, reason)
			refusal.Rule, refusal.advice = doubtful, fmt.Sprintf(advice, doubtful.Text)
			return refusal
		}
	} else if isPlainRead(op) {
		return onlyReads(op.Text)
	}
	return allowed.or(e.local).allows(op.Text)
}

// findDoubtfulRule finds a prohibition that an operation may break.
func (e *evaluator) findDoubtfulRule(op shell.Operation) (core.Rule, bool) {
	mayForbid := func(c rule.Command) bool {
		switch {
		case op.Kind != shell.Command:
			return op.HidesCode || c.IsMentionedIn(e.action.Command) && op.Kind == shell.Unparsed
		case word.Known(op.Canonical[0]) || len(c.Words()) == 0:
			return op.HidesCode || c.Forbids(op.Canonical) != word.No
		}
		// The unknown program could be the rule's. If it may split into more words, it could bring the arguments too.
		asRuled := slices.Concat(c.Words()[:1], op.Canonical[1:])
		return word.MaySplit(op.Canonical[0]) || c.Forbids(asRuled) != word.No
	}
	for _, list := range e.prohibitions() {
		if matched, ok := list.findCommand(mayForbid); ok {
			return matched, true
		}
	}
	return core.Rule{}, false
}

// evaluateTooBig evaluates a script that could not be followed. Local covers it, unless it could break a prohibition.
func (e *evaluator) evaluateTooBig() {
	if _, mayBreakRule := e.findDoubtfulRule(shell.Operation{Kind: shell.Unparsed}); e.underLocal && !mayBreakRule {
		e.add(e.local.allows(oneLine(e.action.Command)))
	} else {
		e.refuseTooBig()
	}
}

func (p *Policy) hasReadProhibition() bool {
	return len(p.deny.reads)+len(p.serious.reads)+len(p.ask.reads) > 0
}

// needsProtection reports whether a use of a secret or steering file is still serious under Local.
func (e *evaluator) needsProtection(keys []string, file disk.File, use command.Use) bool {
	key, writes := keys[0], use == command.Write
	// The request of an ask rule would uncover the file, so it must say what the file is.
	if _, isAsked := e.ask.matchingPath(writes, keys...); isAsked {
		return true
	}
	access := e.sandbox.access(key)
	switch {
	case e.action.Tool != core.ToolBash && access != core.Writable:
		// A file tool is shown what it was allowed, and it can reach the agent's login.
		return !e.toolWritesInside(file)
	case access <= core.NotShown, writes && access == core.Readable, placeList(kernelFolders).contains(key):
		return false
	case writes && slices.ContainsFunc(keys, e.places.isSteering), writes && e.places.isSystem(key):
		return true
	}
	// The credentials that were there at the start are hidden, except those that git has. Any other is the run's own.
	return e.places.isSecret(key, file) && e.isTracked(file.Real)
}

// toolWritesInside reports whether a file tool's write stays in the sandbox. The home folder does not count, since the
// agent's is neither its commands' nor the owner's.
func (e *evaluator) toolWritesInside(file disk.File) bool {
	key := e.anchors.Case.Key(file.Real)
	access := e.sandbox.access(key)
	return access == core.Writable || access == core.NotShown && e.sandbox.isScratch(key)
}

func (p *Policy) isTracked(name string) bool {
	names, _ := p.tracked.In(disk.FindRepo(p.anchors.Dir).Root)
	return slices.Contains(names, name)
}
