package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// evaluateScript evaluates the action's shell script: first as a whole, and then each of its operations.
func (e *evaluator) evaluateScript(allowed allowance) {
	script := e.action.Command
	if e.tooBig {
		e.evaluateTooBig()
		return
	}
	e.lists = e.trace.Lists
	for _, text := range e.scriptTexts() {
		allowed = allowed.or(e.scriptAllowance(text))
		e.applyScriptProhibitions(text, allowed)
	}
	for _, op := range e.trace.Operations {
		e.evaluateOperation(op, allowed)
	}
	if len(e.parts) == 0 {
		e.add(onlyReads(script))
	}
}

// scriptTexts gives the script, and the inner one if the whole script is just one shell that runs it. Codex sends every
// script as bash -lc '...', and the owner's rules are written for what is inside.
func (e *evaluator) scriptTexts() []string {
	if ops := e.trace.Operations; len(ops) == 1 && ops[0].ReadOnly && ops[0].Script != "" && ops[0].Settings == nil {
		return []string{e.action.Command, ops[0].Script}
	}
	return []string{e.action.Command}
}

func (e *evaluator) refuseTooBig() {
	const advice = "This command is too big to check, so it was not run. Split it up: one command may have %d KiB, " +
		"%d simple commands and %d levels of nesting. Write long text with a file tool."
	refusal := newFinding(core.Deny, oneLine(e.action.Command), core.Say("policy.too_big"))
	refusal.advice = fmt.Sprintf(advice, shell.MaxLength>>10, shell.MaxOperations, shell.MaxDepth)
	e.add(refusal)
}

// scriptAllowance finds the rule for a whole script, with its pipes and redirections. Its operations inherit it.
func (e *evaluator) scriptAllowance(script string) allowance {
	isThisScript := func(c rule.Command) bool { return c.IsExactly(script) && c.Tool != rule.OwnRepo }
	isExactHere := func(c rule.Command) bool { return isThisScript(c) && e.isExactIn(e.realDir, c) }
	if matched, ok := e.allow.findCommand(isExactHere); ok {
		return allowance{levelExact, matched}
	}
	if _, ok := e.grantedRules.findCommand(isThisScript); ok {
		return allowance{level: levelBroad}
	}
	return allowance{}
}

// applyScriptProhibitions adds a finding for each prohibition that matches a whole script.
func (e *evaluator) applyScriptProhibitions(script string, allowed allowance) {
	forbidsScript := func(c rule.Command) bool {
		// A rule without a shell operator is matched against each command instead.
		hasOperator := strings.ContainsAny(c.Spec, "|;&<>")
		return c.Spec == "" || hasOperator && c.Matches(strings.Join(strings.Fields(script), " "))
	}
	for _, list := range e.prohibitions() {
		if matched, ok := list.findCommand(forbidsScript); ok && !allowed.overrides(list.verdict) {
			e.add(ruleFinding(list.verdict, script, matched))
		}
	}
}

// evaluateOperation evaluates an operation, its files, and the operations that it starts.
func (e *evaluator) evaluateOperation(op shell.Operation, inherited allowance) {
	if inherited.level < levelRunList && e.isPastDeadline() {
		e.refuseTooBig()
		return
	}
	if op.Kind == shell.Redirect {
		e.evaluateRedirect(op, inherited)
		return
	}
	allowed := inherited.or(e.allowanceFor(op))
	// A wrapper that needs no rule, such as timeout, is not listed as a part. The commands within it are.
	if own := e.operationFinding(op, allowed); len(op.Children) == 0 || !own.readOnly {
		e.add(own)
	}
	e.checkFolderOf(op)
	e.evaluateFiles(op, allowed)
	for _, inner := range op.Children {
		e.evaluateOperation(inner, allowed)
	}
}

// allowanceFor finds the allow rule for an operation. One that is no command, such as a redirection, is allowed only
// by the bare rule Bash.
func (e *evaluator) allowanceFor(op shell.Operation) allowance {
	if matched, ok := e.findExactRule(e.allow.commands, op); ok {
		return allowance{levelExact, matched}
	}
	matches := e.matcherOf(op)
	return e.findAllowance(func(l *ruleList) (core.Rule, bool) { return l.findCommand(matches) })
}

// allowWords are an operation's words as allow rules see them.
func allowWords(op shell.Operation) []string {
	if op.Settings != nil {
		return slices.Concat(op.Settings, op.AllowForm)
	}
	return op.AllowForm
}

// matcherOf tells which allow rules match an operation.
func (e *evaluator) matcherOf(op shell.Operation) func(rule.Command) bool {
	words := allowWords(op)
	return func(c rule.Command) bool {
		if c.Spec == "" {
			return true
		}
		// A rule with quotes or expansions in it is also compared with the command as it was written.
		hasShellSyntax := strings.ContainsAny(c.Spec, `"'$~\`)
		return op.Kind == shell.Command && (c.Allows(words) || hasShellSyntax && c.Matches(op.Text)) &&
			(c.Tool != rule.OwnRepo || e.staysInOwnRepo(op))
	}
}

// findExactRule finds the allow rule without wildcards that names an operation. Such a rule loses its extra strength
// where the same words could do something else: outside the job's folder, with code piped into an interpreter, or with
// a variable that the script may have changed.
func (e *evaluator) findExactRule(rules []rule.Command, op shell.Operation) (core.Rule, bool) {
	matches := e.matcherOf(op)
	at := slices.IndexFunc(rules, func(c rule.Command) bool {
		return c.IsExact() && matches(c) && e.isExactIn(op.Dir, c) &&
			(c.Allows(allowWords(op)) || !strings.ContainsAny(c.Spec, "$`"))
	})
	if at < 0 || op.Piped && command.RunsCode(op.Canonical[0]) {
		return core.Rule{}, false
	}
	return rules[at].Rule.Rule, true
}

