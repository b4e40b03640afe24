package nats

import (
	"context"
	"log/slog"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change"
)

// handleHeartbeat renews a worker's lease, settles its claim, and tells it which of its runs and actions to stop.
func (s *session) handleHeartbeat(ctx context.Context, host string, b heartbeat) (answer heartbeatAnswer, err error) {
	offers, err := core.Read(s.store, func(tx *core.Tx) []runOffer { return liveOffers(tx, host) })
	if err != nil {
		return answer, err
	}
	if err := s.checkWorker(host, b, offers); err != nil {
		s.troubles.Record(core.Say("nats.worker_refused").With("Host", host).Because(err))
		return answer, err
	}
	s.noteTroubles(host, b)
	if err := s.listenTo(ctx, host); err != nil {
		return answer, err
	}
	if s.presence.recordHeartbeat(host, b) {
		slog.Info("a worker has joined", "host", host)
		s.engine.Wake()
	}
	answer = heartbeatAnswer{Daemon: s.id, Lease: s.server.Lease}
	if b.Claim != nil {
		if answer.Confirmed, err = s.confirm(host, b.Origin, *b.Claim); err != nil {
			return answer, err
		}
	}
	if err := s.abandonForgotten(ctx, host, b, offers); err != nil {
		return answer, err
	}
	if err := s.resendActions(host, b); err != nil {
		return answer, err
	}
	answer.Stops, err = core.Read(s.store, func(tx *core.Tx) []core.Order {
		return append(s.stopsFor(tx, host, b.Runs), s.actionStops(tx, host, b.Actions)...)
	})
	return answer, err
}

// checkWorker refuses a worker of another protocol version, and one whose name is in use. A name stays with one
// machine for as long as that is present or has claimed a run that is still live.
func (s *session) checkWorker(host string, b heartbeat, offers []runOffer) error {
	current := s.presence.statusOf(host)
	isClaimedByAnother := func(offer runOffer) bool { return offer.Claimant != "" && offer.Claimant != b.Origin }
	switch {
	case b.Protocol != protocol:
		return core.Say("nats.other_version")
	case host == s.live.Current().Host,
		current.present && current.origin != b.Origin,
		slices.ContainsFunc(offers, isClaimedByAnother):
		return core.Say("nats.name_taken").With("Name", host)
	}
	return nil
}

// confirm decides whether a worker may start a run. It stores the claim first, so that a run is never both
// started and withdrawn.
func (s *session) confirm(host, origin string, c claim) (bool, error) {
	valid := false
	err := s.store.Update(func(tx *core.Tx) error {
		offer, _ := offerTable(tx).Get(c.Run)
		valid = offer.Host == host && offer.Order == c.Order
		if valid {
			offer.Claimant, offer.Lease = origin, s.server.Lease
			offerTable(tx).Put(offer)
		}
		return nil
	})
	if err != nil || !valid {
		return false, err
	}
	return s.engine.ConfirmStart(host, c.Run)
}

// abandonForgotten gives up the runs that a worker claimed and no longer lists. It waits until the worker's
// outbox and the stream are both empty, since until then their endings may still be on the way.
func (s *session) abandonForgotten(ctx context.Context, host string, b heartbeat, offers []runOffer) error {
	var forgotten []core.RunID
	for _, offer := range offers {
		if offer.Claimant != "" && !slices.Contains(b.Runs, offer.Run) {
			forgotten = append(forgotten, offer.Run)
		}
	}
	if len(forgotten) == 0 || !b.Flushed {
		return nil
	}
	if waiting, err := s.hostsWithUpdates(ctx); err != nil || slices.Contains(waiting, host) {
		return err
	}
	return s.abandon(host, forgotten...)
}

// abandon gives up the runs that a worker has lost. One that it has ended, and that is live only until its change has
// been verified or landed, is not lost.
func (f *Fleet) abandon(host string, runs ...core.RunID) error {
	runs, err := core.Read(f.store, func(tx *core.Tx) []core.RunID {
		return slices.DeleteFunc(runs, func(id core.RunID) bool {
			run, _ := tx.Runs().Get(id)
			return change.IsLanding(tx, run)
		})
	})
	if err != nil || len(runs) == 0 {
		return err
	}
	reason := core.Say("nats.run_lost").With("Host", host)
	return f.engine.Abandon(host, reason, func(run core.RunID) bool { return slices.Contains(runs, run) })
}

func liveOffers(tx *core.Tx, host string) (offers []runOffer) {
	for run := range tx.Runs().In(core.LiveRuns) {
		if offer, found := offerTable(tx).Get(run.ID); found && offer.Host == host {
			offers = append(offers, offer)
		}
	}
	return offers
}

func (f *Fleet) stopsFor(tx *core.Tx, host string, active []core.RunID) (stops []core.Order) {
	for _, id := range active {
		run, _ := tx.Runs().Get(id)
		switch {
		case run.Host != host || !run.Status.IsLive():
			stops = append(stops, core.Order{Run: id, Stop: new(core.Say("nats.given_up"))})
		case !run.Stopping.IsZero():
			stops = append(stops, core.Order{Run: id, Stop: &run.Stopping})
		case f.engine.IsHalted():
			stops = append(stops, core.Order{Run: id, Stop: new(core.Say("stop.all"))})
		}
	}
	return stops
}
