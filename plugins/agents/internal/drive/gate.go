package drive

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Gate puts a program's tool calls to the supervisor, and remembers each until it has ended.
type Gate struct {
	supervisor sdk.Supervisor
	ctx        context.Context
	close      context.CancelFunc
	answering  sync.WaitGroup

	mu       sync.Mutex
	withdraw map[string]context.CancelFunc
	// asked has the permitted actions of each call that was put to the supervisor.
	asked map[string][]sdk.Action
}

// NewGate refuses everything once ctx has ended.
func NewGate(ctx context.Context, supervisor sdk.Supervisor) *Gate {
	g := &Gate{supervisor: supervisor, withdraw: map[string]context.CancelFunc{}, asked: map[string][]sdk.Action{}}
	g.ctx, g.close = context.WithCancel(ctx)
	return g
}

// Permit blocks until the action of a tool call is decided.
func (g *Gate) Permit(ctx context.Context, call string, action sdk.Action) sdk.Permission {
	g.remember(call)
	permission := g.supervisor.Permit(ctx, action)
	if ctx.Err() != nil || g.ctx.Err() != nil {
		return sdk.Permission{Message: "The run is being stopped."}
	}
	if permission.Allowed {
		g.remember(call, action)
	}
	return permission
}

// MayRead asks about a file that the plugin itself would read, to hand its text to the model.
func (g *Gate) MayRead(dir, path string) bool {
	defer g.Finish(path)
	return g.Permit(g.ctx, path, sdk.Action{Tool: sdk.ToolRead, Dir: dir, Paths: []string{path}}).Allowed
}

func (g *Gate) remember(call string, permitted ...sdk.Action) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.asked[call] = append(g.asked[call], permitted...)
}

// Serve answers a program's request in the background. Withdrawing it ends answer's context.
func (g *Gate) Serve(request string, answer func(context.Context)) {
	ctx, withdraw := context.WithCancel(g.ctx)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.withdraw[request] = withdraw
	g.answering.Go(func() {
		defer g.Withdraw(request)
		answer(ctx)
	})
}

// Withdraw ends a request, if it is still open.
func (g *Gate) Withdraw(request string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if withdraw := g.withdraw[request]; withdraw != nil {
		withdraw()
		delete(g.withdraw, request)
	}
}

// Standing is what the supervisor had to say about a call.
type Standing int

// A call that was withdrawn is Refused too.
const (
	NeverAsked Standing = iota
	Refused
	Permitted
)

// Finish reports a call's permitted actions as ended, and forgets the call.
func (g *Gate) Finish(call string) Standing {
	g.mu.Lock()
	permitted, asked := g.asked[call]
	delete(g.asked, call)
	g.mu.Unlock()
	for _, action := range permitted {
		g.supervisor.Observe(sdk.Event{Finished: &action})
	}
	switch {
	case len(permitted) > 0:
		return Permitted
	case asked:
		return Refused
	}
	return NeverAsked
}

// FinishAll is for a conversation that has ended well, and so has no call left running.
func (g *Gate) FinishAll() {
	g.mu.Lock()
	calls := slices.Sorted(maps.Keys(g.asked))
	g.mu.Unlock()
	for _, call := range calls {
		g.Finish(call)
	}
}

// Close withdraws every open request. Call it after the program has been closed, since an answer
// may be waiting to be written.
func (g *Gate) Close() {
	g.close()
	g.answering.Wait()
}
