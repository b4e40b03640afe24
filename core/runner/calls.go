package runner

import (
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// calls numbers a run's requests and tool calls, and matches the engine's replies to them.
type calls struct {
	updates *updates

	mu   sync.Mutex
	last core.CallID
	open map[core.CallID]*call
}

// call is one request or tool call that waits for the engine. Its reply may be read once replied is closed.
type call struct {
	id      core.CallID
	replied chan struct{}
	reply   core.Order
}

func (c *calls) begin() *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.open == nil {
		c.open = map[core.CallID]*call{}
	}
	c.last++
	c.open[c.last] = &call{id: c.last, replied: make(chan struct{})}
	return c.open[c.last]
}

// settle takes the first reply to a call, and ignores any other.
func (c *calls) settle(id core.CallID, reply core.Order) {
	if waiting := c.take(id); waiting != nil {
		waiting.reply = reply
		close(waiting.replied)
	}
}

// withdraw tells the engine that a call which it has not answered is no longer wanted.
func (c *calls) withdraw(id core.CallID) {
	if c.take(id) != nil {
		c.updates.send(core.Update{Withdrawn: id})
	}
}

func (c *calls) take(id core.CallID) *call {
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting := c.open[id]
	delete(c.open, id)
	return waiting
}
