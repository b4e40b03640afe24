package host

import (
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

// Notifier gives a notifier whose plugin runs only while there is something to send.
func (h *Host) Notifier(entry config.Notifier) core.Notifier {
	return &notifier{host: h, entry: entry.Plugin}
}

type notifier struct {
	host  *Host
	entry core.Plugin

	// mutex is held for the whole of a Notify.
	mutex   sync.Mutex
	running *instance
	idle    *time.Timer
	// After it broke, the plugin is not started again until restsUntil.
	broke      core.Phrase
	rest       time.Duration
	restsUntil time.Time
}

func (n *notifier) Notify(ctx context.Context, notification core.Notification) error {
	request := &protocol.NotifyRequest{Settings: &protocol.Settings{Json: n.entry.Settings}, Bulletin: encodeBulletin(notification)}
	if proto.Size(request) > protocol.MaxToPlugin {
		return &core.SendError{Err: about(n.entry, core.Say("plugin.too_large")), Rejected: true}
	}

	n.mutex.Lock()
	defer n.mutex.Unlock()
	if wait := time.Until(n.restsUntil); wait > 0 {
		return &core.SendError{Err: n.broke, RetryAfter: wait}
	}
	if err := n.ensureRunning(ctx); err != nil {
		return n.brokeDown(err, true)
	}
	reply, err := call(ctx, n.running, n.host.limits.notify, func(ctx context.Context) (*protocol.NotifyReply, error) {
		return protocol.NewNotifierClient(n.running.connection).Notify(ctx, request)
	})
	if err != nil {
		return n.brokeDown(err, n.rest > 0)
	}
	n.rest = 0
	n.stopWhenIdle()
	return n.decodeReply(reply)
}

func (n *notifier) ensureRunning(ctx context.Context) (err error) {
	if n.running != nil && n.running.hasEnded() {
		n.stop()
	}
	if n.running == nil {
		n.running, err = n.host.startNotifier(ctx, n.entry)
	}
	return err
}

// brokeDown ends a plugin that failed, and gives it a rest. A lasting fault is put to the owner.
func (n *notifier) brokeDown(err error, lasting bool) error {
	n.stop()
	if !errors.As(err, &n.broke) {
		// The caller gave up.
		return err
	}
	n.rest = min(max(2*n.rest, n.host.limits.firstRest), n.host.limits.longestRest)
	n.restsUntil = time.Now().Add(n.rest)
	if lasting {
		return &core.SendError{Err: err, Unreachable: n.broke}
	}
	return &core.SendError{Err: err, RetryAfter: n.rest}
}

func (n *notifier) stopWhenIdle() {
	if n.idle != nil {
		n.idle.Stop()
	}
	var idle *time.Timer
	idle = time.AfterFunc(n.host.limits.idle, func() {
		n.mutex.Lock()
		defer n.mutex.Unlock()
		if n.idle == idle {
			n.stop()
		}
	})
	n.idle = idle
}

func (n *notifier) stop() {
	if n.running != nil {
		_ = n.running.stop()
		n.running = nil
	}
}

func (n *notifier) decodeReply(reply *protocol.NotifyReply) error {
	if proto.Equal(reply, &protocol.NotifyReply{}) {
		return nil
	}
	problem := about(n.entry, core.Say("plugin.not_sent").With("Detail", n.running.safe(reply.GetProblem())))
	switch {
	case reply.GetMisconfigured():
		return &core.SendError{Err: problem, Unreachable: problem}
	case reply.GetRejected():
		return &core.SendError{Err: problem, Rejected: true}
	case reply.GetRetryAfterMs() > 0:
		const longest = 24 * time.Hour
		wait := time.Duration(min(reply.GetRetryAfterMs(), longest.Milliseconds())) * time.Millisecond
		return &core.SendError{Err: problem, RetryAfter: wait}
	}
	return problem
}
