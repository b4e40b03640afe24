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
	jobList   listName = "jobs"
	runList   listName = "runs"
	taskList  listName = "tasks"
	diaryList listName = "diary"
	costList  listName = "cost"
	grantList listName = "grants"
)

// A page is a part of a list. Turning it edits the message.
type page struct {
	*cards.Sheet
	list   listName
	number int
	// job limits the list to one job, unless it is empty.
	job  string
	more bool

	turn *turn
	// err is why the list could not be fetched.
	err error
}

func pageTopic() topic { return topic{buttons: map[core.Verb]handler{pressPage: (*turn).page}} }

// listing is the handler of a command that shows a list's first page.
func listing(list listName) handler {
	return func(t *turn) error {
		job, err := call(t, api.FindJob, t.argument())
		if err != nil {
			return err
		}
		return t.showPage(list, 0, job)
	}
}

func (t *turn) page() error { return t.showPlace(listName(t.Press.Target), t.Press.Detail) }

// showPlace shows the page that place gave.
func (t *turn) showPlace(list listName, place string) error {
	const beyondAnyList = 1 << 20
	text, job, _ := strings.Cut(place, ":")
	number, _ := core.ParseNumber[uint64](text)
	return t.showPage(list, int(min(number, beyondAnyList)), job)
}

func (t *turn) showPage(list listName, number int, job string) error {
	fill, known := map[listName]func(*page){
		jobList: fillJobs, runList: fillRuns, taskList: fillTasks, diaryList: fillDiary, costList: fillCost, grantList: fillGrants,
	}[list]
	if !known {
		return t.confirm(core.Say("chat.unknown_button"))
	}
	p := &page{list: list, number: number, job: job, turn: t}
	message, err := t.draw(func(s *cards.Sheet) {
		p.Sheet = s
		s.Fit(func() { p.draw(fill) })
	})
	if err := cmp.Or(err, p.err); err != nil {
		return err
	}
	return t.show(func(s *cards.Sheet) { s.Message = message })
}

// draw falls back to the first page when its own has emptied.
func (p *page) draw(fill func(*page)) {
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

	var turns []core.Button
	to := func(label core.Phrase, number int) core.Button {
		return core.Button{Label: p.Say(label), Press: core.Press{Verb: pressPage, Target: string(p.list), Detail: place(number, p.job)}}
	}
	if p.number > 0 {
		turns = append(turns, to(core.Say("button.previous"), p.number-1))
	}
	if p.more {
		turns = append(turns, to(core.Say("button.next"), p.number+1))
	}
	p.Row(turns...)
}

// place is where a page is in its list, as the detail of a press.
func place(number int, job string) string { return digits(number) + ":" + job }

// take gives the page's share of a list, and notes whether more follows.
func take[V any](p *page, size int, list api.Op[api.Listing, []V]) []V {
	return trim(p, size, fetch(p, size, list))
}

// fetch asks for one item more than a page holds, which shows whether there is a next page.
func fetch[V any](p *page, size int, list api.Op[api.Listing, []V]) (items []V) {
	items, p.err = call(p.turn, list, api.Listing{Job: p.job, Skip: p.number * size, Limit: size + 1})
	return items
}

// trim drops the extra item that fetch asked for, and notes whether it was there.
func trim[V any](p *page, size int, items []V) []V {
	p.more = len(items) > size
	return items[:min(len(items), size)]
}
