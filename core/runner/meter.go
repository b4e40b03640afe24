package runner

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// maxModels bounds the names of models in one cost.
const maxModels = 16

// costMeter turns the usage that an agent gives into a cost. It prefers the agent's own figure in dollars, then
// the profile's prices, then the plugin's estimate. Tokens with none of these are counted as unpriced.
type costMeter struct {
	prices *core.Prices
	// billed is the agent's last own figure, which covered billedTokens.
	billed       core.Dollars
	billedTokens int64
}

func (m *costMeter) costOf(usage core.Usage) core.Cost {
	cost := core.Cost{Tokens: usage.Tokens, Subscription: usage.Subscription}
	for _, model := range keepLast(usage.Models, maxModels) {
		cost.Models = append(cost.Models, literal.Clip(model, maxLine))
	}
	switch {
	case usage.Dollars != nil && usage.Dollars.IsAmount():
		m.billed, m.billedTokens = *usage.Dollars, usage.Tokens.Total()
		cost.Dollars = m.billed
	case m.prices != nil:
		cost.Dollars, cost.Estimated = max(m.billed, m.prices.Of(usage.Tokens)), true
	case usage.Estimate > 0 && usage.Estimate.IsAmount():
		cost.Dollars, cost.Estimated = max(m.billed, usage.Estimate), true
	default:
		cost.Dollars, cost.Unpriced = m.billed, max(0, usage.Tokens.Total()-m.billedTokens)
	}
	return cost
}
