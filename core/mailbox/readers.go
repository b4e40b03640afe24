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

// Reader is the right to read one queue.
type Reader struct {
	// Arrived delivers when a letter may have come.
	Arrived core.Waker
	// Release gives the queue up. Call it once the last letter that was handed over is taken.
	Release func()

	evict context.CancelCauseFunc
	left  chan struct{}
}

// Acquire claims a queue until Release. With takeOver it ends the context of the reader before it, and
// waits for that one to leave; without, it fails while there is one.
func (r *Readers) Acquire(ctx context.Context, name string, takeOver bool) (context.Context, *Reader, error) {
	r.mu.Lock()
	previous := r.byQueue[name]
	if previous != nil && !takeOver {
		r.mu.Unlock()
		return nil, nil, core.Say("error.mail_held").With("Name", name)
	}
	ctx, evict := context.WithCancelCause(ctx)
	reader := &Reader{Arrived: core.NewWaker(), evict: evict, left: make(chan struct{})}
	reader.Release = func() { r.leave(name, reader) }
	if r.byQueue == nil {
		r.byQueue = map[string]*Reader{}
	}
	r.byQueue[name] = reader
	r.mu.Unlock()

	if previous != nil {
		previous.evict(core.Say("error.mail_taken_over").With("Name", name))
		select {
		case <-previous.left:
		case <-ctx.Done():
		}
	}
	return ctx, reader, nil
}

// IsHeld reports whether a queue has a reader.
func (r *Readers) IsHeld(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.byQueue[name] != nil
}

// Announce wakes a queue's reader, if it has one.
func (r *Readers) Announce(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if reader := r.byQueue[name]; reader != nil {
		reader.Arrived.Wake()
	}
}

func (r *Readers) leave(name string, reader *Reader) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.byQueue[name] == reader {
		delete(r.byQueue, name)
	}
	reader.evict(nil)
	close(reader.left)
}
