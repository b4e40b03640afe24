package chat

import (
	"cmp"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// listName names a list in its paging buttons, and its messages list.NAME and empty.NAME.
type listName string

const (
	jobList     listName = "jobs"
	runList     listName = "runs"
	failedList  listName = "failed"
	changeList  listName = "changes"
	taskList    listName = "tasks"
	diaryList   listName = "diary"
	costList    listName = "cost"
	grantList   listName = "grants"
	jobCardList listName = "job"
)

// A page is one message's part of a list. Going to another page edits the same message.
type page struct {
	*cards.Sheet
	list   listName
	number int
	// job limits the list to one job, unless it is empty.
	job  string
	more bool

	interaction *interaction
	// err is why the list could not be fetched.
	err error
}

func pageTopic() topic { return topic{buttons: map[core.Verb]handler{pressPage: (*interaction).page}} }

// listing is the handler of a command that shows a list's first page.
func listing(list listName) handler {
	return func(in *interaction) error {
		job, err := call(in, api.FindJob, in.argument())
		if err != nil {
			return err
		}
		return in.showPage(list, 0, job)
	}
}

func (in *interaction) page() error { return in.showPageAt(listName(in.Press.Target), in.Press.Detail) }

// showPageAt shows the page at a position that pagePosition encoded.
func (in *interaction) showPageAt(list listName, position string) error {
	const maxPage = 1 << 20
	text, job, _ := strings.Cut(position, ":")
	number, _ := core.ParseNumber[uint64](text)
	return in.showPage(list, int(min(number, maxPage)), job)
}

func (in *interaction) showPage(list listName, number int, job string) error {
	fill, known := map[listName]func(*page){
		jobList:     fillJobs,
		runList:     fillRuns,
		failedList:  fillRuns,
		changeList:  fillChanges,
		taskList:    fillTasks,
		diaryList:   fillDiary,
		costList:    fillCost,
		grantList:   fillGrants,
		jobCardList: fillJobs,
	}[list]
	if !known {
		return in.confirm(core.Say("chat.unknown_button"))
	}
	p := &page{list: list, number: number, job: job, interaction: in}
	message, err := in.render(func(s *cards.Sheet) {
		p.Sheet = s
		s.Fit(func() { p.render(fill) })
	})
	if err := cmp.Or(err, p.err); err != nil {
		return err
	}
	return in.show(func(s *cards.Sheet) { s.Message = message })
}

// render fills the page and adds its title and paging buttons. If the list has shrunk and the page is now
// empty, it renders the first page instead.
func (p *page) render(fill func(*page)) {
	fill(p)
	if len(p.Blocks) == 0 && p.number > 0 {
		p.number = 0
		fill(p)
	}
	if len(p.Blocks) == 0 {
		p.Line(core.Say("empty." + string(p.list)))
		return
	}
	title := cards.Dotted(p.Say(core.Say("list."+string(p.list))), p.job)
	if p.number > 0 || p.more {
		title = cards.Dotted(title, p.Say(core.Say("chat.page").With("Number", digits(p.number+1))))
	}
	p.Blocks = append([]core.Block{core.TextBlock(core.Heading, title)}, p.Blocks...)

	var paging []core.Button
	to := func(label core.Phrase, number int) core.Button {
		press := core.Press{Verb: pressPage, Target: string(p.list), Detail: pagePosition(number, p.job)}
		return core.Button{Label: p.Say(label), Press: press}
	}
	if p.number > 0 {
		paging = append(paging, to(core.Say("button.previous"), p.number-1))
	}
	if p.more {
		paging = append(paging, to(core.Say("button.next"), p.number+1))
	}
	p.Row(paging...)
}

// pagePosition encodes a page's number and its job filter, for the detail of a press.
func pagePosition(number int, job string) string { return digits(number) + ":" + job }

// pageItems fetches the items of the page, and records in p.more whether there is a next page.
func pageItems[V any](p *page, size int, list api.Op[api.Listing, []V]) []V {
	return dropExtraItem(p, size, fetchItems(p, size, list))
}

// fetchItems asks for one item more than a page holds, which shows whether there is a next page.
func fetchItems[V any](p *page, size int, list api.Op[api.Listing, []V]) (items []V) {
	items, p.err = call(p.interaction, list, api.Listing{Job: p.job, Skip: p.number * size, Limit: size + 1})
	return items
}

// dropExtraItem drops the extra item that fetchItems asked for, and notes whether it was there.
func dropExtraItem[V any](p *page, size int, items []V) []V {
	p.more = len(items) > size
	return items[:min(len(items), size)]
}
