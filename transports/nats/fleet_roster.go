package nats

import (
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// missedBeats is how many heartbeats may fail to come before a worker is taken for away.
const missedBeats = 3

// roster knows when each worker was last heard. It measures in awake time, and blames no worker for
// the time in which the daemon was not there to hear it.
type roster struct {
	pace time.Duration
	// changed delivers when a worker or the server has come or gone.
	changed core.Waker

	mu      sync.Mutex
	workers map[string]lastBeat
	// awake is when the daemon started, or its machine last woke.
	awake time.Time
	// linked says whether the server is in use, since when that is so, and else failure why not.
	linked  bool
	since   time.Time
	failure error
}

type lastBeat struct {
	at      time.Time
	origin  string
	leaving bool
}

// standing is how a worker, or the server, is doing.
type standing struct {
	present bool
	// gone says that it has left or missed its heartbeats, and is not just yet to be heard from.
	gone   bool
	origin string
	// silent is the least time for which it has had no answer from the daemon, and unheard the
	// part of that in which the daemon was listening.
	silent, unheard time.Duration
}

func newRoster(lease time.Duration) *roster {
	now := time.Now()
	return &roster{pace: beatPace(lease), changed: core.NewWaker(), workers: map[string]lastBeat{}, awake: now, since: now}
}

// heard notes a heartbeat, and reports whether the worker has just arrived.
func (r *roster) heard(host string, b beat) (arrived bool) {
	wasPresent := r.standing(host).present
	r.mu.Lock()
	defer r.mu.Unlock()
	r.workers[host] = lastBeat{at: time.Now(), origin: b.Origin, leaving: b.Leaving}
	if wasPresent == b.Leaving {
		r.changed.Wake()
	}
	return !wasPresent && !b.Leaving
}

func (r *roster) standing(host string) standing {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, patience := r.workers[host], missedBeats*r.pace
	now := standing{origin: last.origin, silent: min(time.Since(last.at), time.Since(r.awake))}
	if r.linked {
		now.unheard = min(now.silent, time.Since(r.since))
		now.present = !last.leaving && last.at.After(r.since) && time.Since(last.at.Round(0)) < patience
	}
	now.gone = last.leaving || now.silent >= patience
	return now
}

// server says for how long the server has been out of reach, and why. It is zero while in use.
func (r *roster) server() (linked bool, down time.Duration, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.linked {
		return true, 0, nil
	}
	return false, min(time.Since(r.since), time.Since(r.awake)), r.failure
}

func (r *roster) connected() { r.setLinked(true, nil) }

func (r *roster) disconnected(failure error) { r.setLinked(false, failure) }

func (r *roster) setLinked(linked bool, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.linked != linked {
		r.linked, r.since = linked, time.Now()
	}
	r.failure = failure
	r.changed.Wake()
}

func (r *roster) woke() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.awake = time.Now()
}
