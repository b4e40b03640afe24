package remote

import (
	"context"
	"sync"
)

// CatchUps joins the calls of Transport.CatchUp to the transport's Listen. It numbers the calls from 1. Listen takes
// the Latest number, asks the service, and gives that number to Answer. The zero value is ready for use.
type CatchUps struct {
	mu              sync.Mutex
	asked, answered int
	// changed is closed, and dropped, when either number rises.
	changed chan struct{}
}

// Ask makes a new call, and waits for its answer.
func (c *CatchUps) Ask(ctx context.Context) error {
	var call int
	c.change(func() {
		c.asked++
		call = c.asked
	})
	return c.await(ctx, func() bool { return c.answered >= call })
}

// Latest gives the number of the latest call, and whether that still waits.
func (c *CatchUps) Latest() (call int, waits bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.asked, c.asked > c.answered
}

// Answer ends a call and all earlier ones.
func (c *CatchUps) Answer(call int) { c.change(func() { c.answered = max(c.answered, call) }) }

// UntilAfter gives a context that also ends once there is a later call than the given one.
func (c *CatchUps) UntilAfter(ctx context.Context, call int) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		if c.await(ctx, func() bool { return c.asked > call }) == nil {
			cancel()
		}
	}()
	return ctx, cancel
}

func (c *CatchUps) change(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
	if c.changed != nil {
		close(c.changed)
		c.changed = nil
	}
}

// await returns once a condition, which is checked under the lock, is true.
func (c *CatchUps) await(ctx context.Context, condition func() bool) error {
	for {
		c.mu.Lock()
		if c.changed == nil {
			c.changed = make(chan struct{})
		}
		met, changed := condition(), c.changed
		c.mu.Unlock()
		if met {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}
