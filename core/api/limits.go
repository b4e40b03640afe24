package api

import (
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/squad"
)

var (
	// LiftLimits has the work that waits for a usage limit, or that one has cut short, try again. It reports whether
	// there was such a limit or such work.
	LiftLimits = change("limits.lift", OwnerOnly, liftLimits)

	limitOps = []Operation{LiftLimits}
)

// Limit is a usage limit that a profile has reached.
type Limit struct {
	Agent string `json:"agent"`
	Host  string `json:"host,omitempty"`
	// OfModel says that it is the limit of Model alone. An empty Model is the agent's default.
	OfModel bool      `json:"of_model,omitempty"`
	Model   string    `json:"model,omitempty"`
	Until   time.Time `json:"until"`
}

// Text is the line of a status about one usage limit.
func (l Limit) Text(when func(time.Time) string) core.Phrase {
	line, agent := core.Say("overview.limit").With("When", when(l.Until)), strings.TrimSuffix(l.Agent+"@"+l.Host, "@")
	if l.OfModel {
		return line.WithPhrase("Agent", core.ModelName(agent, l.Model))
	}
	return line.With("Agent", agent)
}

func (tx *opTx) limits() []Limit {
	limits := []Limit{}
	for state := range tx.ProfileStates().All() {
		limits = append(limits, Limit{Agent: state.Agent, Host: state.Host, Until: state.Until})
		for _, model := range slices.Sorted(maps.Keys(state.ModelLimits)) {
			limits = append(limits, Limit{state.Agent, state.Host, true, model, state.ModelLimits[model].Until})
		}
	}
	return slices.DeleteFunc(limits, func(limit Limit) bool { return !tx.Now.Before(limit.Until) })
}

func liftLimits(tx *opTx, _ None) (bool, error) {
	continued := squad.ContinueLimited(tx.Tx, tx.by)
	lifted := squad.LiftLimits(tx.Tx, nil) || continued
	if lifted {
		tx.RefreshReport()
		tx.LogAction(tx.by, core.Event{Text: core.Say("acted.lifted_limits")})
	}
	return lifted, nil
}
