package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/memory"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) taskCommands() []*cobra.Command {
	return []*cobra.Command{a.tasksCommand(), a.notesCommand()}
}

func (a *app) tasksCommand() *cobra.Command {
	var label string
	list := func(ctx context.Context, job string) error {
		tasks, err := control.Call(ctx, a.client, api.ListTasks, api.Listing{Job: job})
		if err != nil {
			return err
		}
		tasks = slices.DeleteFunc(tasks, func(task api.Task) bool {
			return label != "" && !slices.Contains(task.Labels, memory.CleanLabel(label))
		})
		return table[api.Task]{core.Say("cli.task_columns"), core.Say("cli.no_tasks"), a.taskRow}.show(a, tasks)
	}
	command := &cobra.Command{
		Use: "tasks [JOB]", Short: "List the open tasks, give a job a ticket, and settle them",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error { return list(ctx, optional(args)) }),
	}
	command.Flags().StringVar(&label, "label", "", "list only the tickets with this `LABEL`")
	for _, child := range a.ticketCommands() {
		command.AddCommand(a.orJobOfThatName(child, list))
	}
	command.AddCommand(&cobra.Command{
		Use: "close ID", Short: "Close a task", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			return a.showSettled(control.Call(ctx, a.client, api.CloseTask, args[0]))
		}),
	}, &cobra.Command{
		Use:   "decide ID yes|no|later [REASON]",
		Short: "Answer a decision; its job reads the answer in its next brief",
		Args:  cobra.MinimumNArgs(2),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			choice := core.Choice(strings.ToLower(args[1]))
			if !slices.Contains([]core.Choice{core.Yes, core.No, core.Later}, choice) {
				return usageError{core.Say("cli.bad_choice")}
			}
			decision := api.Decision{ID: args[0], Choice: choice, Note: strings.Join(args[2:], " ")}
			return a.showSettled(control.Call(ctx, a.client, api.Decide, decision))
		}),
	})
	return command
}

func (a *app) taskRow(task api.Task) []string {
	job, title := task.Job, task.Title
	if task.For != "" && task.By == core.AgentAuthor {
		job += " → " + task.For
	}
	if task.Count > 1 {
		title += fmt.Sprintf(" (×%d)", task.Count)
	}
	if len(task.Labels) > 0 {
		title = "[" + strings.Join(task.Labels, ", ") + "] " + title
	}
	kind := []string{a.words(core.Say("cli.task_kind_" + string(task.Kind)))}
	for _, remark := range task.Remarks() {
		kind = append(kind, a.words(remark))
	}
	return []string{idText(task.ID), strings.Join(kind, ", "), job, a.moment(task.Opened), title}
}

func (a *app) showSettled(task api.Task, err error) error {
	if err != nil {
		return err
	}
	done := core.Say("cli.task_closed")
	if task.Closed.IsZero() {
		done = core.Say("cli.task_put_off")
	}
	return a.confirm(task, done.With("Title", excerpt(task.Title)))
}
