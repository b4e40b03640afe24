package chat

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func historyTopic() topic {
	return topic{commands: []command{{"diary", listing(diaryList), nothing}, {"cost", listing(costList), aJob}}}
}

func fillDiary(p *page) {
	for _, line := range pageItems(p, 10, api.ListDiary) {
		p.Item(p.Date(line.At), p.Excerpt(line.Text, 130))
	}
}

// fillCost gives each day's total and its most expensive jobs, or one job's cost on each day.
func fillCost(p *page) {
	const daysOnPage = 5
	for _, day := range dropExtraItem(p, daysOnPage, byDay(fetchItems(p, daysOnPage, api.SumUpCosts))) {
		cost, runs := sum(day)
		noon, _ := time.ParseInLocation(time.DateTime, string(day[0].Day)+" 12:00:00", p.Preferences.Zone)
		p.Item(p.Date(noon), p.Cost(cost), p.Say(core.Say("chat.run_count").Counting(runs)))
		if p.job == "" {
			renderMostExpensive(p.Sheet, day)
		}
	}
}

func byDay(spendings []api.Spending) (days [][]api.Spending) {
	for i, spending := range spendings {
		if i == 0 || spending.Day != spendings[i-1].Day {
			days = append(days, nil)
		}
		days[len(days)-1] = append(days[len(days)-1], spending)
	}
	return days
}

func sum(spendings []api.Spending) (cost core.Cost, runs int) {
	for _, spending := range spendings {
		cost, runs = cost.Plus(spending.Spent), runs+spending.Runs
	}
	return cost, runs
}

func renderMostExpensive(s *cards.Sheet, jobs []api.Spending) {
	shown := min(len(jobs), 4)
	slices.SortStableFunc(jobs, func(a, b api.Spending) int {
		return cmp.Or(cmp.Compare(a.Others, b.Others), cmp.Compare(b.Cost, a.Cost))
	})
	for _, job := range jobs[:shown] {
		s.Detail(s.Excerpt(s.NameOf(api.Run{Job: job.Job}), 24), s.Cost(job.Spent))
	}
	if others := jobs[shown:]; len(others) > 0 {
		cost, _ := sum(others)
		count := len(others) - 1 + max(others[len(others)-1].Others, 1)
		s.Detail(s.Say(core.Say("chat.other_jobs").Counting(count)), s.Cost(cost))
	}
}
