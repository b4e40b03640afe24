// Package host starts, watches and stops plugins, and shows them to the core as agents and
// notifiers.
package host

import (
	"context"
	"fmt"
	"os"
	"sync"
	"syscall"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// Builtins are the plugins inside this binary, by type. Each function serves one.
type Builtins map[string]func()

const builtinFlag = "--plugin"

// ServeIfAsked serves a built-in plugin and exits, if a Host started this process for that. Otherwise it
// returns at once. A program that uses a Host calls it before anything else.
func ServeIfAsked(builtins Builtins) {
	process.RunReaperIfAsked()
	if len(os.Args) != 3 || os.Args[1] != builtinFlag {
		return
	}
	serve, known := builtins[os.Args[2]]
	if !known {
		fmt.Fprintf(os.Stderr, "no plugin of the type %q is built in\n", os.Args[2])
		os.Exit(2)
	}
	serve()
	syscall.Exit(0)
}

// Host starts plugins. It implements core.AgentLauncher.
type Host struct {
	live    *config.Live
	tracker *process.Tracker
	environ []string
	limits  limits

	// starting is held for reading while a process starts, so that Close misses none.
	starting sync.RWMutex
	closed   bool
}

// New starts nothing. Plugins get a part of environ, which is the daemon's own environment.
func New(live *config.Live, tracker *process.Tracker, environ []string) *Host {
	return &Host{live: live, tracker: tracker, environ: environ, limits: defaultLimits()}
}

// Close ends every plugin, and lets no other start.
func (h *Host) Close() {
	h.starting.Lock()
	h.closed = true
	h.starting.Unlock()
	h.tracker.StopAll()
}

// CheckAgent starts a profile's plugin, and has it check the profile's keys.
func (h *Host) CheckAgent(ctx context.Context, profile core.Profile) error {
	started, err := h.startAgent(ctx, core.LaunchSpec{Profile: profile})
	if err != nil {
		return err
	}
	return started.checkAndStop(ctx, func(ctx context.Context) (*protocol.CheckReply, error) {
		return protocol.NewAgentClient(started.connection).Check(ctx, encodeProfile(profile))
	})
}

// CheckNotifier starts a notifier's plugin, and has it check its keys.
func (h *Host) CheckNotifier(ctx context.Context, entry config.Notifier) error {
	started, err := h.startNotifier(ctx, entry.Plugin)
	if err != nil {
		return err
	}
	return started.checkAndStop(ctx, func(ctx context.Context) (*protocol.CheckReply, error) {
		return protocol.NewNotifierClient(started.connection).Check(ctx, &protocol.Settings{Json: entry.Settings})
	})
}

func (h *Host) startAgent(ctx context.Context, spec core.LaunchSpec) (*instance, error) {
	return h.start(ctx, spec, environ.ForAgent(h.environ, h.live.Current(), spec.Profile))
}

func (h *Host) startNotifier(ctx context.Context, entry core.Plugin) (*instance, error) {
	// A notifier belongs to no run, and has nothing of a profile but its plugin.
	spec := core.LaunchSpec{Profile: core.Profile{Plugin: entry}}
	return h.start(ctx, spec, environ.ForNotifier(h.environ, h.live.Current()))
}

// startProcess is the one place where a plugin's process is started.
func (h *Host) startProcess(spec core.LaunchSpec, command core.Program) (core.Process, error) {
	h.starting.RLock()
	defer h.starting.RUnlock()
	if h.closed {
		return nil, os.ErrClosed
	}
	if spec.Sandbox != nil {
		return spec.Sandbox.StartAgent(command)
	}
	return h.tracker.Start(spec.Run, command)
}
