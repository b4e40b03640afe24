package cli

import (
	"context"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/control"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Show what the daemon is doing; fails when none runs", Args: cobra.NoArgs,
		RunE: a.calling(func(ctx context.Context, _ []string) error {
			status, err := a.client.Status(ctx)
			if err != nil {
				return err
			}
			return a.show(status, func() { a.printStatus(status) })
		}),
	}
}

func (a *app) printStatus(status control.Status) {
	sayIf := func(holds bool, phrase core.Phrase) {
		if holds {
			a.say(phrase)
		}
	}
	sayIf(status.Paused, core.Say("cli.paused"))
	sayIf(!status.Paused, core.Say("cli.on_watch"))
	sayIf(len(status.PausedJobs) > 0, core.Say("cli.paused_jobs").With("Jobs", strings.Join(status.PausedJobs, ", ")))
	sayIf(status.Quiet, core.Say("cli.quiet").WithTime("Until", status.QuietUntil))
	a.say(core.Say("cli.running").Counting(status.Running))
	sayIf(status.Queued > 0, core.Say("cli.queued").Counting(status.Queued))
	a.say(core.Say("cli.pending").Counting(status.Pending))
	sayIf(status.Outbox > status.Held, core.Say("cli.outbox").Counting(status.Outbox-status.Held))
	sayIf(status.Held > 0, core.Say("cli.held").Counting(status.Held))
	sayIf(status.SetAside > 0, core.Say("cli.set_aside").Counting(status.SetAside))
	sayIf(status.OpenTasks > 0, core.Say("cli.open_tasks").Counting(status.OpenTasks))
	spent := a.printer().Cost(status.Spent)
	sayIf(status.Budget == 0 && !status.Spent.IsZero(), core.Say("cli.spent").With("Cost", spent))
	sayIf(status.Budget > 0, core.Say("cli.spent_of").With("Cost", spent).WithMoney("Budget", status.Budget))
	a.say(core.Say("cli.next_report").WithTime("When", status.NextReport))
	for _, limit := range status.Limits {
		a.say(core.Say("cli.limit").With("Agent", strings.TrimSuffix(limit.Agent+"@"+limit.Host, "@")).WithTime("Until", limit.Until))
	}
	for _, queue := range status.Mail {
		age := time.Duration(queue.Age) * time.Second
		a.say(core.Say("cli.mail_queue").With("Name", queue.Name).Counting(queue.Depth).WithDuration("Age", age))
	}
	for _, trouble := range status.Troubles {
		a.say(core.Say("cli.warning").With("Text", trouble))
	}
}
