package host

import (
	"context"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// Launch implements core.AgentLauncher.
func (h *Host) Launch(ctx context.Context, spec core.LaunchSpec) (core.Agent, error) {
	started, err := h.startAgent(ctx, spec)
	if err != nil {
		return nil, err
	}
	launched := &agent{plugin: started, profile: spec.Profile, client: protocol.NewAgentClient(started.connection)}
	if spec.Sandbox != nil {
		inside := spec.Sandbox.ForAgent()
		launched.sandbox = &protocol.Sandbox{
			Shell: inside.Shell, SharedTemp: inside.SharedTemp, PrivateTemp: spec.Sandbox.AgentTemp(),
		}
		// A plugin adds the profile's variables to its own, which would undo the sandbox's.
		launched.profile.Env = environ.List(spec.Profile.Env).With(inside.Env...)
	}
	if spec.OriginalDir != "" {
		launched.profile.Env = environ.List(launched.profile.Env).With(sdk.OriginalDirVariable + "=" + spec.OriginalDir)
	}
	return launched, nil
}

// agent is a started agent plugin.
type agent struct {
	plugin  *instance
	profile core.Profile
	client  protocol.AgentClient
	// sandbox is nil for a plugin that runs in none.
	sandbox *protocol.Sandbox
}

func (a *agent) Inspect(ctx context.Context, dir string, depth core.InspectDepth) (core.AgentSetup, error) {
	request := &protocol.InspectRequest{
		Profile: encodeProfile(a.profile), Dir: dir, TryProgram: depth == core.TryProgram,
	}
	setup, err := call(ctx, a.plugin, a.plugin.host.limits.answer, func(ctx context.Context) (*protocol.Setup, error) {
		return a.client.Inspect(ctx, request)
	})
	found := decodeSetup(setup)
	found.State = append(found.State, a.profile.OwnFiles...)
	found.Private = append(found.Private, a.profile.OwnFiles...)
	found.Keys = append(found.Keys, a.profile.OwnKeys...)
	return found, err
}

func (a *agent) Work(ctx context.Context, work core.Work, supervisor core.Supervisor) (core.WorkResult, error) {
	if err := ctx.Err(); err != nil {
		return core.WorkResult{}, err
	}
	// The stream outlives ctx, to carry the result of a conversation that is told to stop.
	streaming, closeStream := context.WithCancel(context.WithoutCancel(ctx))
	defer closeStream()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(a.plugin.host.limits.stop, closeStream) })()

	start := encodeWork(a.profile, work)
	start.Sandbox = a.sandbox
	result, err := converse(ctx, streaming, a.client, start, work.Tells, supervisor)
	switch {
	case err == nil:
		return decodeResult(result), nil
	case streaming.Err() != nil:
		return core.WorkResult{}, pluginError(a.profile.Plugin,
			core.Say("plugin.silent").WithDuration("Wait", a.plugin.host.limits.stop))
	}
	return core.WorkResult{}, a.plugin.explain(err)
}

func (a *agent) Forget(ctx context.Context, sessions []string, unusedSince time.Time) error {
	request := &protocol.ForgetRequest{
		Profile: encodeProfile(a.profile), Sessions: sessions, UnusedSince: unusedSince.Unix(),
	}
	limit := a.plugin.host.limits.answer
	_, err := call(ctx, a.plugin, limit, func(ctx context.Context) (*protocol.ForgetReply, error) {
		reply, err := a.client.Forget(ctx, request)
		if status.Code(err) == codes.Unimplemented {
			return nil, nil
		}
		return reply, err
	})
	return err
}

func (a *agent) Close() error { return a.plugin.stop() }
