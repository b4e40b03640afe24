package sandbox

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// RunOutside implements core.Sandbox.
func (s *sandbox) RunOutside(ctx context.Context, action core.Action, output io.Writer) (status int, _ error) {
	printed, stream, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer printed.Close()
	var copying sync.WaitGroup
	// The copy ends with the pipe or with the deadline, and neither is a failure of the command.
	copying.Go(func() { _, _ = io.Copy(output, printed) })
	reply, err := s.runOutside(ctx, call{stdout: stream, stderr: stream}, action)
	stream.Close()
	// What the command left in the background may hold the pipe open.
	_ = printed.SetReadDeadline(time.Now().Add(time.Second))
	copying.Wait()
	return reply.Status, err
}

// runOutside runs an allowed command with the owner's rights. Its input is empty, so that it is all as the owner saw
// it.
func (s *sandbox) runOutside(ctx context.Context, c call, action core.Action) (shim.Reply, error) {
	command, err := s.bashCommand(action, environ.WithoutAgentKeys(s.owner.env, s.spec.Setup))
	if err != nil {
		return shim.Reply{}, err
	}
	if profile := s.spec.Profile; action.Listed != "" {
		// A run list is written for its profile's shell.
		command.Path = cmp.Or(s.findProgram(profile.Command), command.Path)
		command.Args = slices.Concat([]string{command.Path}, profile.Args, []string{"-c", action.Command})
	}
	s.spec.Doors.Record(core.Crossing{Kind: core.CrossedOutside, Text: action.Command})
	s.sweepSoFar()
	return c.withoutInput(func(c call) (shim.Reply, error) { return c.runIn(ctx, s.outside, command) })
}

func (s *sandbox) bashCommand(action core.Action, env environ.List) (wire.Command, error) {
	bash := s.findProgram("bash")
	if bash == "" {
		return wire.Command{}, errors.New("bash is not installed")
	}
	if resolved, _ := resolve(action.Dir); s.copy.isLinked && s.copy.IsOriginal(resolved) {
		action.Dir = s.copy.InCopy(resolved)
	}
	env = env.With("PWD=" + action.Dir)
	return wire.Command{
		Path: bash, Args: []string{bash, "-c", action.Command}, Env: wire.Words(env), Dir: action.Dir,
	}, nil
}
