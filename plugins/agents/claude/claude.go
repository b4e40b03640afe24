// Package claude runs Claude Code through its stream-json protocol. Every tool call waits for
// the supervisor, whatever Claude Code's own settings allow.
package claude

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

const defaultCommand = "claude"

type agent struct {
	// managedDir holds the settings that an administrator imposes.
	managedDir string
}

// New returns the agent type "claude".
func New() sdk.Agent { return agent{managedDir: systemManagedDir()} }

func (agent) Check(profile sdk.Profile) error {
	return agentproc.CheckProfile(profile, reservedFlags...)
}

func (a agent) Inspect(
	ctx context.Context, profile sdk.Profile, dir string, depth sdk.InspectDepth,
) (sdk.Setup, error) {
	setup, err := readSetup(profile, dir, a.managedDir)
	if err == nil && depth == sdk.TryProgram {
		setup.Version, setup.Problem = tryProgram(ctx, profile)
	}
	return setup, err
}

func tryProgram(ctx context.Context, profile sdk.Profile) (version, problem string) {
	version, err := agentproc.Try(ctx, profile, agentproc.Launch{
		DefaultCommand: defaultCommand, Args: []string{"--version"},
	})
	if err != nil {
		return "", err.Error()
	}
	version, _, _ = strings.Cut(version, " ")

	// The program also exits with 1 when it is not logged in, so its output is read before its error.
	answer, err := agentproc.Try(ctx, profile, agentproc.Launch{
		DefaultCommand: defaultCommand, Args: []string{"--setting-sources=user", "auth", "status"},
	})
	var status struct{ LoggedIn bool }
	switch {
	case json.Unmarshal([]byte(answer), &status) != nil && err != nil:
		return version, err.Error()
	case !status.LoggedIn:
		return version, "not logged in to Claude Code: run `claude auth login` with the profile's environment"
	}
	return version, ""
}

func (agent) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	tracker := agentproc.NewCallTracker(ctx, supervisor)
	defer tracker.Close()

	var project project
	if !work.NoTools {
		var err error
		project, err = prepareProject(profile, work, tracker)
		defer project.remove()
		if err != nil {
			return agentproc.Failed(fmt.Errorf("cannot hand the project's skills to the agent: %w", err)), nil
		}
	}

	program, err := agentproc.Start(ctx, profile, launch(work, configDir(profile), project), supervisor)
	if err != nil {
		return agentproc.Failed(err), nil
	}
	defer program.Close()

	c := &conversation{
		work: work, supervisor: supervisor, program: program, tracker: tracker,
		calls: map[string]toolCall{}, spending: newSpending(),
	}
	return c.converse(ctx), nil
}
