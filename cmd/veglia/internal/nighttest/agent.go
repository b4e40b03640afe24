package nighttest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// fakeAgents is the test's end of the fake agent plugin. Each run of that plugin connects to it.
type fakeAgents struct {
	// profile is the YAML keys of an agent profile that uses the fake agent.
	profile string

	mu sync.Mutex
	// unclaimed are the runs that have connected, and that NextAgent has not returned yet.
	unclaimed []*Agent
	// automatic, if set, takes every run in place of NextAgent.
	automatic func(*Agent)
}

func newFakeAgents(tb testing.TB, program string) *fakeAgents {
	tb.Helper()
	self, err := os.Executable()
	require.NoError(tb, err)
	require.NoError(tb, os.Symlink(self, program))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	tb.Cleanup(func() { listener.Close() })

	p := &fakeAgents{profile: fmt.Sprintf("path: %q, env: {%s: %q}", program, testAddressVariable, listener.Addr())}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(&Agent{
				tb: tb, connection: connection, waiting: map[int]chan response{}, gone: make(chan struct{}),
			})
		}
	}()
	return p
}

func (p *fakeAgents) serve(agent *Agent) {
	defer close(agent.gone)
	defer agent.connection.Close()
	in := json.NewDecoder(agent.connection)
	var first hello
	if in.Decode(&first) != nil {
		return
	}
	agent.Profile, agent.Work, agent.Began = first.Profile, first.Work, time.Now()
	p.mu.Lock()
	if p.automatic != nil {
		go p.automatic(agent)
	} else {
		p.unclaimed = append(p.unclaimed, agent)
	}
	p.mu.Unlock()
	for {
		var next response
		if in.Decode(&next) != nil {
			return
		}
		agent.mu.Lock()
		agent.waiting[next.ID] <- next
		agent.mu.Unlock()
	}
}

// NextAgent returns the first run of the fake agent, not returned before, whose prompt contains a text.
func (n *Night) NextAgent(text string) (agent *Agent) {
	n.tb.Helper()
	n.Eventually("an agent that is told "+text, func() bool {
		n.fakeAgents.mu.Lock()
		defer n.fakeAgents.mu.Unlock()
		isWanted := func(agent *Agent) bool { return strings.Contains(agent.Prompt, text) }
		i := slices.IndexFunc(n.fakeAgents.unclaimed, isWanted)
		if i >= 0 {
			agent = n.fakeAgents.unclaimed[i]
			n.fakeAgents.unclaimed = slices.Delete(n.fakeAgents.unclaimed, i, i+1)
		}
		return i >= 0
	})
	return agent
}

// Agent is one run of the fake agent, which the test controls. Veglia evaluates the actions that it
// asks for, but nothing carries them out.
type Agent struct {
	Profile string
	sdk.Work
	// Began is when its plugin had been given the work.
	Began time.Time

	tb         testing.TB
	connection net.Conn
	gone       chan struct{}
	mu         sync.Mutex
	waiting    map[int]chan response
}

// Bash is the action of running a command.
func Bash(command string) sdk.Action { return sdk.Action{Tool: sdk.ToolBash, Command: command} }

// Try asks for an action, in the run's folder unless it has another.
func (a *Agent) Try(action sdk.Action) *Future[sdk.Permission] {
	action.Dir = cmp.Or(action.Dir, a.Dir)
	return &Future[sdk.Permission]{
		agent:    a,
		response: a.send(instruction{Try: &action}),
		value:    func(r response) sdk.Permission { return r.Permission },
	}
}

// Do asks for an action that must be allowed, has the test do it, and reports it finished.
func (a *Agent) Do(action sdk.Action, do func()) {
	a.tb.Helper()
	action.Dir = cmp.Or(action.Dir, a.Dir)
	permission := a.Try(action).Wait()
	require.True(a.tb, permission.Allowed, permission.Message)
	do()
	a.Emit(sdk.Event{Finished: &action})
}

// Call uses one of Veglia's tools.
func (a *Agent) Call(call core.ToolCall) *Future[core.ToolResult] {
	return &Future[core.ToolResult]{
		agent:    a,
		response: a.send(instruction{Call: &call}),
		value:    func(r response) core.ToolResult { return r.Result },
	}
}

// Use is a Call that must succeed. It returns the tool's text.
func (a *Agent) Use(call core.ToolCall) string {
	a.tb.Helper()
	result := a.Call(call).Wait()
	require.False(a.tb, result.Failed, result.Text)
	return result.Text
}

// Start has the plugin start a program in its own folder, without asking. It gives what that printed, and its error.
func (a *Agent) Start(args ...string) string {
	a.tb.Helper()
	select {
	case answer := <-a.send(instruction{Start: args}):
		return answer.Output
	case <-time.After(waitTimeout):
		a.tb.Fatalf("timed out waiting for %q", args)
		return ""
	}
}

// Hear waits for the owner's next message, reports it heard, and gives its text.
func (a *Agent) Hear() string {
	a.tb.Helper()
	text := func(r response) string { return r.Output }
	return (&Future[string]{agent: a, response: a.send(instruction{Hear: true}), value: text}).Wait()
}

// Emit reports an event.
func (a *Agent) Emit(event sdk.Event) { a.send(instruction{Event: &event}) }

// Spend reports the run's total so far.
func (a *Agent) Spend(dollars float64) {
	usage := sdk.Usage{Dollars: &dollars, Tokens: sdk.Tokens{Input: 1000}, Models: []string{cmp.Or(a.Model, "fake")}}
	a.Emit(sdk.Event{Usage: &usage})
}

// Done ends the run well, with a last message.
func (a *Agent) Done(summary string) { a.Finish(sdk.Result{Summary: summary}) }

// Finish ends the run.
func (a *Agent) Finish(result sdk.Result) { a.send(instruction{Finish: &result}) }

// WaitGone returns once the run's plugin has stopped working.
func (a *Agent) WaitGone() {
	a.tb.Helper()
	select {
	case <-a.gone:
	case <-time.After(waitTimeout):
		a.tb.Fatal("the agent is still there")
	}
}

// send passes an instruction to the plugin. It ignores the error when the plugin has ended, because
// a test that waits for the response fails anyway.
func (a *Agent) send(next instruction) <-chan response {
	a.mu.Lock()
	defer a.mu.Unlock()
	next.ID = len(a.waiting)
	a.waiting[next.ID] = make(chan response, 1)
	_ = json.NewEncoder(a.connection).Encode(next)
	return a.waiting[next.ID]
}

// Future is Veglia's answer to something that the agent asked. It may not have come yet.
type Future[T any] struct {
	// At is when the agent had the answer. Wait sets it.
	At time.Time

	agent    *Agent
	response <-chan response
	value    func(response) T
}

// IsReady reports whether Wait would return at once.
func (f *Future[T]) IsReady() bool { return len(f.response) > 0 }

// Wait returns the answer. It may be called once.
func (f *Future[T]) Wait() T {
	f.agent.tb.Helper()
	select {
	case answer := <-f.response:
		f.At = answer.At
		return f.value(answer)
	case <-time.After(waitTimeout):
		f.agent.tb.Fatal("the agent got no answer")
		return f.value(response{})
	}
}
