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
)

const (
	theRun core.RunID = 1
	// theAgent is a profile that every config has. The tests' launcher decides what it starts.
	theAgent = "claude"
	secret   = "123456:chat-token"
)

// stage is a runner, with the test in the engine's place.
type stage struct {
	t      testing.TB
	config *config.Config
	live   *config.Live
	runner *runner.Runner
	dir    string
	// updates has all but Progress, which is in progress.
	updates  chan core.Update
	progress chan core.Progress
	agent    *puppet
}

func newStage(t testing.TB, agents core.AgentLauncher) *stage {
	home := t.TempDir()
	loaded, err := config.Parse(filepath.Join(home, "config.yaml"), []byte("data_dir: data\ntelegram: {token: '"+secret+"', api_url: 'http://127.0.0.1:1'}"),
		bundled.Types(), config.Options{})
	require.NoError(t, err)
	s := &stage{
		t: t, config: loaded, live: config.NewLive(loaded), dir: t.TempDir(),
		updates: make(chan core.Update, 1000), progress: make(chan core.Progress, 1000),
	}
	s.runner = runner.New(runner.Parts{Live: s.live, Agents: agents, HandleUpdate: s.take, ToolServer: []string{"veglia", "mcp"}})
	t.Cleanup(s.runner.Close)
	return s
}

func (s *stage) take(update core.Update) {
	if update.Progress != nil {
		s.progress <- *update.Progress
	} else {
		s.updates <- update
	}
}

// onStage runs a test on a fake clock, with an agent whose part the test plays too.
func onStage(t *testing.T, test func(*testing.T, *stage)) {
	synctest.Test(t, func(t *testing.T) {
		agent := &puppet{working: make(chan struct{}), result: make(chan core.WorkResult, 1)}
		s := newStage(t, agent)
		s.agent = agent
		test(t, s)
	})
}

func (s *stage) assignment() core.Assignment {
	return core.Assignment{
		Job: "fixer", Agent: theAgent, Dir: s.dir, Prompt: "Fix the oldest bug.", Timeout: 2 * time.Hour, IdleTimeout: time.Hour,
		Brief: core.Brief{Now: time.Date(2027, 3, 1, 2, 0, 0, 0, time.UTC), ApprovalTimeout: 30 * time.Minute},
	}
}

func (s *stage) start(assignment core.Assignment) {
	s.runner.Obey(core.Order{Run: theRun, Start: &assignment})
}

// begin starts the usual run, with some changes, and waits until the puppet works.
func (s *stage) begin(changes ...func(*core.Assignment)) {
	assignment := s.assignment()
	for _, change := range changes {
		change(&assignment)
	}
	s.start(assignment)
	<-s.agent.working
}

func (s *stage) stop() {
	s.runner.Obey(core.Order{Run: theRun, Stop: new(core.Say("runner.withdrawn"))})
}

func (s *stage) next() core.Update {
	s.t.Helper()
	select {
	case update := <-s.updates:
		return update
	case <-time.After(100 * time.Hour):
		require.FailNow(s.t, "no update came")
		return core.Update{}
	}
}

func (s *stage) nothingReported() {
	s.t.Helper()
	synctest.Wait()
	require.Empty(s.t, s.updates)
}

// end skips to the run's end.
func (s *stage) end() core.Ending {
	for {
		if update := s.next(); update.End != nil {
			return *update.End
		}
	}
}

// finish has the puppet end well.
func (s *stage) finish() core.Ending {
	s.agent.result <- core.WorkResult{Summary: "Done."}
	return s.end()
}

func (s *stage) permit(action core.Action) core.Permission {
	return s.agent.supervisor.Permit(s.agent.ctx, action)
}

func (s *stage) observe(event core.AgentEvent) { s.agent.supervisor.Observe(event) }

// ask tries an action that must become a request.
func (s *stage) ask(action core.Action) (core.RequestCall, <-chan core.Permission) {
	s.t.Helper()
	permission := make(chan core.Permission, 1)
	go func() { permission <- s.permit(action) }()
	update := s.next()
	require.NotNil(s.t, update.Request, "%+v", update)
	return *update.Request, permission
}

func (s *stage) answer(call core.RequestCall, answer core.RequestResult) {
	answer.Call = call.Call
	s.runner.Obey(core.Order{Run: theRun, RequestResult: &answer})
}

func (s *stage) askAndAnswer(action core.Action, answer core.RequestResult) core.Permission {
	s.t.Helper()
	call, permission := s.ask(action)
	s.answer(call, answer)
	return <-permission
}

func (s *stage) credential() string {
	return strings.TrimPrefix(s.agent.work.MCPServers[0].Env[0], core.CredentialVariable+"=")
}

// useTool makes a tool call, which the engine accepts if it gets it.
func (s *stage) useTool(call core.ToolCall) (forwarded *core.ToolCall, result core.ToolResult) {
	results := make(chan core.ToolResult, 1)
	go func() {
		result, err := s.runner.CallTool(s.t.Context(), s.credential(), call)
		assert.NoError(s.t, err)
		results <- result
	}()
	for {
		select {
		case result = <-results:
			return forwarded, result
		case update := <-s.updates:
			if update.Tool != nil {
				forwarded = update.Tool
				s.runner.Obey(core.Order{Run: theRun, ToolResult: &core.ToolResult{Call: forwarded.Call, Text: "Saved."}})
			}
		}
	}
}

func (s *stage) log() string { return s.read(s.config.LogFile(theRun)) }

func (s *stage) read(path string) string {
	s.t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(s.t, err)
	return string(text)
}

func (s *stage) write(name, text string) string {
	path := filepath.Join(s.dir, name)
	require.NoError(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// puppet is an agent that works until the test gives it a result.
type puppet struct {
	setup      core.AgentSetup
	slowToOpen bool
	launches   atomic.Int32
	closed     atomic.Bool
	spec       core.LaunchSpec

	once       sync.Once
	working    chan struct{}
	ctx        context.Context
	work       core.Work
	supervisor core.Supervisor
	result     chan core.WorkResult
}

func (p *puppet) Launch(_ context.Context, spec core.LaunchSpec) (core.Agent, error) {
	p.launches.Add(1)
	p.spec = spec
	return p, nil
}

func (p *puppet) Inspect(ctx context.Context, _ string, _ core.InspectDepth) (core.AgentSetup, error) {
	if p.slowToOpen {
		<-ctx.Done()
	}
	return p.setup, ctx.Err()
}

func (p *puppet) Work(ctx context.Context, work core.Work, supervisor core.Supervisor) (core.WorkResult, error) {
	p.once.Do(func() {
		p.ctx, p.work, p.supervisor = ctx, work, supervisor
		close(p.working)
	})
	select {
	case result := <-p.result:
		return result, nil
	case <-ctx.Done():
		return core.WorkResult{Summary: "Cut short."}, nil
	}
}

// Close takes a while, as ending processes does.
func (p *puppet) Close() error {
	time.Sleep(time.Second)
	p.closed.Store(true)
	return nil
}

func bash(command string) core.Action { return core.Action{Tool: core.ToolBash, Command: command} }

func rules(texts ...string) (list []core.Rule) {
	for _, text := range texts {
		list = append(list, core.Rule{Text: text, Source: "config.yaml:1"})
	}
	return list
}

func under(own core.Rules, ancestors ...core.Rules) func(*core.Assignment) {
	return func(a *core.Assignment) { a.Rules, a.Ancestors = own, ancestors }
}

func words(phrase core.Phrase) string { return locales.For(core.Preferences{}).Say(phrase) }
