package nats

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// endingTime is more than a worker takes to see that its lease is over and to end a run's processes.
const endingTime = 10 * time.Second

// serverCondition names the NATS server in the daemon's status.
const serverCondition = "nats"

func hostCondition(host string) string { return "worker " + host }

// watch deals with what the workers fail to say.
func (f *Fleet) watch(ctx context.Context) {
	var watched []string
	for last := time.Now().Round(0); rest(ctx, f.roster.pace, f.roster.changed); last = time.Now().Round(0) {
		if time.Since(last) > missedBeats*f.roster.pace {
			f.roster.woke()
		}
		offers, err := core.Read(f.store, func(tx *core.Tx) []core.Offer { return slices.Collect(tx.Offers().All()) })
		for _, offer := range offers {
			err = errors.Join(err, f.review(offer))
		}
		hosts := f.expected(offers)
		for _, host := range watched {
			if !slices.Contains(hosts, host) {
				f.engine.ClearCondition(hostCondition(host))
			}
		}
		watched = hosts
		if err = errors.Join(err, f.reportSilences(hosts)); err != nil {
			slog.Error("watching over the workers", "error", err)
		}
	}
}

// review forgets an offer that is settled, takes back one that is not being claimed, and gives up a
// run that its worker must have ended by now.
func (f *Fleet) review(offer core.Offer) error {
	run, err := core.Read(f.store, func(tx *core.Tx) core.Run {
		run, _ := tx.Runs().Get(offer.Run)
		return run
	})
	if err != nil {
		return err
	}
	worker := f.roster.standing(offer.Host)
	switch isOpen := offer.Claimant == ""; {
	case !run.Status.IsLive(), isOpen && (worker.gone || time.Since(offer.Made) > f.server.Lease):
		return f.engine.Transact(func(tx *txn.Tx) error {
			withdraw(tx, offer)
			return nil
		})
	case !isOpen && worker.silent > max(offer.Lease, f.server.Lease)+endingTime:
		return f.engine.Abandon(offer.Host, core.Say("nats.run_silent").With("Host", offer.Host), func(id core.RunID) bool { return id == run.ID })
	}
	return nil
}

// withdraw voids an offer that has not changed meanwhile. Its run, which never started, goes back
// to the gate: to another machine, to wait for this one, or to be missed.
func withdraw(tx *txn.Tx, offer core.Offer) {
	if current, _ := tx.Offers().Get(offer.Run); current.Order != offer.Order || current.Claimant != offer.Claimant {
		return
	}
	tx.Offers().Delete(offer.Run)
	switch run, _ := tx.Runs().Get(offer.Run); {
	case !run.Status.IsLive():
	case run.Parent != 0 || !run.Stopping.IsZero():
		squad.End(tx, run, core.Ending{Status: core.RunMissed, Reason: core.Say("missed.host").With("Host", offer.Host)})
	default:
		run.Status, run.Started, run.Allowance = core.RunQueued, time.Time{}, 0
		tx.SaveRun(run)
	}
}

// expected lists the workers that a job names or that have a run.
func (f *Fleet) expected(offers []core.Offer) []string {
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

// reportSilences keeps the status true, and tells the owner of a silence that outlasts a lease.
func (f *Fleet) reportSilences(hosts []string) error {
	linked, down, failure := f.roster.server()
	server := engine.Condition{Name: serverCondition}
	if failure != nil {
		server.Trouble = core.Say("nats.server_away").With("Error", f.live.Current().Mask(failure.Error()))
	}
	f.engine.SetCondition(server)
	err := f.noteSilence("", linked, down, server.Trouble, core.Say("nats.server_back"))

	for _, host := range hosts {
		worker, condition := f.roster.standing(host), engine.Condition{Name: hostCondition(host)}
		if worker.gone {
			condition.Trouble = core.Say("nats.host_away").With("Host", host)
		}
		f.engine.SetCondition(condition)
		silent := core.Say("nats.host_silent").With("Host", host).WithDuration("Span", f.server.Lease)
		err = errors.Join(err, f.noteSilence(host, worker.present, worker.unheard, silent, core.Say("nats.host_back").With("Host", host)))
	}
	return err
}

// noteSilence tells of a silence once, whatever restarts there are, and then of its end.
func (f *Fleet) noteSilence(host string, heard bool, length time.Duration, began, ended core.Phrase) error {
	told, err := core.Read(f.store, func(tx *core.Tx) bool {
		_, found := tx.Silences().Get(host)
		return found
	})
	begins, ends := !told && length > f.server.Lease && !began.IsZero(), told && heard
	if err != nil || !begins && !ends {
		return err
	}
	return f.engine.Transact(func(tx *txn.Tx) error {
		if begins {
			tx.Silences().Put(core.Silence{Host: host, Since: tx.Now.Add(-length)})
			tx.Trouble(began)
		} else {
			tx.Silences().Delete(host)
			tx.Alert(ended)
		}
		return nil
	})
}
