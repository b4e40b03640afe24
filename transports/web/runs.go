package web

import (
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/runlog"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// runs lists all runs, or those of one day.
func (v *visit) runs() (screens.Page, error) {
	content := screens.Runs{Day: core.Day(v.query("day"))}
	var runs []api.Run
	if content.Day == "" {
		runs = ask(v, api.ListRuns, v.listing())
	} else {
		runs = ask(v, api.ListRunsOfDay, api.DayListing{Day: content.Day, Listing: v.listing()})
	}
	content.List = pageByNumber(v, runs, func(run api.Run) string { return run.ID.String() })
	return screens.Page{Name: "runs", Content: content}, nil
}

// run shows a page of a run's transcript: at first its beginning or, while the run goes on, its end.
func (v *visit) run() (screens.Page, error) {
	run := ask(v, api.GetRun, v.request.PathValue("id"))
	id, parameters := run.ID.String(), v.request.URL.Query()
	part := runlog.Range{From: int64(v.number("from")), Before: int64(v.number("before"))}
	part.FromEnd = part.Before > 0 || parameters.Has("end") || !run.Status.HasEnded() && !parameters.Has("from")
	content := screens.Run{
		Transcript: ask(v, api.GetTranscript, api.TranscriptPart{Run: id, Range: part}),
		IsAddition: v.isFromScript() && parameters.Has("follow"),
	}
	facts := v.card(func(s *cards.Sheet) { s.RunFacts(run.ID) })
	content.Facts, content.Buttons = facts.Blocks, slices.Concat(facts.Buttons...)
	if run.CanRerun {
		content.Buttons = append(content.Buttons, v.reader().Button(core.Press{Verb: core.PressRerun, Target: id}))
	}
	content.Tells = ask(v, api.ListUnheard, id)
	pending := slices.DeleteFunc(ask(v, api.GetSquad, id).Pending, func(r api.Request) bool { return r.Run != run.ID })
	content.Requests = v.requestCards(pending[:min(len(pending), waitingOnToday)], longestOnToday)

	page := screens.Page{Name: "run", Content: content}
	if content.IsAddition || !content.HasLater {
		// The last entry is fetched again, since more of its output may have come.
		from := content.Next
		if !content.HasLater && len(content.Entries) > 0 {
			from = content.Entries[len(content.Entries)-1].Offset
		}
		page.Refresh = "/runs/" + id + "?follow&from=" + strconv.FormatInt(from, 10)
	}
	if !content.Run.Status.HasEnded() {
		page.Follows = run.ID
	}
	return page, nil
}
