package digest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// addCost adds the total of the ledger's new entries and, behind Details, each job's share.
func (b *builder) addCost() {
	shares, withoutJob := map[string]core.Cost{}, map[core.Cause]bool{}
	for entry := range b.tx.Ledger().After(b.report.LastCharge) {
		b.report.LastCharge = entry.ID
		if !entry.Cost.IsZero() {
			shares[entry.Job] = shares[entry.Job].Plus(entry.Cost)
		}
		if entry.Job == "" {
			run, _ := b.tx.Runs().Get(entry.Run)
			withoutJob[run.Cause] = true
		}
	}
	if len(shares) == 0 {
		return
	}
	jobs := slices.SortedFunc(maps.Keys(shares), func(x, y string) int {
		return cmp.Or(cmp.Compare(shares[y].Dollars, shares[x].Dollars), cmp.Compare(x, y))
	})
	for _, job := range jobs {
		b.report.Cost = b.report.Cost.Plus(shares[job])
	}
	total := costFact(b.report.Cost)
	total.Weight = core.Always
	if b.report.Cost.Subscription {
		total.Remarks = append(total.Remarks, core.Say("report.subscription"))
	}
	b.addAlways(total)
	if len(jobs) == 1 {
		return
	}
	for _, job := range jobs {
		share := costFact(shares[job])
		share.Weight, share.Job = core.DetailOnly, job
		if job == "" && (withoutJob[core.ByReport] || !withoutJob[core.ByWords]) {
			share.Remarks = append(share.Remarks, core.Say("report.for_prose"))
		}
		if job == "" && withoutJob[core.ByWords] {
			share.Remarks = append(share.Remarks, core.Say("words.in_report"))
		}
		b.add(share)
	}
}

func costFact(cost core.Cost) core.Fact {
	fact := core.Fact{Section: core.CostSection, Statement: costPhrase(cost)}
	if len(cost.Models) > 0 {
		models := literal.Excerpt(strings.Join(cost.Models, ", "), briefLength)
		fact.Remarks = []core.Phrase{core.Say("report.models").With("Models", models)}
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
