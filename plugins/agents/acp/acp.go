// Package acp runs any agent that speaks the Agent Client Protocol. Such an agent decides by itself what to
// ask, so it can only be observed: the plugin answers what it asks, and tells the supervisor of everything else
// that it does.
package acp

import (
	"context"
	"errors"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

type agent struct{}

// New returns the agent type "acp".
func New() sdk.Agent { return agent{} }

func (agent) Check(profile sdk.Profile) error {
	switch {
	case profile.Command == "":
		return errors.New("name the agent's program, as in `command: gemini` with `args: [--acp]`")
	case !profile.Observed:
		return errors.New("an ACP agent decides by itself what to ask, so Veglia can only watch it: " +
			"accept that with `policy: observed`")
	}
	return agentproc.CheckProfile(profile)
}

// Inspect knows only Gemini CLI's files. The protocol says nothing about an agent's settings.
func (agent) Inspect(ctx context.Context, profile sdk.Profile, dir string, depth sdk.InspectDepth) (sdk.Setup, error) {
	setup := geminiSetup(profile, dir)
	// The protocol has every agent connect to the servers that it is given, and no way to say that it could not.
	setup.ListsMCPTools = true
	// It takes no prompt while another is being answered.
	setup.TakesTells = sdk.BetweenTurns
	if depth == sdk.TryProgram {
		setup.Version, setup.Problem = tryProgram(ctx, profile, dir)
	}
	return setup, nil
}

func tryProgram(ctx context.Context, profile sdk.Profile, dir string) (version, problem string) {
	ctx, cancel := context.WithTimeout(ctx, agentproc.TryTimeout)
	defer cancel()
	if dir == "" {
		dir = agentproc.Home(profile)
	}
	c, err := start(ctx, profile, sdk.Work{Dir: dir}, agentproc.RefuseAll{})
	if err != nil {
		return "", err.Error()
	}
	defer c.close()
	if err := c.open(ctx); err != nil {
		return c.version, c.failure(err).Detail
	}
	return c.version, ""
}

func (a agent) Work(
	ctx context.Context, profile sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	if err := a.Check(profile); err != nil {
		return agentproc.Failed(err), nil
	}
	c, err := start(ctx, profile, work, supervisor)
	if err != nil {
		return agentproc.Failed(err), nil
	}
	defer c.close()
	return c.converse(ctx), nil
}
