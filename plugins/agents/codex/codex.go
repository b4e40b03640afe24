// Package codex runs Codex through its app-server protocol. Every command, patch and MCP tool
// waits for the supervisor, under Claude Code's tool names.
package codex

import (
	"context"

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
	setup.TakesTells = sdk.InTurn
	if err != nil || depth != sdk.TryProgram {
		return setup, err
	}
	if setup.Version, err = tryProgram(ctx, profile); err != nil {
		setup.Problem, setup.ProblemMayPass = err.Error(), failureOfCall(err) == sdk.FailedProvider
	}
	return setup, nil
}

func (agent) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	c, err := open(ctx, profile, work, supervisor)
	if err != nil {
		return sdk.Result{Failure: failureOfCall(err), Detail: err.Error()}, nil
	}
	defer c.close()
	// Closing Codex's input ends its running commands too, which interrupting the turn does not.
	defer context.AfterFunc(ctx, c.program.CloseInput)()
	return c.converse(), nil
}
