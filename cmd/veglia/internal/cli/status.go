package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) statusCommands() []*cobra.Command {
	return []*cobra.Command{a.todayCommand(), a.statusCommand()}
}

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show what the daemon is doing; fails when none runs", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, _ []string) error {
			status, err := control.Call(ctx, a.client, api.GetStatus, api.None{})
			if err != nil {
				return err
			}
			return a.show(status, func() { a.printStatus(status) })
		}),
	}
}

func (a *app) printStatus(status api.Status) {
	if !status.Paused {
		a.say(core.Say("cli.on_watch"))
	}
	a.printPause(status.PauseState)
	if status.Quiet {
		a.say(core.Say("cli.quiet").WithTime("Until", status.QuietUntil))
	}
	for _, line := range status.Figures(a.printer(), a.moment) {
		a.say(line)
	}
	for _, queue := range status.Mail {
		a.say(queue.Text())
	}
	a.printTroubles(status)
}

func (a *app) printPause(pause api.PauseState) {
	if pause.Paused {
		a.say(core.Say("cli.paused"))
	}
	if len(pause.PausedJobs) > 0 {
		a.say(core.Say("cli.paused_jobs").With("Jobs", strings.Join(pause.PausedJobs, ", ")))
	}
}

func (a *app) printTroubles(status api.Status) {
	for _, limit := range status.Limits {
		a.say(limit.Text(a.moment))
	}
	for _, trouble := range status.Troubles {
		a.say(core.Say("cli.warning").With("Text", trouble))
	}
}

func (a *app) todayCommand() *cobra.Command {
	return &cobra.Command{
		Use: "today", Short: "Show the latest report, and what waits, runs and is due next", Args: cobra.NoArgs,
		RunE: a.withClient(func(ctx context.Context, _ []string) error {
			today, err := control.Call(ctx, a.client, api.GetToday, api.None{})
			if err != nil {
				return err
			}
			if today.Report.ID != 0 && !a.json {
				report, err := control.Call(ctx, a.client, api.GetReport, idText(today.Report.ID))
				if err != nil {
					return err
				}
				a.print(report.Text)
				a.noteButtons(report)
				a.print("")
			}
			return a.show(today, func() { a.printToday(today) })
		}),
	}
}

func (a *app) printToday(today api.Today) {
	a.say(core.Say("today.now").With("When", a.moment(today.Status.Now)))
	a.printPause(today.Status.PauseState)
	a.printTroubles(today.Status)
	if len(today.Runs)+len(today.Pending) == 0 {
		a.say(core.Say("today.idle"))
	}
	if today.Status.WaitingChanges > 0 {
		a.say(today.Status.ChangesText())
	}
	printSection(a, core.Say("today.waiting"), today.Pending, func(request api.Request) []string {
		return []string{string(request.ID), request.Job, excerpt(request.Tool + ": " + request.Action)}
	})
	printSection(a, core.Say("today.running"), today.Runs, a.runRow)
	printSection(a, core.Say("today.due"), today.Due, func(slot api.Slot) []string {
		return []string{slot.Job, a.moment(slot.At)}
	})
}

// printSection prints a title and a line for each item, unless there is none.
func printSection[V any](a *app, title core.Phrase, items []V, parts func(V) []string) {
	if len(items) > 0 {
		a.print("\n" + a.words(title))
	}
	for _, item := range items {
		a.print("  " + oneLine(cards.Dotted(parts(item)...)))
	}
}
