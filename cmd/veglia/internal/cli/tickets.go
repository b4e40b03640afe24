package cli

import (
	"cmp"
	"context"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) ticketCommands() []*cobra.Command {
	return []*cobra.Command{
		a.addTicketCommand(), a.commentCommand(),
		a.wholeTaskCommand(api.GetTask, "show ID", "Print a task in full, with a ticket's comments"),
		a.wholeTaskCommand(api.ReopenTicket, "reopen ID", "Put a closed ticket back on the list"),
		a.holdCommand(true, "hold ID [REASON]", "Keep every run from working on a ticket"),
		a.holdCommand(false, "release ID [COMMENT]", "Take a ticket off hold"),
		{
			Use: "label ID [LABEL...]", Short: "Replace a ticket's labels; with none, remove them",
			Args: cobra.MinimumNArgs(1),
			RunE: a.withClient(func(ctx context.Context, args []string) error {
				return a.updateTicket(ctx, api.TicketUpdate{ID: args[0], Labels: args[1:]})
			}),
		},
	}
}

func (a *app) addTicketCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "add JOB TEXT",
		Short: "Give a job a ticket for its next run; TEXT of - is read from standard input",
		Args:  cobra.MinimumNArgs(2), ValidArgsFunction: a.completeJob,
	}
	files := fileFlag(command)
	labels := command.Flags().StringSlice("label", nil, "a `LABEL` of one word; may be repeated")
	hold := command.Flags().Bool("hold", false, "put it on hold at once")
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		text, textErr := a.ticketText(args[1:])
		paths, err := files()
		if err := cmp.Or(textErr, err); err != nil {
			return err
		}
		ticket := api.NewTicket{Job: args[0], Text: text, Labels: *labels, Files: paths, Hold: *hold}
		task, err := control.Call(ctx, a.client, api.AddTicket, ticket)
		if err != nil {
			return err
		}
		return a.show(task, func() {
			a.say(core.Say("ticket.opened").With("ID", task.ID.String()).With("Job", task.For))
			a.printOutlook(task)
		})
	})
	return command
}

func (a *app) commentCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "comment ID TEXT", Short: "Add to a ticket; TEXT of - is read from standard input",
		Args: cobra.MinimumNArgs(2),
	}
	files := fileFlag(command)
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		text, textErr := a.ticketText(args[1:])
		paths, err := files()
		if err := cmp.Or(textErr, err); err != nil {
			return err
		}
		return a.updateTicket(ctx, api.TicketUpdate{ID: args[0], Comment: text, Files: paths})
	})
	return command
}

func (a *app) holdCommand(hold bool, use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.MinimumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			return a.updateTicket(ctx, api.TicketUpdate{ID: args[0], Comment: strings.Join(args[1:], " "), Hold: &hold})
		}),
	}
}

func (a *app) wholeTaskCommand(op api.Op[string, api.WholeTask], use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			return a.showWholeTask(control.Call(ctx, a.client, op, args[0]))
		}),
	}
}

// ticketText joins words, or reads standard input for a dash. It reads just enough for a long text to be refused.
func (a *app) ticketText(words []string) (string, error) {
	text := strings.Join(words, " ")
	if text != "-" {
		return text, nil
	}
	data, err := io.ReadAll(io.LimitReader(a.in, api.MaxTicketText+1))
	if err == nil && len(data) <= api.MaxTicketText && !utf8.Valid(data) {
		err = core.Say("ticket.not_text")
	}
	return string(data), err
}

func (a *app) updateTicket(ctx context.Context, update api.TicketUpdate) error {
	return a.showWholeTask(control.Call(ctx, a.client, api.UpdateTicket, update))
}

// showWholeTask indents all that anyone wrote, so that none of it can pass for the line that names a writer.
func (a *app) showWholeTask(task api.WholeTask, err error) error {
	if err != nil {
		return err
	}
	quote := func(text string) {
		if text != "" {
			a.print(indented("  ", literal.Prose(text)))
		}
	}
	return a.show(task, func() {
		cells := a.taskRow(task.Task)
		last := len(cells) - 1
		a.print("#" + cards.Dotted(cells[:last]...))
		quote(cells[last])
		quote(task.Body)
		if len(task.Files) > 0 {
			a.say(core.Say("ticket.files").With("Names", strings.Join(task.Files, ", ")))
		}
		for _, comment := range task.History {
			a.print(cards.Dotted(a.words(comment.Heading()), a.moment(comment.At)))
			quote(comment.Text)
		}
		a.printOutlook(task)
	})
}

func (a *app) printOutlook(task api.WholeTask) {
	if task.When != "" {
		a.print(task.When)
	}
	if task.CanRun {
		a.noteText(a.words(core.Say("ticket.run_now")) + ": veglia run " + task.For)
	}
}
