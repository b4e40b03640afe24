package chat

import (
	"context"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// CatchUp asks every transport afresh, and waits until all that they had, and all that a restart left unfinished,
// has been acted on. It is an engine.ReadChats, and needs Run.
func (c *Chat) CatchUp(ctx context.Context, progress func(unread []string)) error {
	var unread []string
	var readers sync.WaitGroup
	defer readers.Wait()
	read := make(chan string, len(c.Transports))
	for _, transport := range c.Transports {
		unread = append(unread, transport.Name())
		readers.Go(func() {
			if transport.CatchUp(ctx) == nil && c.awaitStarted(ctx) == nil {
				read <- transport.Name()
			}
		})
	}
	progress(slices.Clone(unread))
	for len(unread) > 0 {
		select {
		case name := <-read:
			unread = slices.DeleteFunc(unread, func(other string) bool { return other == name })
			progress(slices.Clone(unread))
		case name := <-c.advanced:
			if slices.Contains(unread, name) {
				progress(slices.Clone(unread))
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

// awaitStarted returns once every input that has been started so far has had its effect. What is slow, such as a
// download or the wait for processes to end, may still go on.
func (c *Chat) awaitStarted(ctx context.Context) error {
	if err := awaitClosed(ctx, c.resumed); err != nil {
		return err
	}
	c.mu.Lock()
	pauseChange, other := c.lastPauseChange, c.lastOther
	c.mu.Unlock()
	return awaitClosed(ctx, pauseChange, other)
}

func awaitClosed(ctx context.Context, channels ...<-chan struct{}) error {
	for _, closed := range channels {
		select {
		case <-closed:
		case <-ctx.Done():
		}
	}
	return ctx.Err()
}

func (c *Chat) noteAdvance(transport core.Transport) {
	select {
	case c.advanced <- transport.Name():
	default:
	}
}
