package cli

import (
	"context"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
	"github.com/veglia-bot/veglia/transports/control"
)

// awaitInterval is how often a command that waits for an agent asks the daemon.
const awaitInterval = 100 * time.Millisecond

func (a *app) conversationCommands() []*cobra.Command {
	return []*cobra.Command{a.askCommand(), a.replyCommand(), a.continueCommand(), a.rerunCommand(), a.resetCommand()}
}

func (a *app) resetCommand() *cobra.Command {
	type result struct {
		Job string `json:"job"`
	}
	return &cobra.Command{
		Use: "reset JOB", Short: "Have a resident agent begin a new conversation at its next turn",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			job, err := control.Call(ctx, a.client, api.ResetConversation, args[0])
			if err != nil {
				return err
			}
			return a.confirm(result{job}, core.Say("overview.reset").With("Job", job))
		}),
	}
}

func (a *app) askCommand() *cobra.Command {
	return a.conversationCommand(api.Ask, &cobra.Command{
		Use: "ask [JOB] TEXT", Short: "Give a job's agent your text in place of its prompt, and print its answer",
		Args: cobra.MinimumNArgs(1),
	}, func(ctx context.Context, args []string) (api.Prompt, error) {
		return control.Call(ctx, a.client, api.FindAgent, strings.Join(args, " "))
	})
}

func (a *app) replyCommand() *cobra.Command {
	return a.conversationCommand(api.Reply, &cobra.Command{
		Use: "reply RUN TEXT", Short: "Go on with a run's conversation, and print the answer; a job's name will do",
		Args: namingRecord(cobra.MinimumNArgs(2)),
	}, firstNamesRecipient)
}

func firstNamesRecipient(_ context.Context, args []string) (api.Prompt, error) {
	return api.Prompt{To: args[0], Text: strings.Join(args[1:], " ")}, nil
}

// conversationCommand adds the flags and the body to a command that starts an attended squad and waits for its
// answer. The function parse turns the arguments into the prompt.
func (a *app) conversationCommand(
	op api.Op[api.Prompt, api.Started], command *cobra.Command,
	parse func(context.Context, []string) (api.Prompt, error),
) *cobra.Command {
	files := fileFlag(command)
	noWait := command.Flags().Bool("no-wait", false, "return once the run is queued")
	command.ValidArgsFunction = a.completeJob
	command.RunE = a.withClient(func(ctx context.Context, args []string) error {
		prompt, err := parse(ctx, args)
		if err != nil {
			return err
		}
		if prompt.Files, err = files(); err != nil {
			return err
		}
		started, err := control.Call(ctx, a.client, op, prompt)
		switch {
		case err != nil:
			return err
		case *noWait:
			return a.showStarted(started)
		}
		return a.showAnswer(ctx, started)
	})
	return command
}

// fileFlag adds --file to a command, and returns what gives the files' absolute paths.
func fileFlag(command *cobra.Command) func() ([]string, error) {
	files := command.Flags().StringArray("file", nil, "a `FILE` to send along; may be repeated")
	return func() (paths []string, _ error) {
		for _, file := range *files {
			path, err := filepath.Abs(file)
			if err != nil {
				return nil, err
			}
			paths = append(paths, path)
		}
		return paths, nil
	}
}

// showAnswer waits for a run's squad to end and prints its last message, with a note on its change. It fails unless
// the squad is done.
func (a *app) showAnswer(ctx context.Context, started api.Started) error {
	return a.followSquad(ctx, started.Run, func(string) {})
}

// followSquad is showAnswer that also passes on each new activity of the squad's leader.
func (a *app) followSquad(ctx context.Context, started api.Run, onActivity func(string)) error {
	a.note(core.Say("cli.awaiting").With("Job", started.Job).With("Run", started.ID.String()))
	run, err := a.awaitSquad(ctx, started.ID, onActivity)
	if err != nil {
		return err
	}
	if err := a.show(run, func() {
		if run.Summary != "" {
			a.print(run.Summary)
		}
		if run.Change != 0 {
			a.noteText(a.words(run.ChangeStanding()) + " veglia changes show " + run.Change.String())
		}
	}); err != nil || run.Status == core.RunDone {
		return err
	}
	return a.statusOf(run)
}

// awaitSquad returns a squad's last leading run once that has ended. Meanwhile it notes each request,
// and each reason for a wait.
func (a *app) awaitSquad(ctx context.Context, first core.RunID, onActivity func(string)) (api.Run, error) {
	noted, activity := map[string]bool{}, ""
	noteOnce := func(text string) {
		if !noted[text] {
			noted[text] = true
			a.noteText(text)
		}
	}
	for {
		squad, err := control.Call(ctx, a.client, api.GetSquad, first.String())
		if err != nil || squad.Leader.Status.HasEnded() {
			return squad.Leader, err
		}
		if now := squad.Leader.Activity; now != "" && now != activity {
			activity = now
			onActivity(now)
		}
		if squad.Leader.Reason != "" {
			noteOnce(a.words(a.statusOf(squad.Leader)))
		}
		for _, request := range squad.Pending {
			text := a.requestText(request)
			if len(request.Questions) == 0 {
				text += "\n  " + a.words(core.Say("cli.how_to_approve").With("ID", string(request.ID)))
			}
			noteOnce(text)
		}
		time.Sleep(awaitInterval)
	}
}

func (a *app) statusOf(run api.Run) core.Phrase {
	status := cards.Dotted(a.printer().Status(run.Status), run.Reason)
	return core.Say("cli.run_status").With("Run", run.ID.String()).With("Status", status)
}

func (a *app) continueCommand() *cobra.Command {
	return a.takeUpCommand(api.Continue,
		"continue RUN", "Resume a run that a crash or a usage limit cut short; a job's name will do")
}

func (a *app) rerunCommand() *cobra.Command {
	return a.takeUpCommand(api.Rerun, "rerun RUN", "Have a team go on from the step that failed; a job's name will do")
}

func (a *app) takeUpCommand(op api.Op[string, api.Started], use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: namingRecord(cobra.ExactArgs(1)), ValidArgsFunction: a.completeJob,
		RunE: a.withClient(func(ctx context.Context, args []string) error {
			started, err := control.Call(ctx, a.client, op, args[0])
			if err != nil {
				return err
			}
			return a.showStarted(started)
		}),
	}
}
