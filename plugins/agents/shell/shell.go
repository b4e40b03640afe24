// Package shell is the agent that runs a job's own commands, in order.
package shell

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// New gives the shell agent.
func New() sdk.Agent { return agent{} }

type agent struct{}

func (agent) Check(profile sdk.Profile) error { return profile.Settings.Decode(&struct{}{}) }

func (agent) Inspect(ctx context.Context, profile sdk.Profile, _ string, depth sdk.InspectDepth) (sdk.Setup, error) {
	setup := sdk.Setup{UsesShell: true}
	if depth == sdk.TryProgram {
		if err := shellCommand(ctx, profile, "exit 0").Run(); err != nil {
			setup.Problem = "the shell does not run: " + err.Error()
		}
	}
	return setup, nil
}

func (agent) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	if len(work.Commands) == 0 {
		return sdk.Result{
			Failure: sdk.FailedOther, Detail: "the shell agent takes no prompt: give the job a run list",
		}, nil
	}
	var result sdk.Result
	for _, command := range work.Commands {
		action := sdk.Action{Tool: sdk.ToolBash, Dir: work.Dir, Command: command.Line, Step: sdk.PlainStep}
		if command.Ask {
			action.Step = sdk.AskStep
		}
		if !supervisor.Permit(ctx, action).Allowed || ctx.Err() != nil {
			result.Failure, result.Detail = sdk.FailedOther, title(command.Line)+": not allowed, so not run"
			return result, nil
		}

		supervisor.Observe(sdk.Event{Output: "$ " + strings.TrimSpace(command.Line) + "\n"})
		printed := &output{supervisor: supervisor}
		err := run(ctx, profile, work.Sandbox, action, printed)
		printed.endLine()
		supervisor.Observe(sdk.Event{Finished: &action})

		// After a failure the summary is that command's output, even when there is none.
		if summary := printed.lastLines(summaryLines); summary != "" || err != nil {
			result.Summary = summary
		}
		if err != nil {
			result.Failure, result.ExitStatus = sdk.FailedOther, exitStatus(err)
			result.Detail = fmt.Sprintf("%s: %v", title(command.Line), err)
			return result, nil
		}
	}
	return result, nil
}

const (
	summaryLines = 10
	// stopWait is how long a command that was told to stop has before it is killed.
	stopWait = time.Second
	// drainWait is how long output is awaited after a command has exited, from what it left running.
	drainWait = 200 * time.Millisecond
)

// run returns when the command exits. What it left in the background goes on until the run ends,
// so a later command can use a server that an earlier one started.
func run(ctx context.Context, profile sdk.Profile, sandbox *sdk.Sandbox, action sdk.Action, printed *output) error {
	if _, err := os.Stat(action.Dir); action.Dir != "" && err != nil {
		return fmt.Errorf("cannot enter the job's folder: %w", errors.Unwrap(err))
	}
	reader, writer, err := os.Pipe()
	if err != nil {
		return err
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer reader.Close()
		// The decoder keeps a character whole when a read ends inside it.
		_, _ = io.Copy(printed, transform.NewReader(reader, unicode.UTF8.NewDecoder()))
	}()

	profile, line := throughSandbox(profile, sandbox, action.Command)
	cmd := shellCommand(ctx, profile, line)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = action.Dir, writer, writer, stopWait
	if action.Dir != "" {
		cmd.Env = append(cmd.Env, "PWD="+action.Dir)
	}
	err = cmd.Run()
	writer.Close()
	printed.awaitEnd(drained)
	return err
}

// throughSandbox has the sandbox's shell start the profile's, which may be any program. Started directly, that one
// would run beside the plugin, with the machine's network.
func throughSandbox(profile sdk.Profile, sandbox *sdk.Sandbox, line string) (sdk.Profile, string) {
	if sandbox == nil {
		return profile, line
	}
	if profile.Command != "" || len(profile.Args) > 0 {
		words := slices.Concat([]string{cmp.Or(profile.Command, "bash")}, profile.Args, []string{"-c", line})
		line = agentproc.ExecLine(words...)
	}
	profile.Command, profile.Args = sandbox.Shell, nil
	return profile, line
}

// exitStatus is the status as a shell would give it, or zero when the command never ran.
func exitStatus(err error) int {
	if exited, ran := errors.AsType[*exec.ExitError](err); ran {
		return statusOf(exited)
	}
	return 0
}

// title names a command by its first line.
func title(command string) string {
	first, _, more := strings.Cut(strings.TrimSpace(command), "\n")
	if more {
		return first + " …"
	}
	return first
}
