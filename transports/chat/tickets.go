package chat

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// onTicketCard is the detail of a press that is on a ticket's card.
const onTicketCard = "card"

func ticketTopic() topic {
	return topic{
		commands: []command{{"ticket", (*interaction).ticket, jobText}},
		buttons: map[core.Verb]handler{
			pressComment: (*interaction).commentInForm,
			pressLabels:  (*interaction).labelsInForm,
			pressHold:    (*interaction).holdOrRelease,
			pressRelease: (*interaction).holdOrRelease,
			pressReopen:  (*interaction).reopen,
			pressWhole:   (*interaction).wholeTicket,
		},
	}
}

// ticket gives a job a ticket. When the first word is no job's name and there are several jobs, it asks which one is
// meant. A number alone shows that ticket.
func (in *interaction) ticket() error {
	if len(in.Files) == 0 {
		if in.argument() == "" {
			return core.Say("ticket.usage")
		}
		if _, isNumber := core.ParseNumber[core.TaskID](in.argument()); isNumber {
			return in.showTask()
		}
	}
	prompt, err := in.jobAndText()
	if which, isAmbiguous := errors.AsType[api.WhichJobError](err); isAmbiguous {
		return in.askWhichJob(in.Command, in.Text, which.Jobs)
	}
	if err != nil {
		return err
	}
	return in.addTicket(prompt.To, prompt.Text, in.Files)
}

func (in *interaction) addTicket(job, text string, files []core.Upload) error {
	return in.withTicketFiles(files, func(paths []string) (api.WholeTask, error) {
		return call(in, api.AddTicket, api.NewTicket{Job: job, Text: text, Files: paths})
	})
}

// withTicketFiles downloads files for an operation that copies them, and sends the card of the ticket that it gives.
func (in *interaction) withTicketFiles(files []core.Upload, do func(paths []string) (api.WholeTask, error)) error {
	if len(files) > api.MaxTicketFiles {
		return core.Say("ticket.many_files").Counting(api.MaxTicketFiles)
	}
	var paths []string
	if len(files) > 0 {
		in.releaseAndAcknowledge()
		saved, discard, err := in.download(files)
		defer discard()
		if err != nil {
			return err
		}
		paths = saved
	}
	task, err := do(paths)
	if err != nil {
		return err
	}
	return in.sendTicket(task)
}

func (in *interaction) commentInForm() error {
	if !in.Form {
		return in.openForm(core.Say("ticket.form_comment"), core.Say("ticket.form_comment_label"))
	}
	return in.commentOn(in.Press.Target)
}

// commentOn adds the input's text and files to a ticket.
func (in *interaction) commentOn(id string) error {
	err := in.withTicketFiles(in.Files, func(paths []string) (api.WholeTask, error) {
		return call(in, api.UpdateTicket, api.TicketUpdate{ID: id, Comment: in.Text, Files: paths})
	})
	if errors.Is(err, api.ErrTaskClosed) {
		return in.say(core.Say("ticket.comment_on_closed").With("ID", id), core.Press{Verb: pressReopen, Target: id})
	}
	return err
}

// labelsInForm replaces a ticket's labels. A form cannot be sent empty, so a dash stands for none.
func (in *interaction) labelsInForm() error {
	if !in.Form {
		return in.openForm(core.Say("button.labels"), core.Say("ticket.form_labels_label"))
	}
	labels := []string{}
	if strings.TrimSpace(in.Text) != "-" {
		labels = append(labels, strings.Fields(strings.ReplaceAll(in.Text, ",", " "))...)
	}
	return in.reviseTicket(call(in, api.UpdateTicket, api.TicketUpdate{ID: in.Press.Target, Labels: labels}))
}

func (in *interaction) holdOrRelease() error {
	update := api.TicketUpdate{ID: in.Press.Target, Hold: new(in.Press.Verb == pressHold)}
	return in.reviseTicket(call(in, api.UpdateTicket, update))
}

func (in *interaction) reopen() error {
	return in.reviseTicket(call(in, api.ReopenTicket, in.Press.Target))
}

// reviseTicket shows a changed ticket in place of the card that was tapped, or else on a new card.
func (in *interaction) reviseTicket(task api.WholeTask, err error) error {
	if err != nil {
		return err
	}
	if !in.isTap() || in.Press.Detail != onTicketCard {
		return in.sendTicket(task)
	}
	return in.show(func(s *cards.Sheet) { ticketCard(s, task) })
}

// sendTicket sends a ticket's card, to which a reply is a comment.
func (in *interaction) sendTicket(task api.WholeTask) error { return in.writeAbout(task, ticketCard) }

func (in *interaction) writeAbout(task api.WholeTask, write func(*cards.Sheet, api.WholeTask)) error {
	message, err := in.render(func(s *cards.Sheet) { write(s, task) })
	if err == nil {
		in.reply(core.Notice{Message: &message, Task: task.ID})
	}
	return err
}

// wholeTicket sends all that a ticket's card has no room for.
func (in *interaction) wholeTicket() error {
	task, err := call(in, api.GetTask, in.Press.Target)
	if err != nil {
		return err
	}
	return in.writeAbout(task, ticketInFull)
}
