package digest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// tellCost sums the ledger's range and, behind Details, gives each job's share.
func (n *night) tellCost() {
	shares := map[string]core.Cost{}
	for entry := range n.tx.Ledger().After(n.report.LastCharge) {
		n.report.LastCharge = entry.ID
		if !entry.Cost.IsZero() {
			shares[entry.Job] = shares[entry.Job].Plus(entry.Cost)
		}
	}
	if len(shares) == 0 {
		return
	}
	jobs := slices.SortedFunc(maps.Keys(shares), func(a, b string) int {
		return cmp.Or(cmp.Compare(shares[b].Dollars, shares[a].Dollars), cmp.Compare(a, b))
	})
	for _, job := range jobs {
		n.report.Cost = n.report.Cost.Plus(shares[job])
	}
	total := costFact(n.report.Cost)
	total.Weight = core.Always
	if n.report.Cost.Subscription {
		total.Remarks = append(total.Remarks, core.Say("report.subscription"))
	}
	n.add(total)
	if len(jobs) == 1 {
		return
	}
	for _, job := range jobs {
		share := costFact(shares[job])
		share.Weight, share.Job = core.DetailOnly, job
		if job == "" {
			share.Remarks = append(share.Remarks, core.Say("report.for_prose"))
		}
		n.add(share)
	}
}

func costFact(cost core.Cost) core.Fact {
	fact := core.Fact{Section: core.CostSection, Statement: costPhrase(cost)}
	if len(cost.Models) > 0 {
		fact.Remarks = []core.Phrase{core.Say("report.models").With("Models", literal.Excerpt(strings.Join(cost.Models, ", "), briefWords))}
	}
	return fact
}

// costPhrase is a cost not yet put into a language. Tokens with no price are never shown as $0.
func costPhrase(cost core.Cost) core.Phrase {
	money := core.Say("report.money").WithMoney("Amount", cost.Dollars)
	if cost.Estimated || cost.Subscription {
		money = core.Say("format.estimate").WithMoney("Amount", cost.Dollars)
	}
	tokens := core.Say("format.tokens").Counting(int(cost.Unpriced))
	switch {
	case cost.Unpriced == 0:
		return money
	case cost.Dollars == 0:
		return tokens
	}
	return core.Say("report.money_and_tokens").WithPhrase("Money", money).WithPhrase("Tokens", tokens)
}
