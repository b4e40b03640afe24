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
	// failures counts the times in a row that the plugin crashed, hung or did not start. After lastFailure it
	// is not started again until restartAt.
	lastFailure core.Phrase
	failures    int
	restartAt   time.Time
}

func (n *notifier) Notify(ctx context.Context, notification core.Notification) error {
	request := &protocol.NotifyRequest{
		Settings: &protocol.Settings{Json: n.entry.Settings}, Bulletin: encodeBulletin(notification),
	}
	if proto.Size(request) > protocol.MaxToPlugin {
		return &core.SendError{Err: pluginError(n.entry, core.Say("plugin.too_large")), Rejected: true}
	}

	n.mutex.Lock()
	defer n.mutex.Unlock()
	if wait := time.Until(n.restartAt); wait > 0 {
		return &core.SendError{Err: n.lastFailure, RetryAfter: wait}
	}
	if err := n.ensureRunning(ctx); err != nil {
		return n.handleFailure(err, true)
	}
	reply, err := call(ctx, n.running, n.host.limits.notify, func(ctx context.Context) (*protocol.NotifyReply, error) {
		return protocol.NewNotifierClient(n.running.connection).Notify(ctx, request)
	})
	if err != nil {
		return n.handleFailure(err, n.failures > 0)
	}
	n.failures = 0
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

// handleFailure ends a plugin that failed, and delays its next start. A persistent failure, which is a failed
// start or a repeat, marks the notifier as unreachable so that the owner is told.
func (n *notifier) handleFailure(err error, persistent bool) error {
	n.stop()
	if !errors.As(err, &n.lastFailure) {
		// Only a cancelled context gives an error that is not a phrase, and that is not the plugin's fault.
		return err
	}
	n.failures++
	wait := n.host.limits.restart.After(n.failures)
	n.restartAt = time.Now().Add(wait)
	if persistent {
		return &core.SendError{Err: err, Unreachable: n.lastFailure}
	}
	return &core.SendError{Err: err, RetryAfter: wait}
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
	problem := pluginError(n.entry, core.Say("plugin.not_sent").With("Detail", n.running.sanitize(reply.GetProblem())))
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
