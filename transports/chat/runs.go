package chat

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/markdown"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func runTopic() topic {
	return topic{
		commands: []command{{"runs", (*interaction).runs, jobOrFailed}, {"log", (*interaction).log, aRun}},
		buttons: map[core.Verb]handler{
			pressView:          (*interaction).view,
			core.PressLog:      (*interaction).log,
			core.PressContinue: (*interaction).continueRun,
		},
	}
}

// runs lists all runs or, with the word "failed" before or after the job, those that failed. Alone, that word means
// the job of that name if there is one.
func (in *interaction) runs() error {
	words := strings.Fields(in.Text)
	at := slices.IndexFunc(words, func(word string) bool { return strings.EqualFold(word, string(failedList)) })
	if _, isJob := in.Live.Current().Job(in.argument()); at < 0 || isJob {
		return listing(runList)(in)
	}
	job, err := call(in, api.FindJob, strings.Join(slices.Delete(words, at, at+1), " "))
	if err != nil {
		return err
	}
	return in.showPage(failedList, 0, job)
}

func fillRuns(p *page) {
	list := api.ListRuns
	if p.list == failedList {
		list = api.ListFailedRuns
	}
	var viewButtons []core.Button
	for _, run := range pageItems(p, 6, list) {
		runLine(p.Sheet, run)
		p.Detail(p.Excerpt(cmp.Or(run.Reason, markdown.Gist(run.Summary)), 70))
		viewButtons = append(viewButtons, core.Button{
			Label: "#" + run.ID.String(), Press: core.Press{Verb: pressView, Target: run.ID.String()},
		})
	}
	p.Rows(3, viewButtons)
}

func runLine(s *cards.Sheet, run api.Run) {
	s.Item(cards.MarkOf(run)+" #"+run.ID.String()+" "+s.Excerpt(s.NameOf(run), 60),
		s.StateOf(run), s.When(run.At), s.Figures(run))
}

// view shows one run. A reply to it goes to the run's agent.
func (in *interaction) view() error {
	run, err := call(in, api.GetRun, in.Press.Target)
	if err != nil {
		return err
	}
	message, err := in.render(func(s *cards.Sheet) { s.Run(run.ID) })
	if err == nil {
		in.reply(core.Notice{Run: run.ID, Message: &message})
	}
	return err
}

func (in *interaction) continueRun() error {
	return in.sayStarted(call(in, api.Continue, in.Press.Target))
}

// offerRuns answers an api.WhichRunError with a button for each run. It returns any other error as it is.
func (in *interaction) offerRuns(err error, question core.Phrase, verb core.Verb) error {
	const perRow = 2
	which, isAmbiguous := errors.AsType[api.WhichRunError](err)
	if !isAmbiguous {
		return err
	}
	return in.write(func(s *cards.Sheet) {
		s.Line(question)
		var all []core.Button
		for _, run := range which.Runs[:min(len(which.Runs), cards.MaxRows*perRow)] {
			runLine(s, run)
			number := run.ID.String()
			all = append(all, s.ButtonFor("#"+number+" "+run.Job, core.Press{Verb: verb, Target: number}))
		}
		s.Rows(perRow, all)
	})
}
