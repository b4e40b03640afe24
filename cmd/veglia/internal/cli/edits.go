package cli

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/jobedit"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/control"
)

// editCommands are the commands under jobs that change the config file.
func (a *app) editCommands() []*cobra.Command {
	onEdit := func(use, short string, args cobra.PositionalArgs, op api.Op[string, api.Edit]) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, Args: args,
			RunE: a.withClient(func(ctx context.Context, args []string) error {
				return a.showEdit(control.Call(ctx, a.client, op, optional(args)))
			}),
		}
	}
	remove := onEdit("remove JOB", "Take a job out of the config file", cobra.ExactArgs(1), api.RemoveJob)
	remove.ValidArgsFunction = a.completeJob
	return []*cobra.Command{
		a.addJobCommand(), a.getKeyCommand(), a.setKeyCommand(), remove, a.editsCommand(),
		onEdit("undo [EDIT]", "Take back an edit, by default the last", cobra.MaximumNArgs(1), api.UndoEdit),
		onEdit("confirm EDIT", "Make an edit that waits", cobra.ExactArgs(1), api.ConfirmEdit),
		onEdit("cancel EDIT", "Drop an edit that waits", cobra.ExactArgs(1), api.CancelEdit),
	}
}

func (a *app) addJobCommand() *cobra.Command {
	var job api.NewJob
	command := &cobra.Command{
		Use: "add [NAME]", Short: "Add a job to the config file, from a preset", Args: cobra.MaximumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) (err error) {
			if job.Name = optional(args); !strings.HasPrefix(job.Dir, "~") {
				if job.Dir, err = filepath.Abs(job.Dir); err != nil {
					return err
				}
			}
			return a.showEdit(control.Call(ctx, a.client, api.AddJob, job))
		}),
	}
	flags := command.Flags()
	flags.StringVar(&job.Dir, "dir", "", "the project's `FOLDER` (default: the present one)")
	flags.StringVar(&job.Preset, "preset", "", presetHelp)
	flags.StringVar(&job.Prompt, "prompt", "", "the job's prompt (default: the preset's)")
	flags.StringVar(&job.Schedule, "schedule", "", "when the job runs (default: only on request)")
	flags.StringVar(&job.Agent, "agent", "", "a `PROFILE` (default: that of your first job with a model)")
	flags.StringVar(&job.Tests, "tests", "", "the `COMMAND` that runs the project's tests, or - for none")
	return command
}

func (a *app) getKeyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "get JOB KEY", Short: "Print what the config file has for one key of a job",
		Args: cobra.ExactArgs(2), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			key, err := control.Call(ctx, a.client, api.GetJobKey, api.JobKey{Job: args[0], Key: args[1]})
			if err != nil {
				return err
			}
			return a.show(key, func() { a.print(key.Value) })
		}),
	}
}

func (a *app) setKeyCommand() *cobra.Command {
	var add, remove bool
	command := &cobra.Command{
		Use: "set JOB KEY VALUE", Short: "Change one key of a job in the config file; - takes the key out",
		Args: cobra.MinimumNArgs(3), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) (err error) {
			key := api.JobKey{Job: args[0], Key: args[1], Value: strings.Join(args[2:], " ")}
			switch {
			case add:
				key.Mode = jobedit.Add
			case remove:
				key.Mode = jobedit.Remove
			}
			// In the file, a path would count from the file's folder.
			if isRelative := key.Value == "." || strings.HasPrefix(key.Value, "./") ||
				strings.HasPrefix(key.Value, ".."); isRelative && (key.Key == "dir" || key.Key == "prompt_file") {
				if key.Value, err = filepath.Abs(key.Value); err != nil {
					return err
				}
			}
			return a.showEdit(control.Call(ctx, a.client, api.EditJob, key))
		}),
	}
	command.Flags().BoolVar(&add, "add", false, "add the value to a list, or as a last line to a prompt")
	command.Flags().BoolVar(&remove, "remove", false, "take the value out of a list")
	command.MarkFlagsMutuallyExclusive("add", "remove")
	return command
}

func (a *app) editsCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "edits [JOB or EDIT]", Short: "List the edits that were made or proposed through Veglia, or show one",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
	}
	count := command.Flags().UintP("count", "n", 20, "how many to list; 0 is all")
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		if _, isNumber := core.ParseNumber[core.EditID](optional(args)); isNumber {
			return a.showEdit(control.Call(ctx, a.client, api.GetEdit, args[0]))
		}
		edits, err := control.Call(ctx, a.client, api.ListEdits, api.Listing{Job: optional(args), Limit: int(*count)})
		if err != nil {
			return err
		}
		row := func(edit api.Edit) []string {
			return []string{edit.ID.String(), a.moment(edit.At), edit.Title, edit.State}
		}
		return table[api.Edit]{core.Say("edit.columns"), core.Say("edit.none"), row}.show(a, edits)
	})
	return command
}

func (a *app) showEdit(edit api.Edit, err error) error {
	if err != nil {
		return err
	}
	return a.show(edit, func() {
		a.print(oneLine(edit.Title))
		if edit.Status == core.EditWaiting || edit.Status == core.EditApplied {
			a.print(literal.Visible(strings.TrimSuffix(edit.Diff, "\n")))
			for _, warning := range edit.Warnings {
				a.noteText(warning)
			}
		}
		a.print(edit.State)
		if !edit.Next.IsZero() {
			a.say(core.Say("edit.next").With("When", a.moment(edit.Next)))
		}
		if edit.Status == core.EditApplied {
			a.say(core.Say("edit.how_to_undo").With("Edit", edit.ID.String()))
		}
	})
}
