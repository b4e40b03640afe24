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
			core.PressShowTask:  (*interaction).showTask,
			core.PressDecide:    (*interaction).decide,
			pressReason:         (*interaction).giveReason,
			core.PressCloseTask: (*interaction).closeTask,
		},
	}
}

func fillTasks(p *page) {
	for _, task := range pageItems(p, cards.MaxRows-1, api.ListTasks) {
		p.Gap()
		taskHeading(p.Sheet, task)
		shown := p.Excerpt(task.Title, titleLength)
		p.Add(core.TextBlock(core.Line, shown))

		presses := taskPresses(task, pagePosition(p.number, p.job))
		// If the title was shortened, the only button is the one that shows it in full, so that nobody decides
		// on a question that they have not read.
		show := core.Press{Verb: core.PressShowTask, Target: digits(task.ID)}
		if shown != literal.Line(task.Title, 2*titleLength) {
			presses = []core.Press{show}
		} else if task.Kind == core.TicketTask {
			presses = append([]core.Press{show}, presses...)
		}
		var row []core.Button
		for _, press := range presses {
			row = append(row, p.ButtonFor("#"+digits(task.ID), press))
		}
		p.Row(row...)
	}
}

func taskHeading(s *cards.Sheet, task api.Task) {
	var repeats, assignee string
	if task.Count > 1 {
		repeats = s.Say(core.Say("chat.task_repeats").Counting(task.Count))
	}
	if task.For != "" && task.By == core.AgentAuthor {
		assignee = s.Say(core.Say("chat.task_for").With("Job", literal.Line(task.For, 24)))
	}
	details := []string{s.Say(core.Say("task." + string(task.Kind))), assignee, repeats}
	for _, remark := range task.Remarks() {
		details = append(details, s.Say(remark))
	}
	details = append(details, s.Excerpt(strings.Join(task.Labels, ", "), 80), s.When(task.Opened))
	s.Item("#"+digits(task.ID)+" "+task.Job, details...)
}

// showTask sends all of a task.
func (in *interaction) showTask() error {
	task, err := call(in, api.GetTask, in.argument())
	if err != nil {
		return err
	}
	if task.Kind == core.TicketTask {
		return in.sendTicket(task)
	}
	return in.write(func(s *cards.Sheet) {
		taskHeading(s, task.Task)
		s.Add(markdown.Blocks(task.Title)...)
		if task.Closed.IsZero() {
			s.Row(buttons(s, taskPresses(task.Task, "")...)...)
		}
	})
}

func taskPresses(task api.Task, position string) []core.Press {
	id := digits(task.ID)
	closing := core.Press{Verb: core.PressCloseTask, Target: id, Detail: position}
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

// closeTask closes a task. If the button was on a page of the list or on a ticket's card, it also renders that again.
func (in *interaction) closeTask() error {
	task, err := call(in, api.CloseTask, in.Press.Target)
	if err != nil {
		return err
	}
	switch in.Press.Detail {
	case "":
	case onTicketCard:
		err = in.reviseTicket(call(in, api.GetTask, in.Press.Target))
	default:
		err = in.showPageAt(taskList, in.Press.Detail)
	}
	if err != nil {
		return err
	}
	return in.confirm(core.Say("chat.task_closed").With("Task", digits(task.ID)))
}

// decide records the choice at once. After a no, the owner may add a reason.
func (in *interaction) decide() error {
	choice := core.Choice(in.Press.Detail)
	if choice != core.Yes && choice != core.No && choice != core.Later {
		return in.confirm(core.Say("chat.unknown_button"))
	}
	return in.record(choice, "")
}

func (in *interaction) giveReason() error {
	if !in.Form {
		return in.openForm(core.Say("form.reason_title"), core.Say("form.reason_label"))
	}
	if strings.TrimSpace(in.Text) == "" {
		return core.Say("chat.needs_words")
	}
	return in.record(core.No, strings.TrimSpace(in.Text))
}

func (in *interaction) record(choice core.Choice, reason string) error {
	task, err := call(in, api.Decide, api.Decision{ID: in.Press.Target, Choice: choice, Note: reason})
	if err != nil {
		return err
	}
	return in.write(func(s *cards.Sheet) {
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
