package nats

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
)

// stopMargin is more than a worker takes to see that its lease is over and to end a run's processes.
const stopMargin = 10 * time.Second

// serverCondition names the NATS server in the daemon's status.
const serverCondition = "nats"

func hostCondition(host string) string { return "worker " + host }

// watch notices what the workers fail to do in time: claim an offer, or send heartbeats.
func (f *Fleet) watch(ctx context.Context) {
	var watched []string
	for {
		// Round drops the monotonic reading, so that time in which the machine slept shows.
		asleep := time.Now().Round(0)
		if !sleep(ctx, f.presence.interval, f.presence.changed) {
			return
		}
		if time.Since(asleep) > missedHeartbeats*f.presence.interval {
			f.presence.recordWakeUp()
		}
		offers, err := core.Read(f.store, func(tx *core.Tx) []runOffer {
			return slices.Collect(offerTable(tx).All())
		})
		for _, offer := range offers {
			err = errors.Join(err, f.checkOffer(offer))
		}
		hosts := f.expectedHosts(offers)
		for _, host := range watched {
			if !slices.Contains(hosts, host) {
				f.troubles.Clear(hostCondition(host))
			}
		}
		watched = hosts
		err = errors.Join(err, f.updateConditions(hosts))
		f.troubles.Check(trouble.Condition{Name: "fleet", Trouble: core.Say("nats.cannot_watch")}, err)
	}
}

// checkOffer deletes the offer of a run that has ended, withdraws one that is not being claimed, and gives up a
// claimed run whose lease ran out so long ago that its worker must have stopped it.
func (f *Fleet) checkOffer(offer runOffer) error {
	run, err := core.Read(f.store, func(tx *core.Tx) core.Run {
		run, _ := tx.Runs().Get(offer.Run)
		return run
	})
	if err != nil {
		return err
	}
	worker := f.presence.statusOf(offer.Host)
	isOpen := offer.Claimant == ""
	switch {
	case !run.Status.IsLive(), isOpen && (worker.gone || time.Since(offer.Made) > f.server.Lease):
		return f.engine.Transact(func(tx *txn.Tx) error {
			withdraw(tx, offer)
			return nil
		})
	case !isOpen && worker.silent > max(offer.Lease, f.server.Lease)+stopMargin:
		reason := core.Say("nats.run_silent").With("Host", offer.Host)
		return f.engine.Abandon(offer.Host, reason, func(id core.RunID) bool { return id == run.ID })
	}
	return nil
}

// withdraw deletes an offer and hands its run back to the engine, unless the offer has been claimed or replaced
// since it was read.
func withdraw(tx *txn.Tx, offer runOffer) {
	current, _ := offerTable(tx.Tx).Get(offer.Run)
	if current.Order == offer.Order && current.Claimant == offer.Claimant {
		offerTable(tx.Tx).Delete(offer.Run)
		squad.Requeue(tx, offer.Run)
	}
}

// expectedHosts lists the workers that a job names or that have a run.
func (f *Fleet) expectedHosts(offers []runOffer) []string {
	cfg, hosts := f.live.Current(), map[string]bool{}
	for _, job := range cfg.Jobs {
		for _, host := range job.Hosts {
			hosts[host] = true
		}
	}
	for _, offer := range offers {
		hosts[offer.Host] = true
	}
	delete(hosts, cfg.Host)
	return slices.Sorted(maps.Keys(hosts))
}

// updateConditions shows in the daemon's status whether the server and each worker can be reached, and tells the
// owner of an outage that outlasts a lease.
func (f *Fleet) updateConditions(hosts []string) error {
	linked, down, failure := f.presence.server()
	server := trouble.Condition{Name: serverCondition, Grace: trouble.HitchGrace}
	if failure != nil {
		server.Trouble = core.Say("nats.server_away").Because(failure).MapText(f.live.Current().Mask)
	}
	f.troubles.Set(server)
	err := f.trackOutage("", linked, down, server.Trouble, core.Say("nats.server_back"))

	for _, host := range hosts {
		worker := f.presence.statusOf(host)
		condition := trouble.Condition{Name: hostCondition(host), Grace: trouble.HitchGrace}
		if worker.gone {
			condition.Trouble = core.Say("nats.host_away").With("Host", host)
		}
		f.troubles.Set(condition)
		silent := core.Say("nats.host_silent").With("Host", host).WithDuration("Span", f.server.Lease)
		back := core.Say("nats.host_back").With("Host", host)
		err = errors.Join(err, f.trackOutage(host, worker.present, worker.silentWhileLinked, silent, back))
	}
	return err
}

// trackOutage tells the owner once that an outage began, even across restarts, and then that it ended.
func (f *Fleet) trackOutage(host string, reachable bool, length time.Duration, began, ended core.Phrase) error {
	told, err := core.Read(f.store, func(tx *core.Tx) bool {
		_, found := outageTable(tx).Get(host)
		return found
	})
	begins, ends := !told && length > f.server.Lease && !began.IsZero(), told && reachable
	if err != nil || !begins && !ends {
		return err
	}
	condition := serverCondition
	if host != "" {
		condition = hostCondition(host)
	}
	return f.engine.Transact(func(tx *txn.Tx) error {
		if begins {
			outageTable(tx.Tx).Put(outage{Host: host, Since: tx.Now.Add(-length)})
			tx.Log(core.Event{Kind: core.Trouble, Text: began, Condition: condition})
			tx.Alert(began)
		} else {
			outageTable(tx.Tx).Delete(host)
			tx.Alert(ended)
		}
		return nil
	})
}
