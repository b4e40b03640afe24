package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"runtime/debug"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

const (
	// requestTimeout is how long a caller may take to send its request after connecting.
	requestTimeout = 30 * time.Second
	// gracePeriod is how long a call that is being ended may still write, and wait for a receipt.
	gracePeriod = 2 * time.Second
)

// Tools carries out the tool calls of runs.
type Tools interface {
	// CallTool may block for hours. Its context ends when the caller goes away.
	CallTool(ctx context.Context, credential string, call core.ToolCall) (core.ToolResult, error)
}

// Parts is what a Server works with.
type Parts struct {
	// Socket is alone in its folder, which the server makes private.
	Socket string
	// RunOf reports whether a process belongs to a run, or to anything else that is not the owner.
	RunOf func(pid int) (core.RunID, bool)
	// ShellJobOf names the job of a live run that only runs the commands that the owner wrote.
	ShellJobOf func(core.RunID) (job string, isShellJob bool)
	Tools      Tools
	// API has no engine on a worker, which serves only mail and tools.
	API *api.Service
}

// Server answers calls on the socket.
type Server struct {
	parts      Parts
	listener   net.Listener
	operations map[string]api.Operation
	userName   func() string
}

// NewServer listens at once, so calls wait until Serve.
func NewServer(parts Parts) (*Server, error) {
	listener, err := listen(parts.Socket)
	if err != nil {
		return nil, err
	}
	s := &Server{
		parts: parts, listener: listener, operations: map[string]api.Operation{}, userName: sync.OnceValue(userName),
	}
	served := api.Operations()
	if s.isWorker() {
		served = api.MailOperations()
	}
	for _, operation := range served {
		s.operations[operation.Name()] = operation
	}
	return s, nil
}

func (s *Server) isWorker() bool { return s.parts.API.Engine == nil }

// Serve returns once ctx has ended, the socket is removed and every call is over.
func (s *Server) Serve(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	defer s.listener.Close()
	defer context.AfterFunc(ctx, func() { s.listener.Close() })()
	for {
		connection, err := s.listener.Accept()
		switch {
		case err == nil:
			calls.Go(func() { s.answer(ctx, connection) })
		case errors.Is(err, net.ErrClosed):
			return
		default:
			// The error is likely to be temporary, such as too many open files.
			slog.Warn("accepting a call on the control socket", "error", err)
			time.Sleep(100 * time.Millisecond)
		}
	}
}

// call is one caller's request, being answered.
type call struct {
	link *link
	// ctx ends when the caller goes away or the server stops.
	ctx context.Context
	// receipts is closed when the caller has gone.
	receipts chan receipt
}

func (s *Server) answer(serving context.Context, connection net.Conn) {
	ctx, endCall := context.WithCancel(serving)
	c := &call{link: newLink(connection, maxRequestBytes), ctx: ctx, receipts: make(chan receipt, 1)}
	var listening sync.WaitGroup
	defer listening.Wait()
	defer connection.Close()
	defer endCall()

	_ = connection.SetReadDeadline(time.Now().Add(requestTimeout))
	defer context.AfterFunc(serving, func() { time.AfterFunc(gracePeriod, func() { connection.Close() }) })()
	var opening request
	if c.link.receive(&opening) != nil {
		return
	}
	_ = connection.SetReadDeadline(time.Time{})
	listening.Go(func() {
		defer endCall()
		c.readReceipts()
	})

	output, err := s.dispatch(c, opening)
	last := reply{Output: output}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = ErrLost
	}
	if err != nil {
		last.setError(err)
	}
	if !s.isWorker() {
		last.Language = s.parts.API.Preferences().Language
	}
	_ = c.link.send(last)
}

// readReceipts returns when the caller goes away, or sends what was not asked for.
func (c *call) readReceipts() {
	defer close(c.receipts)
	for {
		var next receipt
		if c.link.receive(&next) != nil {
			return
		}
		select {
		case c.receipts <- next:
		default:
			return
		}
	}
}

func (s *Server) dispatch(c *call, opening request) (output json.RawMessage, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("answering a call on the control socket",
				"operation", opening.Operation, "panic", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("%s failed inside the daemon; its log has the details", opening.Operation)
		}
	}()
	operation, known := s.operations[opening.Operation]
	switch {
	case opening.Operation == toolOperation:
		return s.callTool(c.ctx, opening.Input)
	case !known && s.isWorker():
		return nil, core.Say("control.on_worker")
	case !known:
		return nil, api.ErrUnknownCall
	}
	caller, err := s.identify(c.link.Conn, opening.Assistant)
	if err == nil {
		err = operation.Audience().Check(caller.Role)
	}
	if err != nil {
		slog.Warn("refused a call on the control socket", "operation", opening.Operation, "why", err)
		return nil, err
	}
	caller.Deliver = c.deliver
	return operation.CallJSON(c.ctx, s.parts.API, caller, opening.Input)
}
