package chat

import (
	"cmp"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/markdown"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func runTopic() topic {
	return topic{
		commands: []command{{"runs", listing(runList), aJob}, {"log", (*turn).log, aRun}},
		buttons: map[core.Verb]handler{
			pressView:          (*turn).view,
			core.PressLog:      (*turn).log,
			core.PressContinue: (*turn).continueRun,
		},
	}
}

func fillRuns(p *page) {
	var viewButtons []core.Button
	for _, run := range take(p, 6, api.ListRuns) {
		runLine(p.Sheet, run)
		p.Detail(p.Excerpt(cmp.Or(run.Reason, markdown.Gist(run.Summary)), 70))
		viewButtons = append(viewButtons, core.Button{
			Label: "#" + run.ID.String(), Press: core.Press{Verb: pressView, Target: run.ID.String()},
		})
	}
	p.Rows(3, viewButtons)
}

func runLine(s *cards.Sheet, run api.Run) {
	s.Item(cards.Mark(run.Status)+" #"+run.ID.String()+" "+s.Excerpt(s.NameOf(run), 60),
		s.StateOf(run), s.When(run.At), s.Figures(run))
}

// view shows one run. A reply to it continues the run's conversation.
func (t *turn) view() error {
	run, err := call(t, api.GetRun, t.Press.Target)
	if err != nil {
		return err
	}
	message, err := t.draw(func(s *cards.Sheet) { s.Run(run.ID) })
	if err == nil {
		t.reply(core.Notice{Run: run.ID, Message: &message})
	}
	return err
}

func (t *turn) continueRun() error { return t.started(call(t, api.Continue, t.Press.Target)) }
