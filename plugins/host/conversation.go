package host

import (
	"context"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// maxOpenRequests bounds what one plugin can make the daemon hold.
const maxOpenRequests = 256

// conversation carries one Work between a plugin and its supervisor.
type conversation struct {
	stream     protocol.Agent_WorkClient
	commands   []*protocol.ShellCommand
	supervisor core.Supervisor
	sending    sync.Mutex

	deciding sync.WaitGroup
	mutex    sync.Mutex
	// open has a way to withdraw each request that is being decided.
	open map[uint64]context.CancelFunc
}

// converse holds one conversation. Ending ctx asks the plugin to stop, and ending streaming stops listening to
// it. The supervisor is not called after converse has returned.
func converse(
	ctx, streaming context.Context, client protocol.AgentClient, work *protocol.Work,
	tells <-chan core.AgentTell, supervisor core.Supervisor,
) (*protocol.Result, error) {
	streaming, closeStream := context.WithCancel(streaming)
	defer closeStream()
	stream, err := client.Work(streaming)
	if err != nil {
		return nil, err
	}
	c := &conversation{
		stream: stream, commands: work.Commands, supervisor: supervisor, open: map[uint64]context.CancelFunc{},
	}
	c.send(&protocol.ToAgent{Message: &protocol.ToAgent_Start{Start: work}})
	defer context.AfterFunc(ctx, func() { c.send(&protocol.ToAgent{Message: &protocol.ToAgent_Stop{Stop: true}}) })()

	asking, withdrawAll := context.WithCancel(ctx)
	go c.sendTells(asking, tells)
	result, err := c.listen(asking)
	withdrawAll()
	closeStream()
	c.deciding.Wait()
	return result, err
}

func (c *conversation) listen(ctx context.Context) (*protocol.Result, error) {
	for {
		received, err := c.stream.Recv()
		if err != nil {
			return nil, err
		}
		switch message := received.GetMessage().(type) {
		case *protocol.FromAgent_Request:
			c.decide(ctx, message.Request)
		case *protocol.FromAgent_Withdrawn:
			c.withdraw(message.Withdrawn)
		case *protocol.FromAgent_Event:
			c.supervisor.Observe(decodeEvent(message.Event, c.commands))
		case *protocol.FromAgent_Result:
			return message.Result, nil
		}
	}
}

func (c *conversation) sendTells(ctx context.Context, tells <-chan core.AgentTell) {
	for {
		select {
		case tell := <-tells:
			sent := &protocol.Tell{Id: uint64(tell.ID), Text: validUTF8(tell.Text)}
			c.send(&protocol.ToAgent{Message: &protocol.ToAgent_Tell{Tell: sent}})
		case <-ctx.Done():
			return
		}
	}
}

func (c *conversation) decide(ctx context.Context, request *protocol.Request) {
	id, action := request.GetId(), decodeAction(request.GetAction(), c.commands)
	if action == nil {
		c.answer(id, core.Permission{Message: "The request names no action."})
		return
	}
	ctx, registered := c.register(ctx, id)
	if !registered {
		c.answer(id, core.Permission{Message: "Too many requests are open at once. Wait for their answers."})
		return
	}
	c.deciding.Go(func() {
		defer c.withdraw(id)
		permission := c.supervisor.Permit(ctx, *action)
		// An answer that arrives together with a stop must not let the action through.
		permission.Allowed = permission.Allowed && ctx.Err() == nil
		c.answer(id, permission)
	})
}

// register opens a request, and gives the context that ends when it is withdrawn. It fails when the id is in
// use or too many requests are open.
func (c *conversation) register(ctx context.Context, id uint64) (context.Context, bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.open[id] != nil || len(c.open) >= maxOpenRequests {
		return nil, false
	}
	ctx, c.open[id] = context.WithCancel(ctx)
	return ctx, true
}

func (c *conversation) withdraw(id uint64) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if cancel := c.open[id]; cancel != nil {
		cancel()
		delete(c.open, id)
	}
}

func (c *conversation) answer(id uint64, permission core.Permission) {
	c.send(&protocol.ToAgent{Message: &protocol.ToAgent_Permission{Permission: &protocol.Permission{
		Id: id, Allowed: permission.Allowed, Message: permission.Message, Choices: permission.Choices,
	}}})
}

func (c *conversation) send(message *protocol.ToAgent) {
	c.sending.Lock()
	defer c.sending.Unlock()
	// A failed send ends the stream, and listen gets the reason.
	_ = c.stream.Send(message)
}
