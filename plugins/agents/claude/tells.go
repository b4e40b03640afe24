package claude

import (
	"context"
	"crypto/rand"
	"fmt"
	"sync"

	"github.com/veglia-bot/veglia/plugins/sdk"
)

// tells follows the owner's messages through Claude Code's queue. It adds a queued message to the model's next call,
// after the tools in use, or else begins another turn with it once it has given a result.
type tells struct {
	mu sync.Mutex
	// unheard has the id of each tell by the uuid that it was sent under. queued has the uuids that Claude Code has yet
	// to finish with.
	unheard map[string]uint64
	queued  map[string]bool
	// closed says that the conversation is over, so nothing more may be sent.
	closed bool
}

func newTells() *tells { return &tells{unheard: map[string]uint64{}, queued: map[string]bool{}} }

// add gives the uuid under which to send a tell, or false if it is too late.
func (t *tells) add(id uint64) (uuid string, ok bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return "", false
	}
	uuid = newUUID()
	t.unheard[uuid], t.queued[uuid] = id, true
	return uuid, true
}

// newUUID is random, since Claude Code drops a message whose uuid the conversation has had before.
func newUUID() string {
	var b [16]byte
	rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// note takes each of Claude Code's lines, and gives the tells that it shows to have been heard. The start of a reply
// and a turn's result name the messages that they answer.
func (t *tells) note(received line) (heard []uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if received.Type == "command_lifecycle" && received.State != "queued" && received.State != "started" {
		delete(t.queued, received.Command)
	}
	isAnswer := received.Event.Type == "message_start" || received.isSuccess()
	for _, uuid := range received.Answers {
		if id, found := t.unheard[uuid]; found && isAnswer {
			heard = append(heard, id)
			delete(t.unheard, uuid)
		}
		if received.Type == "result" {
			delete(t.queued, uuid)
		}
	}
	return heard
}

// closeIfIdle ends the sending of tells, unless Claude Code is going to begin another turn for one.
func (t *tells) closeIfIdle() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = len(t.queued) == 0
	return t.closed
}

// close ends the sending of tells, and reports whether any is still in Claude Code's queue.
func (t *tells) close() (anyQueued bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
	return len(t.queued) > 0
}

// sendTells writes each tell as it comes, until ctx ends.
func (c *conversation) sendTells(ctx context.Context) {
	for {
		select {
		case tell := <-c.work.Tells:
			if uuid, ok := c.tells.add(tell.ID); ok {
				message := userMessage(tell.Text)
				message["uuid"] = uuid
				c.program.Send(message)
			}
		case <-ctx.Done():
			return
		}
	}
}

func (c *conversation) observeHeard(received line) {
	for _, id := range c.tells.note(received) {
		c.supervisor.Observe(sdk.Event{Heard: id})
	}
}
