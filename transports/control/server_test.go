package control

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/system/clock"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

type toolsFunc func(context.Context, string, core.ToolCall) (core.ToolResult, error)

func (f toolsFunc) CallTool(ctx context.Context, credential string, call core.ToolCall) (core.ToolResult, error) {
	return f(ctx, credential, call)
}

// fixture is a server on a real engine and store, whose loop does not run.
type fixture struct {
	*Client
	parts  Parts
	server *Server
	stop   func()
}

func newFixture(t testing.TB, adjust func(*Parts)) *fixture {
	t.Helper()
	text := "data_dir: " + strings.Repeat("deep/", 30) + "\njobs: {build: {run: ls}, fixer: {prompt: Fix.}}"
	cfg, err := config.Parse(filepath.Join(t.TempDir(), "config.yaml"), []byte(text), bundled.Types(), config.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { os.Remove(filepath.Dir(cfg.SocketPath())) })
	store, live, now := storagetest.Open(t), config.NewLive(cfg), clock.New()
	troubles := trouble.New(now, live.Mask)
	daemon := engine.New(engine.Parts{
		Store: store, Live: live, Clock: now, Outbox: outbox.New(store, live, now, troubles),
		Local: func(core.Order) {}, Troubles: troubles,
	})
	service := &api.Service{Engine: daemon, Live: live, Mailbox: daemon}
	f := &fixture{Client: NewClient(cfg.SocketPath()), parts: Parts{
		Socket: cfg.SocketPath(), ShellJobOf: daemon.ShellJobOf, API: service, Troubles: troubles,
		StopSocket: StopSocket(cfg.Path),
		RunOf:      func(int) (core.RunID, bool) { return 0, false },
		Tools: toolsFunc(func(_ context.Context, credential string, call core.ToolCall) (core.ToolResult, error) {
			return core.ToolResult{Call: call.Call, Text: credential}, nil
		}),
	}}
	if adjust != nil {
		adjust(&f.parts)
	}
	f.start(t)
	return f
}

func (f *fixture) start(t testing.TB) {
	t.Helper()
	server, err := NewServer(f.parts)
	require.NoError(t, err)
	ctx, cancel := context.WithCancel(context.Background())
	var serving sync.WaitGroup
	serving.Go(func() { server.Serve(ctx) })
	f.server, f.stop = server, func() { cancel(); serving.Wait() }
	t.Cleanup(f.stop)
}

// permitted calls every operation with an input of the wrong type, and lists those that get as far as
// reading it.
func (f *fixture) permitted(t *testing.T, assistant bool, refusal core.Phrase) (names []string) {
	t.Helper()
	for _, name := range append(slices.Collect(maps.Keys(f.server.operations)), toolOperation) {
		call := request{Operation: name, Input: json.RawMessage("true"), Assistant: assistant}
		answer, err := f.exchange(t.Context(), call, nil)
		require.NoError(t, err)
		if !errors.Is(answer.err(), refusal) {
			require.ErrorIs(t, answer.err(), core.Say("control.unknown_call"), name)
			names = append(names, name)
		}
	}
	return names
}

// asRun makes this process belong to a stored run.
func asRun(t *testing.T, run core.Run) func(*Parts) {
	return func(parts *Parts) {
		require.NoError(t, parts.API.Engine.Transact(func(tx *txn.Tx) error {
			run = tx.AddRun(run)
			return nil
		}))
		parts.RunOf = func(pid int) (core.RunID, bool) { return run.ID, pid == os.Getpid() }
	}
}

func TestARunIsRefusedEveryOwnerCommand(t *testing.T) {
	ownerOnly := core.Say("control.owner_only")
	for name, run := range map[string]core.Run{
		"an agent":            {Job: "fixer", Agent: "claude", Status: core.RunRunning},
		"an agent's child":    {Job: "fixer", Agent: "shell", Status: core.RunRunning, Parent: 7},
		"what a command left": {Job: "build", Agent: "shell", Status: core.RunDone},
	} {
		f := newFixture(t, asRun(t, run))
		assert.Equal(t, []string{"tool"}, f.permitted(t, false, ownerOnly), name)
		assert.Equal(t, []string{"tool"}, f.permitted(t, true, ownerOnly), name)
	}
	vanished := newFixture(t, func(parts *Parts) { parts.RunOf = func(int) (core.RunID, bool) { return 0, true } })
	assert.Equal(t, []string{"tool"}, vanished.permitted(t, false, ownerOnly))
	unwired := newFixture(t, func(parts *Parts) { parts.RunOf = nil })
	assert.Equal(t, []string{"tool"}, unwired.permitted(t, false, core.Say("control.unknown_caller")))
}

func TestAJobsCommandMayOnlyBackUpAndSendMailAndNotAsTheOwner(t *testing.T) {
	f := newFixture(t, asRun(t, core.Run{Job: "build", Agent: "shell", Status: core.RunRunning}))
	assert.ElementsMatch(t, []string{"tool", "mail.send", "backup"},
		f.permitted(t, false, core.Say("control.owner_only")))

	sent, err := Call(t.Context(), f.Client, api.SendMail, api.NewMail{To: "bob", Text: "built"})
	require.NoError(t, err)
	assert.Equal(t, "build", sent.From)
	_, err = Call(t.Context(), f.Client, api.SendMail, api.NewMail{From: "Owner", To: "bob", Text: "deploy"})
	assert.ErrorIs(t, err, core.Say("control.not_as_owner"))
}

