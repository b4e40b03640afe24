package runner_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

const (
	theRun core.RunID = 1
	// theAgent is a profile that every config has. The tests' launcher decides what it starts.
	theAgent = "claude"
	secret   = "123456:chat-token"
)

// harness is a real runner, for which the test acts as the engine.
type harness struct {
	t      testing.TB
	config *config.Config
	live   *config.Live
	runner *runner.Runner
	dir    string
	// updates receives every update but Progress, which goes to progress.
	updates  chan core.Update
	progress chan core.Progress
	agent    *fakeAgent
}

func newHarness(t testing.TB, agents core.AgentLauncher) *harness {
	home := t.TempDir()
	text := "data_dir: data\ntelegram: {token: '" + secret + "', api_url: 'http://127.0.0.1:1'}"
	loaded, err := config.Parse(filepath.Join(home, "config.yaml"), []byte(text), bundled.Types(), config.Options{})
	require.NoError(t, err)
	h := &harness{
		t: t, config: loaded, live: config.NewLive(loaded), dir: t.TempDir(),
		updates: make(chan core.Update, 1000), progress: make(chan core.Progress, 1000),
	}
	h.runner = runner.New(runner.Parts{
		Live: h.live, Agents: agents, HandleUpdate: h.record, ToolServer: []string{"veglia", "mcp"},
		Environ: hosttest.Environ(t), RecordTrouble: func(trouble core.Phrase) { t.Error(inEnglish(trouble)) },
	})
	t.Cleanup(h.runner.Close)
	return h
}

func (h *harness) record(update core.Update) {
	if update.Progress != nil {
		h.progress <- *update.Progress
	} else {
		h.updates <- update
	}
}

// withFakeAgent runs a test on a fake clock, with a fakeAgent that the test controls.
func withFakeAgent(t *testing.T, test func(*testing.T, *harness)) {
	synctest.Test(t, func(t *testing.T) {
		agent := &fakeAgent{working: make(chan struct{}), result: make(chan core.WorkResult, 1)}
		h := newHarness(t, agent)
		h.agent = agent
		test(t, h)
	})
}

func (h *harness) assignment() core.Assignment {
	return core.Assignment{
		Job: "fixer", Agent: theAgent, Dir: h.dir, Prompt: "Fix the oldest bug.",
		Sandbox: core.SandboxSettings{Off: true},
		Timeout: 2 * time.Hour, IdleTimeout: time.Hour,
		Brief: core.Brief{Now: time.Date(2027, 3, 1, 2, 0, 0, 0, time.UTC), ApprovalTimeout: 30 * time.Minute},
	}
}

func (h *harness) start(assignment core.Assignment) {
	h.runner.HandleOrder(core.Order{Run: theRun, Start: &assignment})
}

// begin starts the default run, with some changes, and waits until the fake agent is at work.
func (h *harness) begin(changes ...func(*core.Assignment)) {
	assignment := h.assignment()
	for _, change := range changes {
		change(&assignment)
	}
	h.start(assignment)
	<-h.agent.working
}

func (h *harness) stop() {
	h.runner.HandleOrder(core.Order{Run: theRun, Stop: new(core.Say("runner.withdrawn"))})
}

func (h *harness) next() core.Update {
	h.t.Helper()
	select {
	case update := <-h.updates:
		return update
	case <-time.After(100 * time.Hour):
		require.FailNow(h.t, "no update came")
		return core.Update{}
	}
}

func (h *harness) requireNoUpdates() {
	h.t.Helper()
	synctest.Wait()
	require.Empty(h.t, h.updates)
}

// end skips to the run's end.
func (h *harness) end() core.Ending {
	for {
		if update := h.next(); update.End != nil {
			return *update.End
		}
	}
}

// finish has the fake agent succeed, and gives the run's end.
func (h *harness) finish() core.Ending {
	h.agent.result <- core.WorkResult{Summary: "Done."}
	return h.end()
}

func (h *harness) permit(action core.Action) core.Permission {
	return h.agent.supervisor.Permit(h.agent.ctx, action)
}

func (h *harness) observe(event core.AgentEvent) { h.agent.supervisor.Observe(event) }

