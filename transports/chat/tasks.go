package chat

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/markdown"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// titleLength is how much of a task a list shows.
const titleLength = 240

func taskTopic() topic {
	return topic{
		commands: []command{{"tasks", listing(taskList), aJob}},
		buttons: map[core.Verb]handler{
			pressTask:           (*turn).showTask,
			core.PressDecide:    (*turn).decide,
			pressReason:         (*turn).giveReason,
			core.PressCloseTask: (*turn).closeTask,
		},
	}
}

func fillTasks(p *page) {
	for _, task := range take(p, cards.MaxRows-1, api.ListTasks) {
		p.Gap()
		taskHeading(p.Sheet, task)
		shown := p.Excerpt(task.Title, titleLength)
		p.Add(core.TextBlock(core.Line, shown))

		presses := taskPresses(task, place(p.number, p.job))
		// Nobody should decide on half a question.
		if shown != literal.Line(task.Title, 2*titleLength) {
			presses = []core.Press{{Verb: pressTask, Target: digits(task.ID)}}
		}
		var row []core.Button
		for _, press := range presses {
			row = append(row, p.ButtonFor("#"+digits(task.ID), press))
		}
		p.Row(row...)
	}
}

func taskHeading(s *cards.Sheet, task api.Task) {
	var repeats, doer string
	if task.Count > 1 {
		repeats = s.Say(core.Say("chat.task_repeats").Counting(task.Count))
	}
	if task.For != "" {
		doer = s.Say(core.Say("chat.task_for").With("Job", literal.Line(task.For, 24)))
	}
	s.Item("#"+digits(task.ID)+" "+task.Job, s.Say(core.Say("task."+string(task.Kind))), doer, repeats, s.When(task.Opened))
}

// showTask gives a task that is too long for the list.
func (t *turn) showTask() error {
	task, err := call(t, api.GetTask, t.Press.Target)
	if err != nil {
		return err
	}
	return t.write(func(s *cards.Sheet) {
		taskHeading(s, task)
		s.Add(markdown.Blocks(task.Title)...)
		s.Row(buttons(s, taskPresses(task, "")...)...)
	})
}

func taskPresses(task api.Task, place string) []core.Press {
	id := digits(task.ID)
	closing := core.Press{Verb: core.PressCloseTask, Target: id, Detail: place}
	switch {
	case task.Kind == core.DecisionTask:
		return []core.Press{
			{Verb: core.PressDecide, Target: id, Detail: string(core.Yes)},
			{Verb: core.PressDecide, Target: id, Detail: string(core.No)},
			closing,
		}
	case task.Kind == core.FailureTask && task.Run != 0:
		return []core.Press{{Verb: pressView, Target: task.Run.String()}, closing}
	}
	return []core.Press{closing}
}

// closeTask redraws the page that has the button, when the press names one.
func (t *turn) closeTask() error {
	task, err := call(t, api.CloseTask, t.Press.Target)
	if err != nil {
		return err
	}
	if t.Press.Detail != "" {
		if err := t.showPlace(taskList, t.Press.Detail); err != nil {
			return err
		}
	}
	return t.confirm(core.Say("chat.task_closed").With("Task", digits(task.ID)))
}

// decide records the choice at once. A reason for a no can follow, and need not.
func (t *turn) decide() error {
	choice := core.Choice(t.Press.Detail)
	if choice != core.Yes && choice != core.No && choice != core.Later {
		return t.confirm(core.Say("chat.unknown_button"))
	}
	return t.record(choice, "")
}

func (t *turn) giveReason() error {
	if !t.Form {
		return t.askFor(core.Say("form.reason_title"), core.Say("form.reason_label"))
	}
	if strings.TrimSpace(t.Text) == "" {
		return core.Say("chat.needs_words")
	}
	return t.record(core.No, strings.TrimSpace(t.Text))
}

func (t *turn) record(choice core.Choice, reason string) error {
	task, err := call(t, api.Decide, api.Decision{ID: t.Press.Target, Choice: choice, Note: reason})
	if err != nil {
		return err
	}
	return t.write(func(s *cards.Sheet) {
		s.Add(core.TextBlock(core.Quote, literal.Line(task.Title, titleLength)))
		said := core.Say("chat.decided_" + string(choice))
		if reason != "" {
			said = core.Say("chat.decided_because")
		}
		s.Line(said.With("Job", task.Job))
		if choice == core.No && reason == "" {
			s.Row(s.Button(core.Press{Verb: pressReason, Target: digits(task.ID)}))
		}
	})
}
