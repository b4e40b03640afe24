// Package codex runs Codex through its app-server protocol. Every command, patch and MCP tool
// waits for the supervisor, under Claude Code's tool names.
package codex

import (
	"context"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

const defaultCommand = "codex"

type agent struct{}

// New returns the agent type "codex".
func New() sdk.Agent { return agent{} }

func (agent) Check(profile sdk.Profile) error {
	return agentproc.CheckProfile(profile,
		"app-server", "--dangerously-bypass-approvals-and-sandbox", "--yolo", "--enable")
}

func (agent) Inspect(ctx context.Context, profile sdk.Profile, dir string, depth sdk.InspectDepth) (sdk.Setup, error) {
	setup, err := readSetup(profile, dir)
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
	version = strings.TrimPrefix(version, "codex-cli ")

	ctx, cancel := context.WithTimeout(ctx, agentproc.TryTimeout)
	defer cancel()
	c, err := start(ctx, profile, sdk.Work{}, agentproc.RefuseAll{})
	if err != nil {
		return version, err.Error()
	}
	defer c.close()
	if err := c.client.explain(c.initialize()); err != nil {
		return version, err.Error()
	}
	return version, ""
}

func (agent) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	c, err := start(ctx, profile, work, supervisor)
	if err != nil {
		return agentproc.Failed(err), nil
	}
	defer c.close()
	// Closing Codex's input ends its running commands too, which interrupting the turn does not.
	defer context.AfterFunc(ctx, c.program.CloseInput)()
	return c.converse(), nil
}
