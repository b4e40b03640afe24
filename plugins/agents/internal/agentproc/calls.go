package agentproc

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// CallTracker asks the supervisor about a program's tool calls, and remembers each call until it has ended.
type CallTracker struct {
	supervisor sdk.Supervisor
	ctx        context.Context
	close      context.CancelFunc
	answering  sync.WaitGroup

	mu       sync.Mutex
	withdraw map[string]context.CancelFunc
	// asked has the permitted actions of each call that was put to the supervisor.
	asked map[string][]sdk.Action
}

// NewCallTracker gives a tracker with no calls. It refuses everything once ctx has ended.
func NewCallTracker(ctx context.Context, supervisor sdk.Supervisor) *CallTracker {
	t := &CallTracker{
		supervisor: supervisor, withdraw: map[string]context.CancelFunc{}, asked: map[string][]sdk.Action{},
	}
	t.ctx, t.close = context.WithCancel(ctx)
	return t
}

// Permit blocks until the action of a tool call is decided.
func (t *CallTracker) Permit(ctx context.Context, call string, action sdk.Action) sdk.Permission {
	t.remember(call)
	permission := t.supervisor.Permit(ctx, action)
	if ctx.Err() != nil || t.ctx.Err() != nil {
		return sdk.Permission{Message: "The run is being stopped."}
	}
	if permission.Allowed {
		t.remember(call, action)
	}
	return permission
}

func (t *CallTracker) remember(call string, permitted ...sdk.Action) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.asked[call] = append(t.asked[call], permitted...)
}

// Serve answers a program's request in the background. Withdrawing it ends answer's context.
func (t *CallTracker) Serve(request string, answer func(context.Context)) {
	ctx, withdraw := context.WithCancel(t.ctx)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.withdraw[request] = withdraw
	t.answering.Go(func() {
		defer t.Withdraw(request)
		answer(ctx)
	})
}

// Withdraw ends a request, if it is still open.
func (t *CallTracker) Withdraw(request string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if withdraw := t.withdraw[request]; withdraw != nil {
		withdraw()
		delete(t.withdraw, request)
	}
}

// CallStatus says whether the supervisor was asked about a call, and what it decided.
type CallStatus int

// A call that was withdrawn is Refused too.
const (
	NeverAsked CallStatus = iota
	Refused
	Permitted
)

// Finish tells the supervisor that a call's permitted actions have ended, and forgets the call.
func (t *CallTracker) Finish(call string) CallStatus {
	t.mu.Lock()
	permitted, asked := t.asked[call]
	delete(t.asked, call)
	t.mu.Unlock()
	for _, action := range permitted {
		t.supervisor.Observe(sdk.Event{Finished: &action})
	}
	switch {
	case len(permitted) > 0:
		return Permitted
	case asked:
		return Refused
	}
	return NeverAsked
}

// FinishAll finishes every call. It is for a conversation that has ended well, and so has no call left running.
func (t *CallTracker) FinishAll() {
	t.mu.Lock()
	calls := slices.Sorted(maps.Keys(t.asked))
	t.mu.Unlock()
	for _, call := range calls {
		t.Finish(call)
	}
}

// Close withdraws every open request. Call it after the program has been closed, since an answer
// may be waiting to be written.
func (t *CallTracker) Close() {
	t.close()
	t.answering.Wait()
}
