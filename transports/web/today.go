package web

import (
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/web/screens"
)

// Today shows at most so many of each thing, which keeps it light on a phone's connection.
const (
	waitingOnToday = 4
	runsOnToday    = 6
	linesOnToday   = 15
	// longestOnToday is the length of the longest request or task that can be answered there.
	longestOnToday = 2500
)

func (v *visit) today() (screens.Page, error) {
	record := ask(v, api.GetToday, api.None{})
	today := screens.Today{
		Status: record.Status, Due: record.Due, Runs: record.Runs[:min(len(record.Runs), runsOnToday)],
		Night:    ask(v, api.GetTimeline, ""),
		Requests: v.requestCards(record.Pending[:min(len(record.Pending), waitingOnToday)], longestOnToday),
	}
	for _, change := range ask(v, api.ListWaitingChanges, api.Listing{Limit: waitingOnToday}) {
		today.Changes = append(today.Changes, screens.Change{Change: change, Buttons: v.changeButtons(change)})
	}
	for _, task := range ask(v, api.ListTasks, api.Listing{Limit: waitingOnToday}) {
		today.Tasks = append(today.Tasks, screens.Task{Task: task, IsShortened: len(task.Title) > longestOnToday})
	}
	if record.Report.ID != 0 {
		id := strconv.FormatUint(uint64(record.Report.ID), 10)
		today.Report = ask(v, api.OutlineReport, api.OutlineQuery{ID: id, Limit: linesOnToday})
		today.Report.Sections = withoutRepeats(today)
	}
	return screens.Page{Name: "today", Content: today}, nil
}

// withoutRepeats gives the sections of the report without the lines about what Today shows as waiting.
func withoutRepeats(today screens.Today) (sections []digest.OutlineSection) {
	isAbove := func(line digest.OutlineLine) bool {
		return slices.ContainsFunc(today.Requests, func(r screens.Request) bool { return r.ID == line.Request }) ||
			slices.ContainsFunc(today.Tasks, func(t screens.Task) bool { return t.ID == line.Task }) ||
			slices.ContainsFunc(today.Changes, func(c screens.Change) bool { return c.ID == line.Change })
	}
	for _, section := range today.Report.Sections {
		if section.Section == core.WaitingSection {
			section.Lines = slices.DeleteFunc(section.Lines, isAbove)
		}
		if len(section.Lines) > 0 {
			sections = append(sections, section)
		}
	}
	return sections
}

// requestCards gives each request its card. One that is longer than a limit only leads to its own page, so that nothing
// is allowed unread.
func (v *visit) requestCards(requests []api.Request, longest int) (all []screens.Request) {
	for _, request := range requests {
		card := screens.Request{Request: request, Card: v.card(func(s *cards.Sheet) { s.WholeRequest(request.ID) })}
		card.IsShortened = longest > 0 && len(card.Card.Text())+questionsLength(request) > longest
		all = append(all, card)
	}
	return all
}

func questionsLength(request api.Request) (length int) {
	for _, question := range request.Questions {
		length += len(question.Text)
		for _, option := range question.Options {
			length += len(option.Label) + len(option.Description)
		}
	}
	return length
}

func (v *visit) requests() (screens.Page, error) {
	all := ask(v, api.ListPending, api.None{})
	list := pageBySkipping(v, all[min(v.number("skip"), len(all)):])
	content := screens.List[screens.Request]{Items: v.requestCards(list.Items, longestOnToday), Paging: list.Paging}
	return screens.Page{Name: "requests", Content: content}, nil
}

func (v *visit) oneRequest() (screens.Page, error) {
	request := ask(v, api.GetRequest, v.request.PathValue("id"))
	content := screens.List[screens.Request]{Items: v.requestCards([]api.Request{request}, 0)}
	return screens.Page{Name: "requests", Content: content}, nil
}

func (v *visit) tasks() (screens.Page, error) {
	list := pageBySkipping(v, ask(v, api.ListTasks, v.listing()))
	content := screens.List[screens.Task]{Paging: list.Paging}
	for _, task := range list.Items {
		content.Items = append(content.Items, screens.Task{Task: task})
	}
	return screens.Page{Name: "tasks", Content: content}, nil
}
