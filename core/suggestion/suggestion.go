// Package suggestion finds the rule to offer the owner when one would cover several of a job's refusals. The runner has
// already worked out, with the run's own policy, which rules cover each request, so this package only counts.
package suggestion

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// several is how many different actions a rule must cover. For one, "always for this job" is narrower.
	several = 2
	// maxRead bounds the requests that are read for one rule.
	maxRead = 200
	// maxShown bounds the actions that a suggestion lists, and shownLength each of them.
	maxShown    = 5
	shownLength = 70
)

// Suggestion is an allow rule, with the refusals that it would have prevented.
type Suggestion struct {
	Rule string `json:"rule"`
	// Number is the rule's position among the request's Rules, counting from 1.
	Number int `json:"number"`
	// Count is how many different actions it covers, and Covers are the newest of them, shortened.
	Count  int      `json:"count"`
	Covers []string `json:"covers"`
}

// For gives the narrowest rule that covers an expired request and another action of its job, of any night. So an agent
// cannot widen the rule for two requests by making a third. It offers none that covers a request which was denied.
func For(tx *core.Tx, request core.Request) (Suggestion, bool) {
	if !request.CanGrantLate() || len(request.Rules) == 0 {
		return Suggestion{}, false
	}
	if grant, found := tx.GrantCovering(request); found && (grant.Forbids || grant.Scope.Rule != "") {
		return Suggestion{}, false
	}
	for i, rule := range request.Rules {
		if CoversDenial(tx, request.Job, rule) {
			break
		}
		if covered := refusedUnder(tx, request.Job, rule); len(covered) >= several {
			return Suggestion{rule, i + 1, len(covered), covered[:min(len(covered), maxShown)]}, true
		}
	}
	return Suggestion{}, false
}

// CoversDenial reports whether a rule would allow a request of a job's that was denied.
func CoversDenial(tx *core.Tx, job, rule string) bool {
	return tx.Requests().Count(core.RequestsUnderRule(job, rule, core.Denied)) > 0
}

// refusedUnder lists the different actions that a rule covers, newest first. It leaves out those to which the owner has
// said "never", since they stay forbidden.
func refusedUnder(tx *core.Tx, job, rule string) (actions []string) {
	var expired []core.Request
	for request := range tx.Requests().In(core.RequestsUnderRule(job, rule, core.Expired)) {
		request.Action.Diff = ""
		if request.CanGrantLate() {
			expired = append(expired, request)
		}
		if len(expired) == maxRead {
			break
		}
	}
	slices.SortFunc(expired, func(a, b core.Request) int {
		return cmp.Or(b.Opened.Compare(a.Opened), cmp.Compare(b.Call, a.Call))
	})
	seen := map[string]bool{}
	for grant := range tx.Grants().In(core.GrantsOfJob(job)) {
		seen[grant.Scope.Text()] = grant.Forbids
	}
	for _, request := range expired {
		if scope := request.Grant.Text(); !seen[scope] {
			seen[scope] = true
			actions = append(actions, literal.Line(request.Action.RelativeText(), shownLength))
		}
	}
	return actions
}

// Press is the button that grants the rule which was suggested for a request.
func (s Suggestion) Press(request core.RequestID) core.Press {
	return core.Press{Verb: core.PressGrantRule, Target: string(request), Detail: strconv.Itoa(s.Number)}
}

// Meaning says in plain words all that the rule allows.
func (s Suggestion) Meaning() core.Phrase {
	switch tool, _, _ := strings.Cut(s.Rule, "("); tool {
	case core.ToolBash:
		return core.Say("refusals.means_command")
	case core.ToolEdit:
		return core.Say("refusals.means_folder")
	case core.ToolWebFetch:
		return core.Say("refusals.means_host")
	}
	return core.Say("refusals.means_tool")
}