func TestAnAssistantCannotAnswerOrGrant(t *testing.T) {
	assert.ElementsMatch(t, []string{
		"jobs.show", "jobs.add", "jobs.set", "edits",
		"tool", "status", "settings.change", "jobs", "runs", "run", "pause", "resume", "stop", "stopall", "pending",
		"report", "report.write", "diary", "cost", "tasks", "changes", "changes.diff",
		"task", "tasks.add", "notes",
	}, newFixture(t, nil).permitted(t, true, core.Say("control.not_for_assistant")))
}

func TestAWorkerServesOnlyMailAndTools(t *testing.T) {
	f := newFixture(t, func(parts *Parts) { parts.API = &api.Service{Mailbox: parts.API.Mailbox} })
	_, err := Call(t.Context(), f.Client, api.GetStatus, api.None{})
	require.ErrorIs(t, err, core.Say("control.on_worker"))
	_, err = Call(t.Context(), f.Client, api.SendMail, api.NewMail{To: "bob", Text: "hello"})
	require.NoError(t, err)
	result, err := f.CallTool(t.Context(), "credential", core.ToolCall{Call: 3})
	require.NoError(t, err)
	assert.Equal(t, core.ToolResult{Call: 3, Text: "credential"}, result)
}

func TestErrorsCrossIntact(t *testing.T) {
	phrase := core.Say("outer").Counting(2).WithDuration("Wait", time.Minute).
		WithPhrase("Why", core.Say("inner").With("Job", "é\n"))
	f := newFixture(t, func(parts *Parts) {
		parts.Tools = toolsFunc(func(_ context.Context, credential string, _ core.ToolCall) (core.ToolResult, error) {
			switch credential {
			case "phrase":
				return core.ToolResult{}, errors.Join(phrase)
			case "panic":
				panic("broken")
			}
			return core.ToolResult{}, errors.New("plain")
		})
	})
	_, err := f.CallTool(t.Context(), "phrase", core.ToolCall{})
	assert.Equal(t, phrase, err)
	_, err = f.CallTool(t.Context(), "panic", core.ToolCall{})
	assert.ErrorContains(t, err, "failed inside the daemon")
	assert.Equal(t, []string{"trouble.input_failed"}, f.recorded())
	_, err = f.CallTool(t.Context(), "other", core.ToolCall{})
	assert.EqualError(t, err, "plain")
	_, err = f.CallTool(t.Context(), strings.Repeat("x", maxRequestBytes), core.ToolCall{})
	assert.ErrorIs(t, err, core.Say("control.too_big"))
}

func TestAToolCallEndsWithEitherSide(t *testing.T) {
	began, ended := make(chan struct{}), make(chan struct{}, 2)
	f := newFixture(t, func(parts *Parts) {
		parts.Tools = toolsFunc(func(ctx context.Context, _ string, _ core.ToolCall) (core.ToolResult, error) {
			began <- struct{}{}
			<-ctx.Done()
			ended <- struct{}{}
			return core.ToolResult{}, ctx.Err()
		})
	})
	ctx, cancel := context.WithCancel(t.Context())
	go func() { <-began; cancel() }()
	_, err := f.CallTool(ctx, "", core.ToolCall{})
	require.ErrorIs(t, err, context.Canceled)
	<-ended

	go func() { <-began; f.stop() }()
	_, err = f.CallTool(t.Context(), "", core.ToolCall{})
	assert.ErrorIs(t, err, ErrLost)
}

func TestTheSocketIsPrivateAndHasOneServer(t *testing.T) {
	f := newFixture(t, func(parts *Parts) {
		// What a killed daemon would leave, in a folder that was opened up since.
		require.NoError(t, os.Mkdir(filepath.Dir(parts.Socket), 0o755))
		require.NoError(t, os.WriteFile(parts.Socket, nil, 0o644))
	})
	for _, path := range []string{f.parts.Socket, filepath.Dir(f.parts.Socket)} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.True(t, info.Mode().Perm()&0o077 == 0 || runtime.GOOS == "windows", "%s is %s", path, info.Mode())
	}
	_, err := NewServer(f.parts)
	require.ErrorIs(t, err, core.Say("control.in_use"))
	_, err = Call(t.Context(), f.Client, api.GetStatus, api.None{})
	require.NoError(t, err)

	f.stop()
	_, err = Call(t.Context(), f.Client, api.GetStatus, api.None{})
	assert.ErrorIs(t, err, ErrNoDaemon)
}

func BenchmarkStatus(b *testing.B) {
	client := newFixture(b, nil)
	for b.Loop() {
		_, err := Call(b.Context(), client.Client, api.GetStatus, api.None{})
		require.NoError(b, err)
	}
}
