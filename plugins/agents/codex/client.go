package codex

import (
	"encoding/json"
	"errors"
	"strconv"
	"sync"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
)

// clientName is recorded in each thread that Veglia begins, as its originator.
const clientName = "veglia"

// errGone means that Codex's output has ended.
var errGone = errors.New("the agent's program has ended")

// client speaks Codex's JSON-RPC, which leaves out the jsonrpc member.
type client struct {
	program *agentproc.Program
	// gone is closed when listen returns.
	gone chan struct{}

	mu      sync.Mutex
	lastID  int
	replies map[string]chan message
}

func newClient(program *agentproc.Program) *client {
	return &client{program: program, gone: make(chan struct{}), replies: map[string]chan message{}}
}

// listen passes on requests and notifications, in order, until Codex's output ends.
func (c *client) listen(handle func(message)) {
	defer close(c.gone)
	for received := range agentproc.Messages[message](c.program) {
		if received.Method != "" {
			handle(received)
			continue
		}
		c.mu.Lock()
		if reply := c.replies[string(received.ID)]; reply != nil {
			reply <- received
			delete(c.replies, string(received.ID))
		}
		c.mu.Unlock()
	}
}

// call waits for the reply, and decodes it into result unless that is nil.
func (c *client) call(method string, params object, result any) error {
	reply := make(chan message, 1)
	c.mu.Lock()
	c.lastID++
	id := c.lastID
	c.replies[strconv.Itoa(id)] = reply
	c.mu.Unlock()

	c.program.Send(object{"id": id, "method": method, "params": params})
	received, err := await(reply, c.gone)
	switch {
	case err != nil:
		return err
	case received.Error != nil:
		return received.Error
	case result == nil:
		return nil
	}
	return json.Unmarshal(received.Result, result)
}

// initialize opens the protocol.
func (c *client) initialize() error {
	err := c.call("initialize", object{
		"clientInfo": object{"name": clientName, "version": "1"}, "capabilities": object{"experimentalApi": true},
	}, nil)
	if err == nil {
		c.program.Send(object{"method": "initialized"})
	}
	return err
}

// close ends Codex, and returns once its last message has been handled.
func (c *client) close() {
	c.program.CloseInput()
	c.program.Wait()
	<-c.gone
}

// explain replaces errGone with how the program ended.
func (c *client) explain(err error) error {
	if errors.Is(err, errGone) {
		return c.program.EndedEarly()
	}
	return err
}

// await waits for a value on a buffered channel, or for Codex to end. A value that came just before the end is
// still returned.
func await[T any](values <-chan T, gone <-chan struct{}) (value T, err error) {
	select {
	case value = <-values:
		return value, nil
	case <-gone:
	}
	if len(values) > 0 {
		return <-values, nil
	}
	return value, errGone
}
