package mailbox

import (
	"context"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// Readers keeps each queue to one reader. The zero value is ready.
type Readers struct {
	mu      sync.Mutex
	byQueue map[string]*Reader
}

// Reader holds the exclusive right to read one queue.
type Reader struct {
	// Arrived delivers when a message may have come.
	Arrived core.Waker
	// Release gives the queue up. Call it after Take has removed the last message that was delivered.
	Release func()

	evict    context.CancelCauseFunc
	released chan struct{}
}

// Acquire claims a queue until Release. If the queue has a reader, Acquire fails, unless takeOver is set: then it
// cancels that reader's context and waits for its Release. The context that it returns ends when a later reader
// takes over.
func (r *Readers) Acquire(ctx context.Context, name string, takeOver bool) (context.Context, *Reader, error) {
	r.mu.Lock()
	previous := r.byQueue[core.FoldName(name)]
	if previous != nil && !takeOver {
		r.mu.Unlock()
		return nil, nil, core.Say("error.mail_held").With("Name", name)
	}
	ctx, evict := context.WithCancelCause(ctx)
	reader := &Reader{Arrived: core.NewWaker(), evict: evict, released: make(chan struct{})}
	reader.Release = func() { r.release(name, reader) }
	if r.byQueue == nil {
		r.byQueue = map[string]*Reader{}
	}
	r.byQueue[core.FoldName(name)] = reader
	r.mu.Unlock()

	if previous != nil {
		previous.evict(core.Say("error.mail_taken_over").With("Name", name))
		select {
		case <-previous.released:
		case <-ctx.Done():
		}
	}
	return ctx, reader, nil
}

// IsHeld reports whether a queue has a reader.
func (r *Readers) IsHeld(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byQueue[core.FoldName(name)] != nil
}

// Announce wakes a queue's reader, if it has one.
func (r *Readers) Announce(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reader := r.byQueue[core.FoldName(name)]; reader != nil {
		reader.Arrived.Wake()
	}
}

func (r *Readers) release(name string, reader *Reader) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byQueue[core.FoldName(name)] == reader {
		delete(r.byQueue, core.FoldName(name))
	}
	reader.evict(nil)
	close(reader.released)
}
