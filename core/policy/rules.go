package policy

import (
	"errors"
	"fmt"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
)

// ruleList is one list of rules. Each is in all, and also prepared for what it can match: commands, reads or edits.
type ruleList struct {
	// allows says that these are allow rules, whose paths are read narrowly. Those of a prohibition are read widely.
	allows       bool
	all          []rule.Rule
	commands     []rule.Command
	reads, edits []rule.Path
	// outside are the Outside rules. An allow rule is among the commands too, and a prohibition only while a command
	// that leaves the sandbox is judged.
	outside []rule.Command
}

// add parses rules and adds the valid ones. The error joins those of all the others.
func (l *ruleList) add(anchors rule.Anchors, rules ...core.Rule) (faults error) {
	for _, written := range rules {
		parsed, err := rule.Parse(written)
		switch {
		case err == nil:
			l.addParsed(anchors, parsed)
		case written.Source == "":
			faults = errors.Join(faults, err)
		default:
			faults = errors.Join(faults, fmt.Errorf("%s: %w", written.Source, err))
		}
	}
	return faults
}

func (l *ruleList) addParsed(anchors rule.Anchors, parsed rule.Rule) {
	l.all = append(l.all, parsed)
	switch command, ok := parsed.Command(); {
	case !ok:
	case parsed.Tool != rule.Outside:
		l.commands = append(l.commands, command)
	case !l.allows:
		l.outside = append(l.outside, command)
	case command.IsExact():
		l.commands, l.outside = append(l.commands, command), append(l.outside, command)
	}
	locate := parsed.WidePath
	if l.allows {
		locate = parsed.NarrowPath
	}
	if parsed.NamesTool(core.ToolRead) {
		l.reads = append(l.reads, locate(anchors))
	}
	if parsed.NamesTool(core.ToolEdit) {
		l.edits = append(l.edits, locate(anchors))
	}
}

func (l *ruleList) paths(writes bool) []rule.Path {
	if writes {
		return l.edits
	}
	return l.reads
}

// matchingPath finds a rule for any of a file's keys.
func (l *ruleList) matchingPath(writes bool, keys ...string) (core.Rule, bool) {
	rules := l.paths(writes)
	for i := range rules {
		if slices.ContainsFunc(keys, rules[i].Matches) {
			return rules[i].Rule.Rule, true
		}
	}
	return core.Rule{}, false
}

// namesExactly reports whether a rule without wildcards names one of a file's keys.
func (l *ruleList) namesExactly(writes bool, keys ...string) bool {
	return slices.ContainsFunc(l.paths(writes), func(candidate rule.Path) bool {
		return slices.ContainsFunc(candidate.ExactKeys(), func(key string) bool { return slices.Contains(keys, key) })
	})
}

func (l *ruleList) find(matches func(rule.Rule) bool) (core.Rule, bool) {
	if at := slices.IndexFunc(l.all, matches); at >= 0 {
		return l.all[at].Rule, true
	}
	return core.Rule{}, false
}

func (l *ruleList) findCommand(matches func(rule.Command) bool) (core.Rule, bool) {
	if at := slices.IndexFunc(l.commands, matches); at >= 0 {
		return l.commands[at].Rule.Rule, true
	}
	return core.Rule{}, false
}

// prohibition is a list of deny, serious or ask rules, with the verdict that it gives.
type prohibition struct {
	*ruleList
	verdict core.Verdict
}

// leaving gives a list of prohibitions as it applies to a command that leaves the sandbox.
func (l *ruleList) leaving() *ruleList {
	with := *l
	with.commands = slices.Concat(l.commands, l.outside)
	return &with
}

// prohibitions go from the strictest to the mildest.
func (p *Policy) prohibitions() [3]prohibition {
	return [...]prohibition{{&p.deny, core.Deny}, {&p.serious, core.Serious}, {&p.ask, core.Ask}}
}
