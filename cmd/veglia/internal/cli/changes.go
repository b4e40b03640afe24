package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) changeCommands() []*cobra.Command {
	command := &cobra.Command{
		Use: "changes [JOB]", Short: "List, read, land, discard and undo what the agents changed",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeJob,
	}
	limit := a.limitFlag(command)
	list := func(ctx context.Context, job string) error { return a.listChanges(ctx, job, limit()) }
	command.RunE = a.withClient(func(ctx context.Context, args []string) error { return list(ctx, optional(args)) })
	for _, child := range []*cobra.Command{
		a.showChangeCommand(), a.diffCommand(),
		a.landCommand(core.ActionMerge, "Bring a change to the local branch"),
		a.landCommand(core.ActionPush, "Bring a change to the remote branch"),
		a.landCommand(core.ActionPropose, "Open a pull request of a change"),
		a.dropCommand(core.ActionDiscard, "Put a waiting change aside; its job reads the reason"),
		a.dropCommand(core.ActionUndo, "Revert a change, close its pull request, or take a discard back"),
		a.reasonCommand(), a.reviseCommand(),
	} {
		command.AddCommand(a.orJobOfThatName(child, list))
	}
	return []*cobra.Command{command}
}

// orJobOfThatName makes a subcommand that is given no argument stand for the job of its name, if there is one.
func (a *app) orJobOfThatName(child *cobra.Command, list func(context.Context, string) error) *cobra.Command {
	check, run := namingRecord(child.Args), child.RunE
	child.Args = func(command *cobra.Command, args []string) error {
		if len(args) == 0 && a.connect() == nil {
			if _, err := control.Call(command.Context(), a.client, api.FindJob, command.Name()); err == nil {
				return nil
			}
		}
		return check(command, args)
	}
	child.RunE = func(command *cobra.Command, args []string) error {
		if len(args) == 0 {
			return list(command.Context(), command.Name())
		}
		return run(command, args)
	}
	if child.ValidArgsFunction == nil {
		child.ValidArgsFunction = cobra.NoFileCompletions
	}
	return child
}

func (a *app) listChanges(ctx context.Context, job string, limit int) error {
	fetch := func(part api.Listing) ([]api.Change, error) {
		return control.Call(ctx, a.client, api.ListChanges, part)
	}
	changes, err := listInParts(job, limit, fetch, func(change api.Change) core.ChangeID { return change.ID })
	if err != nil {
		return err
	}
	return table[api.Change]{core.Say("changes.columns"), core.Say("changes.none"), a.changeRow}.show(a, changes)
}

func (a *app) changeRow(change api.Change) []string {
	state := change.State
	if change.HasProblem {
		state += " (!)"
	}
	return []string{
		change.ID.String(), change.Job, state, excerpt(change.Branch), a.words(change.Size()),
		a.words(change.Verification()), excerpt(change.Subject),
	}
}

func (a *app) showChangeCommand() *cobra.Command {
	return &cobra.Command{
		Use: "show ID", Short: "Show a change's commits and files, and why it waits", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			change, err := control.Call(ctx, a.client, api.GetChange, api.ChangeRef{ID: args[0]})
			if err != nil {
				return err
			}
			return a.show(change, func() { a.printChange(change) })
		}),
	}
}

func (a *app) printChange(change api.Change) {
	const pathLength, hashLength = 200, 12
	line := func(margin string, parts ...string) { a.print(margin + oneLine(cards.Dotted(parts...))) }
	title := a.words(core.Say("changes.title").With("Change", change.ID.String()))
	line("", title, change.Job, change.Host, change.State, change.Subject)
	line("", change.Branch, a.words(change.Size()), a.words(change.Verification()))
	if change.Reason != "" {
		line("", a.words(core.Say("card.reason").With("Why", change.Reason)))
	}
	if change.Failing != "" {
		a.print(indented("  │ ", literal.Prose(change.Failing)))
	}
	for _, commit := range change.Commits {
		line("  ", literal.Head(commit.Hash, hashLength)+" "+commit.Subject)
	}
	for _, file := range change.Files {
		line("  ", view.FileName(file, pathLength), a.words(view.FileSize(file)), a.words(view.WhySensitive(file)))
	}
	if more := change.FileCount - len(change.Files); more > 0 {
		line("  ", a.words(core.Say("chat.and_more").Counting(more)))
	}
	if uncommitted := change.NotCommitted(); !uncommitted.IsZero() {
		a.say(uncommitted)
	}
	if change.Note != "" {
		line("", a.words(core.Say("changes.note").With("Note", change.Note)))
	}
	for _, ref := range change.OtherRefs {
		line("", a.words(view.OtherRefs(core.Revision{OtherRefs: []string{ref}})))
	}
	checkout := "git checkout " + view.ShortRef(change.Ref)
	line("", a.words(core.Say("changes.in_repository").With("Dir", change.Repository).With("Command", checkout)))
	a.printChangeOutcome(change)
}

