package sdk

import (
	"cmp"
	"context"
	"errors"

	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

type notifierServer struct {
	protocol.UnimplementedNotifierServer
	notifier Notifier
}

func (s notifierServer) Check(_ context.Context, settings *protocol.Settings) (*protocol.CheckReply, error) {
	return checkReply(s.notifier.Check(settings.GetJson())), nil
}

func (s notifierServer) Notify(ctx context.Context, request *protocol.NotifyRequest) (*protocol.NotifyReply, error) {
	err := s.notifier.Notify(ctx, request.GetSettings().GetJson(), decodeBulletin(request.GetBulletin()))
	if err == nil {
		return &protocol.NotifyReply{}, nil
	}
	// An empty problem would read as success.
	reply := &protocol.NotifyReply{Problem: cmp.Or(clip(err.Error()), "the notifier gave no reason")}
	if failure, found := errors.AsType[*SendError](err); found {
		reply.Rejected, reply.Misconfigured = failure.Rejected, failure.Misconfigured
		reply.RetryAfterMs = failure.RetryAfter.Milliseconds()
	}
	return reply, nil
}