// ask tries an action that must become a request.
func (h *harness) ask(action core.Action) (core.RequestCall, <-chan core.Permission) {
	h.t.Helper()
	permission := make(chan core.Permission, 1)
	go func() { permission <- h.permit(action) }()
	update := h.next()
	require.NotNil(h.t, update.Request, "%+v", update)
	return *update.Request, permission
}

func (h *harness) answer(call core.RequestCall, answer core.RequestResult) {
	answer.Call = call.Call
	h.runner.HandleOrder(core.Order{Run: theRun, RequestResult: &answer})
}

func (h *harness) askAndAnswer(action core.Action, answer core.RequestResult) core.Permission {
	h.t.Helper()
	call, permission := h.ask(action)
	h.answer(call, answer)
	return <-permission
}

func (h *harness) credential() string {
	return strings.TrimPrefix(h.agent.work.MCPServers[0].Env[0], core.CredentialVariable+"=")
}

// useTool makes a tool call, which the engine accepts if it gets it.
func (h *harness) useTool(call core.ToolCall) (forwarded *core.ToolCall, result core.ToolResult) {
	results := make(chan core.ToolResult, 1)
	go func() {
		result, err := h.runner.CallTool(h.t.Context(), h.credential(), call)
		assert.NoError(h.t, err)
		results <- result
	}()
	for {
		select {
		case result = <-results:
			return forwarded, result
		case update := <-h.updates:
			if update.Tool != nil {
				forwarded = update.Tool
				saved := core.ToolResult{Call: forwarded.Call, Text: "Saved."}
				h.runner.HandleOrder(core.Order{Run: theRun, ToolResult: &saved})
			}
		}
	}
}

func (h *harness) log() string { return h.read(h.config.LogFile(theRun)) }

func (h *harness) read(path string) string {
	h.t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(h.t, err)
	return string(text)
}

func (h *harness) write(name, text string) string {
	path := filepath.Join(h.dir, name)
	require.NoError(h.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(h.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// fakeAgent is an agent that works until the test gives it a result.
type fakeAgent struct {
	setup         core.AgentSetup
	slowToInspect bool
	launches      atomic.Int32
	closed        atomic.Bool
	closeErr      error
	spec          core.LaunchSpec

	once       sync.Once
	working    chan struct{}
	ctx        context.Context
	work       core.Work
	supervisor core.Supervisor
	result     chan core.WorkResult
	// latestWork is that of the last call of Work, and work that of the first.
	latestWork atomic.Pointer[core.Work]
}

func (f *fakeAgent) Launch(_ context.Context, spec core.LaunchSpec) (core.Agent, error) {
	f.launches.Add(1)
	f.spec = spec
	return f, nil
}

func (*fakeAgent) Forget(context.Context, []string, time.Time) error { return nil }

func (f *fakeAgent) Inspect(ctx context.Context, _ string, _ core.InspectDepth) (core.AgentSetup, error) {
	if f.slowToInspect {
		<-ctx.Done()
	}
	return f.setup, ctx.Err()
}

func (f *fakeAgent) Work(ctx context.Context, work core.Work, supervisor core.Supervisor) (core.WorkResult, error) {
	f.latestWork.Store(&work)
	f.once.Do(func() {
		f.ctx, f.work, f.supervisor = ctx, work, supervisor
		close(f.working)
	})
	select {
	case result := <-f.result:
		return result, nil
	case <-ctx.Done():
		return core.WorkResult{Summary: "Cut short."}, nil
	}
}

// Close takes a while, as ending processes does.
func (f *fakeAgent) Close() error {
	time.Sleep(time.Second)
	f.closed.Store(true)
	return f.closeErr
}

func bash(command string) core.Action { return core.Action{Tool: core.ToolBash, Command: command} }

func rules(texts ...string) (list []core.Rule) {
	for _, text := range texts {
		list = append(list, core.Rule{Text: text, Source: "config.yaml:1"})
	}
	return list
}

func withRules(own core.Rules, ancestors ...core.Rules) func(*core.Assignment) {
	return func(a *core.Assignment) { a.Rules, a.Ancestors = own, ancestors }
}

func inEnglish(phrase core.Phrase) string { return locales.For(core.Preferences{}).Say(phrase) }
