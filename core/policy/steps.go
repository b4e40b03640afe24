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
	"github.com/veglia-bot/veglia/core/system/paths"
)

func (h *hearing) judgeCommand(given cover) {
	script := h.action.Command
	trace, err := shell.Follow(script, shell.Start{Dir: h.shownDir, RealDir: h.realDir, Home: h.home, Deadline: h.deadline})
	if err != nil {
		h.refuseTooBig()
		return
	}
	h.lists = trace.Lists
	given = h.judgeWhole(script, given)
	// Codex wraps every script in a shell, which the owner's rules do not mention.
	if steps := trace.Steps; len(steps) == 1 && steps[0].Harmless && steps[0].Script != "" && steps[0].Settings == nil {
		given = h.judgeWhole(steps[0].Script, given)
	}
	for _, step := range trace.Steps {
		h.judgeStep(step, given)
	}
	if len(h.parts) == 0 {
		h.add(onlyReads(script))
	}
}

func (h *hearing) refuseTooBig() {
	refusal := found(core.Deny, brief(h.action.Command), core.Say("policy.too_big"))
	refusal.advice = fmt.Sprintf("This command is too big to check, so it was not run. Split it up: one command may have %d KiB, "+
		"%d steps and %d levels of nesting. Write long text with a file tool.", shell.MaxLength>>10, shell.MaxSteps, shell.MaxDepth)
	h.add(refusal)
}

// judgeWhole applies the rules that are about a whole script, with its pipes and redirections.
func (h *hearing) judgeWhole(script string, given cover) cover {
	if matched, ok := h.allow.findCommand(func(c rule.Command) bool { return c.Spells(script) }); ok && h.isInJob(h.realDir) {
		given = given.or(cover{exact, matched})
	} else if _, ok := h.granted.findCommand(func(c rule.Command) bool { return c.Spells(script) }); ok {
		given = given.or(cover{strength: broad})
	}
	for _, list := range h.prohibitions() {
		matched, ok := list.findCommand(func(c rule.Command) bool {
			return c.Spec == "" || strings.ContainsAny(c.Spec, "|;&<>") && c.Matches(strings.Join(strings.Fields(script), " "))
		})
		if ok && !given.lifts(list.verdict) {
			h.add(byRule(list.verdict, script, matched))
		}
	}
	return given
}

func (h *hearing) isInJob(dir string) bool {
	return paths.Within(h.anchors.Case.Key(h.anchors.Dir), h.anchors.Case.Key(dir))
}

func (h *hearing) judgeStep(step shell.Step, inherited cover) {
	if inherited.strength < written && h.isLate() {
		h.refuseTooBig()
		return
	}
	if step.Kind == shell.Redirect {
		h.judgeRedirect(step, inherited)
		return
	}
	given := inherited.or(h.coverOf(step))
	// A wrapper that adds nothing is explained by the commands within it.
	if own := h.verdictOn(step, given); len(step.Steps) == 0 || !own.readOnly {
		h.add(own)
	}
	h.judgeFiles(step, given)
	for _, inner := range step.Steps {
		h.judgeStep(inner, given)
	}
}

