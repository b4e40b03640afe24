package control

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core/api"
)

// WriteMail writes messages out, in order, and counts those that it really wrote. Only they leave
// their queue.
type WriteMail func([]api.Mail) (written int, err error)

// deliver sends messages and waits for their receipt. After ctx ends, the caller still has gracePeriod to
// confirm what it was writing. That way the next reader neither gets those messages again nor waits for ever.
func (c *call) deliver(ctx context.Context, messages []api.Mail) (written int, _ error) {
	grace, endGrace := context.WithCancel(context.Background())
	defer endGrace()
	defer context.AfterFunc(ctx, func() {
		_ = c.link.SetWriteDeadline(time.Now().Add(gracePeriod))
		time.AfterFunc(gracePeriod, endGrace)
	})()
	if c.link.send(reply{Mail: messages}) != nil {
		return 0, ErrLost
	}
	select {
	case confirmed := <-c.receipts:
		written = max(confirmed.Written, 0)
		if written == len(messages) {
			return written, nil
		}
	case <-grace.Done():
		// The last reply, with the reason, has yet to be sent.
		_ = c.link.SetWriteDeadline(time.Now().Add(gracePeriod))
	}
	return written, ErrLost
}
