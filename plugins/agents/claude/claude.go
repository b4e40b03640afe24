// Package claude runs Claude Code through its stream-json protocol. Every tool call waits for
// the supervisor, whatever Claude Code's own settings allow.
package claude

import (
	"context"
	"fmt"
	"time"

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
		tryProgram(ctx, profile, &setup)
	}
	return setup, err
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

	hold := func(work sdk.Work) (result sdk.Result, forkedSkill *line) {
		program, err := agentproc.Start(ctx, profile, launch(work, configDir(profile), project), supervisor)
		if err != nil {
			return agentproc.Failed(err), nil
		}
		defer program.Close()

		c := &conversation{
			work: work, userDir: configDir(profile), supervisor: supervisor, program: program, tracker: tracker,
			calls: map[string]toolCall{}, spending: newSpending(), tells: newTells(),
		}
		result = c.converse(ctx)
		return result, c.forkedSkill
	}
	result, forkedSkill := hold(work)
	if forkedSkill != nil {
		if work.Session == "" {
			// Nobody else learns this session's id. Claude Code removes in time what cannot be removed now.
			_ = forget(configDir(profile), []string{forkedSkill.Session}, time.Now())
		}
		result, _ = hold(withSkillText(work, forkedSkill.TaskPrompt))
	}
	return result, nil
}

func (agent) Forget(_ context.Context, profile sdk.Profile, sessions []string, unusedSince time.Time) error {
	return forget(configDir(profile), sessions, unusedSince)
}
