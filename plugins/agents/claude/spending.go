package claude

import (
	"cmp"
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// spending adds up a conversation's tokens. Claude Code gives dollars only with its result, so until then they
// are estimated. A run that is killed is charged that estimate.
type spending struct {
	subscription bool
	// replies are by id, since one reply comes as several lines.
	replies map[string]message
	// billed adds up, by model, the results so far, each of which covers one turn.
	billed map[string]modelSpending
}

func newSpending() *spending {
	return &spending{replies: map[string]message{}, billed: map[string]modelSpending{}}
}

// add takes the latest counts of a reply, and reports whether any has grown.
func (s *spending) add(reply message) bool {
	known := s.replies[reply.ID]
	grown := usage{
		Input:      max(known.Usage.Input, reply.Usage.Input),
		CacheWrite: max(known.Usage.CacheWrite, reply.Usage.CacheWrite),
		CacheRead:  max(known.Usage.CacheRead, reply.Usage.CacheRead),
		Output:     max(known.Usage.Output, reply.Usage.Output),
		Speed:      cmp.Or(reply.Usage.Speed, known.Usage.Speed),
		Region:     cmp.Or(reply.Usage.Region, known.Usage.Region),
	}
	grown.Written.ForAnHour = max(known.Usage.Written.ForAnHour, reply.Usage.Written.ForAnHour)
	if grown == known.Usage {
		return false
	}
	s.replies[reply.ID] = message{Model: cmp.Or(reply.Model, known.Model), Usage: grown}
	return true
}

func (s *spending) estimated() *sdk.Usage {
	total := &sdk.Usage{Subscription: s.subscription}
	for _, reply := range s.replies {
		total.Tokens.Input += reply.Usage.Input + reply.Usage.CacheWrite
		total.Tokens.CachedInput += reply.Usage.CacheRead
		total.Tokens.Output += reply.Usage.Output
		total.Estimate += listPrice(reply.Model, reply.Usage)
		if reply.Model != "" && !slices.Contains(total.Models, reply.Model) {
			total.Models = append(total.Models, reply.Model)
		}
	}
	slices.Sort(total.Models)
	return total
}

// final adds a result's figures to those before it, and gives Claude Code's own totals, subagents included. It is nil
// when the result has none.
func (s *spending) final(byModel map[string]modelSpending) *sdk.Usage {
	if len(byModel) == 0 {
		return nil
	}
	for model, spent := range byModel {
		s.billed[model] = s.billed[model].plus(spent)
	}
	total := &sdk.Usage{Subscription: s.subscription, Models: slices.Sorted(maps.Keys(s.billed)), Dollars: new(float64)}
	for _, spent := range s.billed {
		total.Tokens.Input += spent.Input + spent.CacheWrite
		total.Tokens.CachedInput += spent.CacheRead
		total.Tokens.Output += spent.Output
		*total.Dollars += spent.Dollars
	}
	return total
}

func (m modelSpending) plus(more modelSpending) modelSpending {
	return modelSpending{
		Input: m.Input + more.Input, CacheWrite: m.CacheWrite + more.CacheWrite,
		CacheRead: m.CacheRead + more.CacheRead, Output: m.Output + more.Output, Dollars: m.Dollars + more.Dollars,
	}
}