// coverOf finds the allow rule for a step. Only a rule for every command covers what is no command.
func (h *hearing) coverOf(step shell.Step) cover {
	words := step.Plain
	if step.Settings != nil {
		words = slices.Concat(step.Settings, words)
	}
	matches := func(c rule.Command) bool {
		return c.Spec == "" || step.Kind == shell.Run && (c.Allows(words) || strings.ContainsAny(c.Spec, `"'$~\`) && c.Matches(step.Text))
	}
	// The same words mean something else in another folder, with other input, or once a variable has been changed.
	isFed := step.Piped && command.RunsCode(step.Bare[0])
	spells := func(c rule.Command) bool {
		return c.IsExact() && matches(c) && (c.Allows(words) || !strings.ContainsAny(c.Spec, "$`"))
	}
	if matched, ok := h.allow.findCommand(spells); ok && !isFed && h.isInJob(step.Dir) {
		return cover{exact, matched}
	}
	return h.coverBy(func(l *ruleList) (core.Rule, bool) { return l.findCommand(matches) })
}

// forbidding finds the rule of a list that surely matches a step, or else one that may.
func forbidding(list *ruleList, step shell.Step) (matched core.Rule, match word.Match) {
	if step.Kind != shell.Run {
		return matched, word.No
	}
	for _, c := range list.commands {
		this := c.Forbids(step.Bare)
		if this != word.Yes && (c.Matches(step.Text) || c.Allows(step.Plain)) {
			this = word.Yes
		}
		if this > match {
			matched, match = c.Rule.Rule, this
		}
	}
	return matched, match
}

// verdictOn judges a step itself, without its files and the steps that it starts.
func (h *hearing) verdictOn(step shell.Step, given cover) finding {
	if step.Control == command.OwnerOnly || step.Control == command.StepsOnly && h.action.Listed == "" {
		return about(core.Deny, step.Text, core.Say("policy.control"))
	}
	danger, unsure := step.Danger, step.Unsure || step.Kind == shell.Unclear
	if danger == "" && slices.ContainsFunc(step.Variables, command.IsSecretVariable) {
		danger = command.Environment
	}
	for _, list := range h.prohibitions() {
		if given.lifts(list.verdict) {
			continue
		}
		matched, match := forbidding(list.ruleList, step)
		if unsure = unsure || match == word.Maybe; match == word.Yes {
			return byRule(list.verdict, step.Text, matched)
		}
		if list.verdict == core.Serious && danger != "" {
			reason := core.Say("policy.danger_")
			reason.ID += string(danger)
			return about(core.Serious, step.Text, reason)
		}
	}
	// Even the owner's own step cannot be held against a deny rule if it cannot be parsed.
	if step.Kind == shell.Unparsed && (given.strength < granted || len(h.deny.all) > 0 && given.strength == written) {
		return about(core.Ask, step.Text, core.Say("policy.unparsed"))
	}
	switch {
	case unsure && given.strength < granted:
		return about(core.Ask, step.Text, core.Say("policy.unknown_value"))
	case step.Harmless && !unsure && step.Settings == nil && step.Variables == nil:
		return onlyReads(step.Text)
	case given.strength > uncovered:
		return given.allows(step.Text)
	}
	return about(core.Ask, step.Text, whyNotARead(step))
}

func whyNotARead(step shell.Step) core.Phrase {
	switch {
	case step.Variables != nil && (step.Harmless || step.Kind != shell.Run):
		return core.Say("policy.variable").With("Name", step.Variables[0])
	case step.Settings != nil:
		name, _, _ := strings.Cut(step.Settings[0], "=")
		return core.Say("policy.setting").With("Name", name)
	case step.Option != "":
		return core.Say("policy.option").With("Option", brief(step.Option))
	}
	return core.Say("policy.no_rule")
}

// judgeRedirect takes no cover from the rule of the command beside it: what a redirection writes
// needs a rule of its own, unless every command is allowed.
func (h *hearing) judgeRedirect(step shell.Step, inherited cover) {
	given := inherited.or(h.coverOf(step))
	for _, access := range step.Files {
		files, _, known := h.files(step.Dir, access.Path)
		if !known {
			h.addUnknown(step.Text, given)
		}
		for _, file := range files {
			if access.Use == command.Write || isSocketPath(file.Real) {
				h.judgeWrite(step.Text, file, given)
			} else if !h.object(step.Text, h.objectionTo(file, command.Read, given)) {
				h.add(onlyReads(step.Text))
			}
		}
	}
}

// isSocketPath reports the paths for which bash opens a network connection.
func isSocketPath(name string) bool {
	return strings.HasPrefix(name, "/dev/tcp/") || strings.HasPrefix(name, "/dev/udp/")
}

func (h *hearing) addUnknown(text string, given cover) {
	if given.strength < granted {
		h.add(about(core.Ask, text, core.Say("policy.unknown_value")))
	} else {
		h.add(given.allows(text))
	}
}
