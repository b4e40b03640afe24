package sandbox

import (
	"context"
	"errors"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// runOutside runs an allowed command with the owner's rights. Its input is empty, so that it is all as the owner saw it.
func (s *sandbox) runOutside(ctx context.Context, c call, action core.Action) (shim.Reply, error) {
	command, err := s.bashCommand(action, environ.WithoutAgentKeys(s.owner.env, s.spec.Setup))
	if err != nil {
		return shim.Reply{}, err
	}
	return c.withoutInput(func(c call) (shim.Reply, error) { return c.runIn(ctx, s.outside, command) })
}

func (s *sandbox) bashCommand(action core.Action, env environ.List) (wire.Command, error) {
	bash := s.findProgram("bash")
	if bash == "" {
		return wire.Command{}, errors.New("bash is not installed")
	}
	env = env.With("PWD=" + action.Dir)
	return wire.Command{Path: bash, Args: []string{bash, "-c", action.Command}, Env: wire.Words(env), Dir: action.Dir}, nil
}
