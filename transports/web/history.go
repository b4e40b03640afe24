package web

import (
	"errors"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

const (
	reportsOnHistory = 7
	linesOnReport    = 400
)

func (v *visit) history() (screens.Page, error) {
	month := api.MonthListing{Month: v.query("month"), Listing: v.listing()}
	history := screens.History{
		Job: v.query("job"), Calendar: ask(v, api.GetCalendar, month), Costs: ask(v, api.GetMonthCosts, month),
		Reports: ask(v, api.ListDiary, api.Listing{Limit: reportsOnHistory}),
	}
	jobs := pageBySkipping(v, history.Calendar.Jobs)
	history.Calendar.Jobs, history.Paging = jobs.Items, jobs.Paging
	history.Costs.Jobs = history.Costs.Jobs[:min(len(history.Costs.Jobs), perPage)]
	return screens.Page{Name: "history", Content: history}, nil
}

// search is not fetched again at each commit, since it may read all the notes.
func (v *visit) search() (screens.Page, error) {
	content := screens.Search{Text: strings.TrimSpace(v.query("q"))}
	if content.Text != "" {
		listing := v.listing()
		listing.Limit = perPage
		found := ask(v, api.Search, api.Query{Text: content.Text, Listing: listing})
		content.Hits = found.Hits
		if listing.Before != 0 {
			content.First = v.addressWith("before", "")
		}
		if found.Next != 0 {
			content.Next = v.addressWith("before", strconv.FormatUint(found.Next, 10))
		}
	}
	return screens.Page{Name: "search", Content: content, IsStill: true}, nil
}

func (v *visit) reports() (screens.Page, error) {
	return screens.Page{Name: "reports", Content: pageBySkipping(v, ask(v, api.ListDiary, v.listing()))}, nil
}

func (v *visit) report() (screens.Page, error) {
	id := v.request.PathValue("id")
	found, err := call(v, api.FindReport, id)
	if errors.Is(err, api.ErrNoReport) {
		err = core.Say("web.no_report")
	}
	if err != nil {
		return screens.Page{}, err
	}
	return screens.Page{Name: "report", Content: screens.Report{
		Earlier: found.Earlier, Later: found.Later, Night: ask(v, api.GetTimeline, id),
		ReportOutline: ask(v, api.OutlineReport, api.OutlineQuery{ID: id, Whole: true, Limit: linesOnReport}),
	}}, nil
}
