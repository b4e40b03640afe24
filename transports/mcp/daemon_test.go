package mcp_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/plugins/builtin"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/mcp"
)

// The arguments, before a socket's path, that make the test binary one of the two servers.
const (
	asRunServer   = "serve-run"
	asOwnerServer = "serve-owner"
)

func TestMain(m *testing.M) {
	var err error
	ctx, args := context.Background(), slices.Concat(os.Args, []string{"", ""})
	switch args[1] {
	case asRunServer:
		err = mcp.ServeRun(ctx, control.NewClient(args[2]), os.Getenv(core.CredentialVariable), os.Stdin, os.Stdout)
	case asOwnerServer:
		err = mcp.ServeOwner(ctx, control.NewAssistantClient(args[2]), os.Stdin, os.Stdout)
	default:
		hosttest.Main(m, builtin.All())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// daemon is the real engine, store, runner and plugins, behind the real socket.
type daemon struct {
	*engine.Engine
	t      *testing.T
	store  core.Store
	dir    string
	socket string
	api    *api.Service
	// callersAreRuns makes the test's own process pass for part of a run.
	callersAreRuns atomic.Bool
}

// startDaemon reads a config in which jobs work in the folder "work". Plugins get only environ.
func startDaemon(t *testing.T, yaml string, environ []string, adjust ...func(*config.Config)) *daemon {
	t.Helper()
	return startDaemonWith(t, thisBinary(t), yaml, environ, adjust...)
}

// startDaemonWith is startDaemon with another program as the server of a run's tools.
func startDaemonWith(t *testing.T, toolServer, yaml string, environ []string, adjust ...func(*config.Config)) *daemon {
	t.Helper()
	home := t.TempDir()
	d := &daemon{t: t, store: storagetest.Open(t), dir: filepath.Join(home, "work")}
	require.NoError(t, os.Mkdir(d.dir, 0o700))
	yaml = "data_dir: data\nsandbox: off\nreport: {prose: off}\n" + yaml
	cfg, err := config.Parse(filepath.Join(home, "config.yaml"), []byte(yaml), bundled.Types(), config.Options{})
	require.NoError(t, err)
	for _, change := range adjust {
		change(cfg)
	}
	d.socket = cfg.SocketPath()

	live, now, tracker := config.NewLive(cfg), clock.New(), process.NewTracker("")
	plugins := host.New(live, tracker, environ)
	runs := runner.New(runner.Parts{
		Live: live, Agents: plugins, HandleUpdate: func(update core.Update) { d.HandleUpdate(update) },
		ToolServer: []string{toolServer, asRunServer, d.socket}, Environ: environ,
	})
	troubles := trouble.New(now, live.Mask)
	d.Engine = engine.New(engine.Parts{
		Store: d.store, Live: live, Clock: now, Outbox: outbox.New(d.store, live, now, troubles),
		Local: runs.HandleOrder, Diffs: runs, Troubles: troubles,
	})
	require.NoError(t, d.Recover())
	d.api = &api.Service{Engine: d.Engine, Live: live, Mailbox: d.Engine}
	server, err := control.NewServer(control.Parts{
		Socket: d.socket, ShellJobOf: d.ShellJobOf, Tools: runs, API: d.api, Troubles: troubles,
		RunOf: func(pid int) (core.RunID, bool) {
			run, found := tracker.RunOf(pid)
			return run, found || d.callersAreRuns.Load()
		},
	})
	require.NoError(t, err)

	var running sync.WaitGroup
	running.Go(func() { server.Serve(t.Context()) })
	running.Go(func() { d.Loop(t.Context()) })
	t.Cleanup(func() {
		running.Wait()
		runs.Close()
		plugins.Close()
	})
	return d
}

func thisBinary(t *testing.T) string {
	path, err := os.Executable()
	require.NoError(t, err)
	return path
}

// runUntil starts a job, and gives its run once that has a status.
func (d *daemon) runUntil(job string, status core.RunStatus) (run api.Run) {
	d.t.Helper()
	started := apitest.Call(d.t, d.api, api.StartJob, job)
	require.Eventually(d.t, func() bool {
		run = apitest.Call(d.t, d.api, api.GetRun, started.ID.String())
		return run.Status == status || run.Status.HasEnded()
	}, 2*time.Minute, 10*time.Millisecond)
	require.Equal(d.t, status, run.Status, run.Reason)
	return run
}

func (d *daemon) pause() core.Pause {
	return storagetest.Read(d.t, d.store, func(tx *core.Tx) core.Pause { return tx.Pause().Get() })
}

func ownerSession(t *testing.T, socket string) *sdk.ClientSession {
	t.Helper()
	return overPipes(t, func(in io.Reader, out io.Writer) error {
		return mcp.ServeOwner(context.Background(), control.NewAssistantClient(socket), in, out)
	})
}
