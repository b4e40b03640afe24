package claude

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// spending adds up a conversation's tokens. Claude Code gives dollars only with its result, so until then they
// are estimated. A run that is killed is charged that estimate.
type spending struct {
	subscription bool
	// replies are by id, since one reply comes as several lines.
	replies map[string]message
}

func newSpending() *spending { return &spending{replies: map[string]message{}} }

// add takes the latest counts of a reply, and reports whether any has grown.
func (s *spending) add(reply message) bool {
	known := s.replies[reply.ID]
	grown := usage{
		Input:      max(known.Usage.Input, reply.Usage.Input),
		CacheWrite: max(known.Usage.CacheWrite, reply.Usage.CacheWrite),
		CacheRead:  max(known.Usage.CacheRead, reply.Usage.CacheRead),
		Output:     max(known.Usage.Output, reply.Usage.Output),
	}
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

// final gives Claude Code's own totals, subagents included. It is nil when the result has none.
func (s *spending) final(byModel map[string]modelSpending) *sdk.Usage {
	if len(byModel) == 0 {
		return nil
	}
	total := &sdk.Usage{Subscription: s.subscription, Models: slices.Sorted(maps.Keys(byModel)), Dollars: new(float64)}
	for _, spent := range byModel {
		total.Tokens.Input += spent.Input + spent.CacheWrite
		total.Tokens.CachedInput += spent.CacheRead
		total.Tokens.Output += spent.Output
		*total.Dollars += spent.Dollars
	}
	return total
}

// listPrices are dollars for a million tokens. The first entry that is part of a model's name
// counts, so a model newer than this table is priced as the last known of its family.
var listPrices = []struct {
	name             string
	input, cacheRead float64
}{
	{"3-5-haiku", 0.8, 0.08},
	{"haiku-4", 1, 0.1},
	{"haiku", 0.1, 0.01},
	{"3-5-sonnet", 3, 0.3},
	{"3-7-sonnet", 3, 0.3},
	{"sonnet-4", 3, 0.3},
	{"sonnet-5-5", 2, 0.1},
	{"sonnet", 2, 0.2},
	{"opus-4-0", 15, 1.5},
	{"opus-4-1", 15, 1.5},
	{"opus-4", 5, 0.5},
	{"opus-5-5", 4, 0.2},
	{"opus", 5, 0.5},
	{"fable-5-2", 8, 0.2},
	{"fable-5-1", 10, 0.25},
	{"fable", 10, 1},
}

// Every model's output and cache writes cost these multiples of its input.
const (
	outputFactor     = 5
	cacheWriteFactor = 1.25
)

// listPrice is zero for a model of no known family.
func listPrice(model string, used usage) float64 {
	for _, price := range listPrices {
		if strings.Contains(model, price.name) {
			asInput := float64(used.Input) + cacheWriteFactor*float64(used.CacheWrite) +
				outputFactor*float64(used.Output)
			return (price.input*asInput + price.cacheRead*float64(used.CacheRead)) / 1e6
		}
	}
	return 0
}
