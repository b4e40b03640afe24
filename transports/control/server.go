package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"os/user"
	"runtime/debug"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// openingTime is how long a caller may take to say what it wants.
	openingTime = 30 * time.Second
	// partingTime is how long a call that is being ended may still write, and wait for a receipt.
	partingTime = 2 * time.Second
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
	// StepOf names the job of a live run that only plays the commands that the owner wrote.
	// Daemon.StepOf is one.
	StepOf func(core.RunID) (job string, isStep bool)
	Tools  Tools
	Mail   Mail
	// Daemon is nil on a worker, which serves only mail and tools.
	Daemon *Daemon
}

// Server answers calls on the socket.
type Server struct {
	parts    Parts
	listener net.Listener
	handlers map[string]handler
	userName func() string
}

// NewServer listens at once, so calls wait until Serve.
func NewServer(parts Parts) (*Server, error) {
	listener, err := listen(parts.Socket)
	if err != nil {
		return nil, err
	}
	s := &Server{parts: parts, listener: listener, handlers: map[string]handler{}, userName: sync.OnceValue(userName)}
	s.handleTools()
	s.handleMail(parts.Mail)
	if d := parts.Daemon; d != nil {
		s.handleStatus(d)
		s.handleRuns(d)
		s.handleStops(d)
		s.handleRequests(d)
		s.handleReports(d)
		s.handleTasks(d)
		s.handleOwners(d)
		s.handleBackup(d)
	}
	return s, nil
}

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
			// Such as too many open files, which passes.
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
	actor    core.Actor
	// stepOf is the job whose run step is calling, if one is.
	stepOf string
}

func (s *Server) answer(serving context.Context, connection net.Conn) {
	ctx, hangUp := context.WithCancel(serving)
	c := &call{link: newLink(connection, maxRequestBytes), ctx: ctx, receipts: make(chan receipt, 1)}
	var listening sync.WaitGroup
	defer listening.Wait()
	defer connection.Close()
	defer hangUp()

	_ = connection.SetReadDeadline(time.Now().Add(openingTime))
	defer context.AfterFunc(serving, func() { time.AfterFunc(partingTime, func() { connection.Close() }) })()
	var opening request
	if c.link.receive(&opening) != nil {
		return
	}
	_ = connection.SetReadDeadline(time.Time{})
	listening.Go(func() {
		defer hangUp()
		c.readReceipts()
	})

	var last reply
	output, err := s.dispatch(c, opening)
	if err == nil {
		last.Output, err = json.Marshal(output)
	}
	if errors.Is(err, context.Canceled) && ctx.Err() != nil {
		err = ErrLost
	}
	if err != nil {
		last.setError(err)
	}
	if s.parts.Daemon != nil {
		last.Language = s.parts.Daemon.preferences().Language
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

func (s *Server) dispatch(c *call, opening request) (output any, err error) {
	handler, known := s.handlers[opening.Operation]
	switch {
	case !known && s.parts.Daemon == nil:
		return nil, core.Say("control.on_worker")
	case !known:
		return nil, core.Say("control.unknown_call")
	}
	if err := s.admit(c, handler.audience, opening.Assistant); err != nil {
		slog.Warn("refused a call on the control socket", "operation", opening.Operation, "why", err)
		return nil, err
	}
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("answering a call on the control socket", "operation", opening.Operation, "panic", fault, "stack", string(debug.Stack()))
			err = fmt.Errorf("%s failed inside the daemon; its log has the details", opening.Operation)
		}
	}()
	return handler.answer(c, opening.Input)
}

// admit decides by the calling process, never by what it says of itself. A caller may only ask for
// less, as an assistant does.
func (s *Server) admit(c *call, allowed audience, assistant bool) error {
	if allowed == anyCaller {
		return nil
	}
	pid := peerOf(c.link.Conn)
	if pid <= 0 || s.parts.RunOf == nil {
		return core.Say("control.unknown_caller")
	}
	if run, inRun := s.parts.RunOf(pid); inRun {
		if allowed == ownerAndSteps && s.parts.StepOf != nil {
			if job, isStep := s.parts.StepOf(run); isStep {
				c.stepOf = job
				return nil
			}
		}
		return core.Say("control.owner_only")
	}
	if c.actor = (core.Actor{Name: s.userName(), Via: core.ViaCommandLine}); assistant {
		if c.actor.Via = core.ViaMCP; allowed != ownerAndAssistant {
			return core.Say("control.not_for_assistant")
		}
	}
	return nil
}

// userName is the caller's too, since nobody else can open the socket.
func userName() string {
	if account, err := user.Current(); err == nil {
		return account.Username
	}
	return os.Getenv("USER")
}
