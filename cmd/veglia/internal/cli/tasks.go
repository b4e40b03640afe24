package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) tasksCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "tasks [JOB]", Short: "List, close and decide the open tasks", Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.calling(func(ctx context.Context, args []string) error {
			tasks, err := a.client.Tasks(ctx, optional(args))
			if err != nil {
				return err
			}
			return table[control.Task]{core.Say("cli.task_columns"), core.Say("cli.no_tasks"), a.taskRow}.show(a, tasks)
		}),
	}
	command.AddCommand(&cobra.Command{
		Use: "close ID", Short: "Close a task", Args: cobra.ExactArgs(1),
		RunE: a.calling(func(ctx context.Context, args []string) error {
			return a.settleTask(args[0], func(id core.TaskID) (control.Task, error) { return a.client.CloseTask(ctx, id) })
		}),
	}, &cobra.Command{
		Use: "decide ID yes|no|later [REASON]", Short: "Answer a decision; its job reads the answer in its next brief", Args: cobra.MinimumNArgs(2),
		RunE: a.calling(func(ctx context.Context, args []string) error {
			choice := core.Choice(strings.ToLower(args[1]))
			if !slices.Contains([]core.Choice{core.Yes, core.No, core.Later}, choice) {
				return usageError{core.Say("cli.bad_choice")}
			}
			return a.settleTask(args[0], func(id core.TaskID) (control.Task, error) {
				return a.client.Decide(ctx, id, choice, strings.Join(args[2:], " "))
			})
		}),
	})
	return command
}

func (a *app) taskRow(task control.Task) []string {
	job, title := task.Job, task.Title
	if task.For != "" {
		job += " → " + task.For
	}
	if task.Count > 1 {
		title += fmt.Sprintf(" (×%d)", task.Count)
	}
	return []string{idText(task.ID), a.words(core.Say("cli.task_kind_" + string(task.Kind))), job, a.moment(task.Opened), title}
}

func (a *app) settleTask(number string, settle func(core.TaskID) (control.Task, error)) error {
	id, err := parseID[core.TaskID](number)
	if err != nil {
		return err
	}
	task, err := settle(id)
	if err != nil {
		return err
	}
	done := core.Say("cli.task_closed")
	if task.Closed.IsZero() {
		done = core.Say("cli.task_put_off")
	}
	return a.confirm(task, done.With("Title", excerpt(task.Title)))
}