func (a *app) printChangeOutcome(change api.Change) {
	if change.URL != "" {
		a.print(oneLine(change.URL))
	}
	for _, trouble := range change.Troubles {
		a.note(core.Say("cli.warning").With("Text", trouble))
	}
}

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use: "diff ID", Short: "Print a change as a unified diff, which git apply takes", Args: cobra.ExactArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			diff, err := control.CallLong(ctx, a.client, api.GetDiff, api.ChangeRef{ID: args[0]}, nil)
			if err == nil {
				err = a.show(diff.AsText(), func() { a.printPatch(diff.Patch()) })
			}
			if err == nil && diff.LeftOut > 0 {
				return diff.Incomplete()
			}
			return err
		}),
	}
}

// printPatch changes no byte, except on a terminal, where it spells out whatever could hide a part of the diff.
func (a *app) printPatch(patch []byte) {
	if isTerminal(a.out.to) {
		fmt.Fprint(a.out, literal.Visible(string(patch)))
		return
	}
	_, _ = a.out.Write(patch) // The output remembers a failure.
}

func (a *app) landCommand(action core.ChangeAction, short string) *cobra.Command {
	command := &cobra.Command{Use: string(action) + " ID", Short: short, Args: cobra.ExactArgs(1)}
	revision := command.Flags().String("revision", "", "do nothing unless the change's revision begins with `HASH`")
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		ref := api.ChangeRef{ID: args[0], Revision: *revision}
		return a.actOnChange(ctx, api.ChangeAction{ChangeRef: ref, Action: action})
	})
	return command
}

func (a *app) dropCommand(action core.ChangeAction, short string) *cobra.Command {
	return &cobra.Command{
		Use: string(action) + " ID [REASON]", Short: short, Args: cobra.MinimumNArgs(1),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			ref, note := api.ChangeRef{ID: args[0]}, strings.Join(args[1:], " ")
			return a.actOnChange(ctx, api.ChangeAction{ChangeRef: ref, Action: action, Note: note})
		}),
	}
}

// actOnChange waits for an action, and says so if that takes long.
func (a *app) actOnChange(ctx context.Context, asked api.ChangeAction) error {
	const patience = 2 * time.Second
	asked.Wait = true
	noted := make(chan struct{})
	timer := time.AfterFunc(patience, func() {
		defer close(noted)
		a.note(core.Say("changes.awaiting"))
	})
	change, err := control.CallLong(ctx, a.client, api.ActOnChange, asked, nil)
	if !timer.Stop() {
		<-noted
	}
	if err != nil {
		return err
	}
	return a.show(change, func() {
		a.say(change.Standing())
		a.printChangeOutcome(change)
	})
}

func (a *app) reasonCommand() *cobra.Command {
	return &cobra.Command{
		Use: "reason ID TEXT", Short: "Tell a job why you discarded or undid its change", Args: cobra.MinimumNArgs(2),
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			note := api.ChangeNote{ID: args[0], Note: strings.Join(args[1:], " ")}
			change, err := control.Call(ctx, a.client, api.ExplainChange, note)
			if err != nil {
				return err
			}
			return a.confirm(change, core.Say("changes.explained").With("Job", change.Job))
		}),
	}
}

func (a *app) reviseCommand() *cobra.Command {
	return a.conversationCommand(api.ReviseChange, &cobra.Command{
		Use: "revise ID TEXT", Short: "Ask the agent for changes, in the same copy, and print its answer",
		Args: cobra.MinimumNArgs(2),
	}, firstNamesRecipient)
}
