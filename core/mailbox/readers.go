package mailbox

import (
	"context"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// Readers keeps each queue to one reader. The zero value is ready.
type Readers struct {
	mu    sync.Mutex
	seats map[string]*Seat
}

// Seat is the right to read one queue.
type Seat struct {
	// Arrived delivers when a letter may have come.
	Arrived core.Waker
	// Leave gives the queue up. Call it once the last letter that was handed over is taken.
	Leave func()

	evict context.CancelCauseFunc
	left  chan struct{}
}

// Sit claims a queue until Leave. With takeOver it ends the context of the reader before it, and
// waits for that one to leave; without, it fails while there is one.
func (r *Readers) Sit(ctx context.Context, name string, takeOver bool) (context.Context, *Seat, error) {
	r.mu.Lock()
	previous := r.seats[name]
	if previous != nil && !takeOver {
		r.mu.Unlock()
		return nil, nil, core.Say("error.mail_held").With("Name", name)
	}
	ctx, evict := context.WithCancelCause(ctx)
	seat := &Seat{Arrived: core.NewWaker(), evict: evict, left: make(chan struct{})}
	seat.Leave = func() { r.leave(name, seat) }
	if r.seats == nil {
		r.seats = map[string]*Seat{}
	}
	r.seats[name] = seat
	r.mu.Unlock()

	if previous != nil {
		previous.evict(core.Say("error.mail_taken_over").With("Name", name))
		select {
		case <-previous.left:
		case <-ctx.Done():
		}
	}
	return ctx, seat, nil
}

// IsHeld reports whether a queue has a reader.
func (r *Readers) IsHeld(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seats[name] != nil
}

// Announce wakes a queue's reader, if it has one.
func (r *Readers) Announce(name string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if seat := r.seats[name]; seat != nil {
		seat.Arrived.Wake()
	}
}

func (r *Readers) leave(name string, seat *Seat) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seats[name] == seat {
		delete(r.seats, name)
	}
	seat.evict(nil)
	close(seat.left)
}