// isExactIn reports whether a rule without wildcards has its extra strength in a folder. An Outside rule has it only at
// the top of the job's, since below that the run could make a Makefile or a script of its own for the same words.
func (e *evaluator) isExactIn(dir string, c rule.Command) bool {
	if c.Tool == rule.Outside {
		return e.isTop(dir)
	}
	return e.isInJob(dir)
}

func (e *evaluator) isTop(dir string) bool { return e.anchors.Case.Key(dir) == e.places.job }

// findProhibition finds the rule of a list that surely matches a command, or else one that may.
func findProhibition(list *ruleList, op shell.Operation) (matched core.Rule, match word.Match) {
	if op.Kind != shell.Command {
		return matched, word.No
	}
	for _, c := range list.commands {
		this := c.Forbids(op.Canonical)
		if this != word.Yes && (c.Matches(op.Text) || c.Allows(op.AllowForm)) {
			this = word.Yes
		}
		if this > match {
			matched, match = c.Rule.Rule, this
		}
	}
	return matched, match
}

// operationFinding evaluates an operation itself, without its files and the operations that it starts.
func (e *evaluator) operationFinding(op shell.Operation, allowed allowance) finding {
	if op.Control == command.OwnerOnly || op.Control == command.RunListOnly && e.action.Listed == "" {
		return findingAbout(core.Deny, op.Text, core.Say("policy.control"))
	}
	danger, unsure := op.Danger, op.Unsure || op.Kind == shell.Unclear
	if danger == "" && slices.ContainsFunc(op.Variables, command.IsSecretVariable) {
		danger = command.Environment
	}
	isLocal := e.underLocal && !usesDoor(op)
	if e.underLocal {
		danger = e.dangerInside(op, danger)
	}
	for _, list := range e.prohibitions() {
		if allowed.overrides(list.verdict) {
			continue
		}
		matched, match := findProhibition(list.ruleList, op)
		unsure = unsure || match == word.Maybe
		if match == word.Yes {
			return ruleFinding(list.verdict, op.Text, matched)
		}
		if list.verdict == core.Serious && danger != "" {
			reason := core.Say("policy.danger_")
			reason.ID += string(danger)
			return findingAbout(core.Serious, op.Text, reason)
		}
	}
	if isLocal {
		return e.localFinding(op, unsure, allowed)
	}
	// A script that cannot be parsed cannot be checked against deny rules. If there are any, it is asked even when it
	// comes from the run list.
	mayBreakDenyRule := len(e.deny.all) > 0 && allowed.level == levelRunList
	if op.Kind == shell.Unparsed && (allowed.level < levelGranted || mayBreakDenyRule) {
		return findingAbout(core.Ask, op.Text, core.Say("policy.unparsed"))
	}
	switch {
	case unsure && allowed.level < levelGranted:
		return findingAbout(core.Ask, op.Text, core.Say("policy.unknown_value"))
	case isPlainRead(op) && !unsure:
		return onlyReads(op.Text)
	case allowed.level > levelNone:
		return allowed.allows(op.Text)
	}
	return findingAbout(core.Ask, op.Text, whyNotARead(op))
}

// isPlainRead reports whether a command needs no rule, apart from its files and the commands that it starts.
func isPlainRead(op shell.Operation) bool {
	return op.ReadOnly && !op.Unsure && op.Settings == nil && op.Variables == nil
}

// whyNotARead gives the most specific reason why an operation needs a rule.
func whyNotARead(op shell.Operation) core.Phrase {
	switch {
	case op.Variables != nil && (op.ReadOnly || op.Kind != shell.Command):
		return core.Say("policy.variable").With("Name", op.Variables[0])
	case op.Settings != nil:
		name, _, _ := strings.Cut(op.Settings[0], "=")
		return core.Say("policy.setting").With("Name", name)
	case op.Option != "":
		return core.Say("policy.option").With("Option", oneLine(op.Option))
	}
	return core.Say("policy.no_rule")
}

// evaluateRedirect evaluates the files that a redirection opens. The rule for the command beside it does not apply:
// what a redirection writes needs an Edit rule, unless every command is allowed.
func (e *evaluator) evaluateRedirect(op shell.Operation, inherited allowance) {
	allowed := inherited.or(e.allowanceFor(op))
	for _, access := range op.Files {
		files, _, known := e.possibleFiles(op.Dir, access.Path)
		if !known {
			e.addUnknown(op.Text, allowed)
		}
		for _, file := range files {
			if access.Use == command.Write || isSocketPath(file.Real) {
				e.evaluateWrite(op.Text, file, allowed)
			} else if !e.addFileFinding(op.Text, e.checkUse(file, command.Read, allowed)) {
				e.add(onlyReads(op.Text))
			}
		}
	}
}

// isSocketPath reports whether bash would open a network connection for this path. Even reading one is treated as a
// write.
func isSocketPath(name string) bool {
	return strings.HasPrefix(name, "/dev/tcp/") || strings.HasPrefix(name, "/dev/udp/")
}

// addUnknown adds the finding for a part that uses a file whose name cannot be known.
func (e *evaluator) addUnknown(text string, allowed allowance) {
	switch {
	case allowed.level >= levelGranted:
		e.add(allowed.allows(text))
	case e.underLocal:
		e.add(e.local.allows(text))
	default:
		e.add(findingAbout(core.Ask, text, core.Say("policy.unknown_value")))
	}
}
