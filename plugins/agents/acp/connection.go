package acp

import (
	"context"
	"encoding/json"
	"io"
	"log/slog"

	protocol "github.com/coder/acp-go-sdk"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
)

// maxQueued is well below the 1024 waiting notifications at which the library closes the connection.
const maxQueued = 64

// client is the part of the protocol that Veglia implements. It offers the agent no file access and no
// terminal.
type client interface {
	update(protocol.SessionUpdate)
	permit(context.Context, protocol.RequestPermissionRequest) protocol.RequestPermissionOutcome
}

// connect joins a client to a program, and stops reading when the program sends updates faster than the client
// handles them. The channel is closed once all of the program's output has been read.
func connect(program *agentproc.Program, client client) (*protocol.Connection, <-chan struct{}) {
	queued := make(chan struct{}, maxQueued)
	handle := func(ctx context.Context, method string, params json.RawMessage) (any, *protocol.RequestError) {
		switch method {
		case protocol.ClientMethodSessionUpdate:
			<-queued
			var notification protocol.SessionNotification
			if json.Unmarshal(params, &notification) == nil {
				client.update(notification.Update)
			}
			return nil, nil
		case protocol.ClientMethodSessionRequestPermission:
			var request protocol.RequestPermissionRequest
			if err := json.Unmarshal(params, &request); err != nil {
				return nil, protocol.NewInvalidParams(err.Error())
			}
			return protocol.RequestPermissionResponse{Outcome: client.permit(ctx, request)}, nil
		}
		return nil, protocol.NewMethodNotFound(method)
	}

	lines, feed := io.Pipe()
	connection := protocol.NewConnection(handle, program, lines)
	connection.SetLogger(slog.New(slog.DiscardHandler))
	go func() {
		<-connection.Done()
		lines.Close()
	}()
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		defer feed.Close()
		for line := range agentproc.Messages[json.RawMessage](program) {
			var head struct{ Method string }
			_ = json.Unmarshal(line, &head)
			if head.Method == protocol.ClientMethodSessionUpdate {
				select {
				case queued <- struct{}{}:
				case <-connection.Done():
				}
			}
			if _, err := feed.Write(append(line, '\n')); err != nil {
				program.Note("dropped a message of %d KiB: one over 10 MiB ends an ACP connection", len(line)>>10)
			}
		}
	}()
	return connection, drained
}
