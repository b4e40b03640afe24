package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/trouble"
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
	// StopSocket, if set, is a second address, which serves only stopall. See the function of that name.
	StopSocket string
	Troubles   *trouble.Tracker
	// RunOf reports whether a process belongs to a run, or to anything else that is not the owner.
	RunOf func(pid int) (core.RunID, bool)
	// ShellJobOf names the job of a live run that only runs the commands that the owner wrote.
	ShellJobOf func(core.RunID) (job string, isShellJob bool)
	Tools      Tools
	// API has no engine on a worker, which serves only tools and api.WorkerOperations.
	API *api.Service
}

// Server answers calls on the socket.
type Server struct {
	parts        Parts
	socket       *socket
	listener     net.Listener
	operations   map[string]api.Operation
	userName     func() string
	checkSockets core.Waker
}

// NewServer listens at once, so calls wait until Serve.
func NewServer(parts Parts) (*Server, error) {
	if err := os.MkdirAll(filepath.Dir(parts.Socket), 0o700); err != nil {
		return nil, err
	}
	main := &socket{address: parts.Socket}
	listener, err := main.listen()
	if err != nil {
		return nil, err
	}
	s := &Server{
		parts: parts, socket: main, listener: listener, checkSockets: core.NewWaker(),
		operations: map[string]api.Operation{}, userName: sync.OnceValue(userName),
	}
	served := api.Operations()
	if s.isWorker() {
		served = api.WorkerOperations()
	}
	for _, operation := range served {
		s.operations[operation.Name()] = operation
	}
	return s, nil
}

func (s *Server) isWorker() bool { return s.parts.API.Engine == nil }

// call is one caller's request, being answered.
type call struct {
	link *link
	// ctx ends when the caller goes away or the server stops.
	ctx context.Context
	// receipts is closed when the caller has gone.
	receipts chan receipt
	// stopOnly says that it came over the stop socket.
	stopOnly bool
}

func (s *Server) answer(serving context.Context, connection net.Conn, stopOnly bool) {
	ctx, endCall := context.WithCancel(serving)
	c := &call{
		link: newLink(connection, maxRequestBytes), ctx: ctx, receipts: make(chan receipt, 1), stopOnly: stopOnly,
	}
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
			slog.Info("the stack of a panic", "operation", opening.Operation, "stack", string(debug.Stack()))
			s.parts.Troubles.Record(core.Say("trouble.input_failed").With("Input", opening.Operation).
				Because(fmt.Errorf("panic: %v", fault)))
			err = fmt.Errorf("%s failed inside the daemon; its log has the details", opening.Operation)
		}
	}()
	operation, known := s.operations[opening.Operation]
	switch {
	case c.stopOnly && opening.Operation != api.StopAll.Name():
		return nil, api.ErrUnknownCall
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
		s.parts.Troubles.Record(core.Say("trouble.call_refused").With("Operation", opening.Operation).Because(err))
		return nil, err
	}
	caller.Deliver = c.deliver
	return operation.CallJSON(c.ctx, s.parts.API, caller, opening.Input)
}
