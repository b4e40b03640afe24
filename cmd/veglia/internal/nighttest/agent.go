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

// puppets is where each puppet's plugin process reports to the test.
type puppets struct {
	// profile is the keys of a puppet's profile.
	profile string

	mu      sync.Mutex
	arrived []*Agent
}

func newPuppets(tb testing.TB, program string) *puppets {
	tb.Helper()
	self, err := os.Executable()
	require.NoError(tb, err)
	require.NoError(tb, os.Symlink(self, program))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	tb.Cleanup(func() { listener.Close() })

	p := &puppets{profile: fmt.Sprintf("path: %q, env: {%s: %q}", program, puppetVariable, listener.Addr())}
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			go p.attend(&Agent{tb: tb, connection: connection, waiting: map[int]chan outcome{}, gone: make(chan struct{})})
		}
	}()
	return p
}

func (p *puppets) attend(agent *Agent) {
	defer close(agent.gone)
	defer agent.connection.Close()
	in := json.NewDecoder(agent.connection)
	var hello greeting
	if in.Decode(&hello) != nil {
		return
	}
	agent.Profile, agent.Work = hello.Profile, hello.Work
	p.mu.Lock()
	p.arrived = append(p.arrived, agent)
	p.mu.Unlock()
	for {
		var next outcome
		if in.Decode(&next) != nil {
			return
		}
		agent.mu.Lock()
		agent.waiting[next.ID] <- next
		agent.mu.Unlock()
	}
}

// NextAgent returns the first puppet run, not yet returned, whose prompt or brief holds a text.
func (n *Night) NextAgent(text string) (agent *Agent) {
	n.tb.Helper()
	n.Eventually("an agent that is told "+text, func() bool {
		n.puppets.mu.Lock()
		defer n.puppets.mu.Unlock()
		i := slices.IndexFunc(n.puppets.arrived, func(agent *Agent) bool { return strings.Contains(agent.Prompt, text) })
		if i >= 0 {
			agent = n.puppets.arrived[i]
			n.puppets.arrived = slices.Delete(n.puppets.arrived, i, i+1)
		}
		return i >= 0
	})
	return agent
}

// Agent is one run that the test plays, move by move. Its actions are judged, and never carried out.
type Agent struct {
	Profile string
	sdk.Work

	tb         testing.TB
	connection net.Conn
	gone       chan struct{}
	mu         sync.Mutex
	waiting    map[int]chan outcome
}

// Bash is the action of running a command.
func Bash(command string) sdk.Action { return sdk.Action{Tool: sdk.ToolBash, Command: command} }

// Try asks for an action, in the run's folder unless it has another.
func (a *Agent) Try(action sdk.Action) *Later[sdk.Permission] {
	action.Dir = cmp.Or(action.Dir, a.Dir)
	return &Later[sdk.Permission]{agent: a, outcome: a.send(move{Try: &action}), value: func(o outcome) sdk.Permission { return o.Permission }}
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
func (a *Agent) Call(call core.ToolCall) *Later[core.ToolResult] {
	return &Later[core.ToolResult]{agent: a, outcome: a.send(move{Call: &call}), value: func(o outcome) core.ToolResult { return o.Result }}
}

// Use is a Call that must succeed. It returns the tool's text.
func (a *Agent) Use(call core.ToolCall) string {
	a.tb.Helper()
	result := a.Call(call).Wait()
	require.False(a.tb, result.Failed, result.Text)
	return result.Text
}

// Emit reports an event.
func (a *Agent) Emit(event sdk.Event) { a.send(move{Event: &event}) }

// Spend reports the run's total so far.
func (a *Agent) Spend(dollars float64) {
	a.Emit(sdk.Event{Usage: &sdk.Usage{Dollars: &dollars, Tokens: sdk.Tokens{Input: 1000}, Models: []string{cmp.Or(a.Model, "puppet")}}})
}

// Done ends the run well, with a last message.
func (a *Agent) Done(summary string) { a.Finish(sdk.Result{Summary: summary}) }

// Finish ends the run.
func (a *Agent) Finish(result sdk.Result) { a.send(move{Finish: &result}) }

// WaitGone returns once the run's plugin has stopped working.
func (a *Agent) WaitGone() {
	a.tb.Helper()
	select {
	case <-a.gone:
	case <-time.After(patience):
		a.tb.Fatal("the agent is still there")
	}
}

// send drops a move that a dead puppet cannot take: whoever waits for its outcome then fails.
func (a *Agent) send(next move) <-chan outcome {
	a.mu.Lock()
	defer a.mu.Unlock()
	next.ID = len(a.waiting)
	a.waiting[next.ID] = make(chan outcome, 1)
	_ = json.NewEncoder(a.connection).Encode(next)
	return a.waiting[next.ID]
}

// Later is the answer to a move, which may take a while.
type Later[T any] struct {
	// At is when the agent had the answer. Wait sets it.
	At time.Time

	agent   *Agent
	outcome <-chan outcome
	value   func(outcome) T
}

// IsReady reports whether Wait would return at once.
func (l *Later[T]) IsReady() bool { return len(l.outcome) > 0 }

// Wait returns the answer. It may be called once.
func (l *Later[T]) Wait() T {
	l.agent.tb.Helper()
	select {
	case answer := <-l.outcome:
		l.At = answer.At
		return l.value(answer)
	case <-time.After(patience):
		l.agent.tb.Fatal("the agent got no answer")
		return l.value(outcome{})
	}
}
