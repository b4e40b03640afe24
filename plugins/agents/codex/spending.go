package codex

import (
	"slices"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// spending adds up the tokens of this run's turns, in every thread. Codex gives no dollars.
type spending struct {
	total sdk.Usage
	// turns has the ids of the turns that began in this run. Only they count, since a resumed thread first
	// repeats the usage of an earlier turn.
	turns map[string]bool
	// totals has the last total of each thread, to recognise an update that comes twice.
	totals map[string]tokens
}

func newSpending() spending { return spending{turns: map[string]bool{}, totals: map[string]tokens{}} }

func (s *spending) addModel(model string) {
	if model != "" && !slices.Contains(s.total.Models, model) {
		s.total.Models = append(slices.Clip(s.total.Models), model)
	}
}

// add gives the new total, or nil when the update adds nothing.
func (s *spending) add(update params) *sdk.Usage {
	repeated := s.totals[update.Thread] == update.TokenUsage.Total
	s.totals[update.Thread] = update.TokenUsage.Total
	if repeated || !s.turns[update.TurnID] {
		return nil
	}
	last := update.TokenUsage.Last
	s.total.Tokens.Input += last.Input - last.Cached
	s.total.Tokens.CachedInput += last.Cached
	s.total.Tokens.Output += last.Output
	return new(s.total)
}
