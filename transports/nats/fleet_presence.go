package nats

import (
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// missedHeartbeats is how many heartbeats may fail to come before a worker is taken for away.
const missedHeartbeats = 3

// presence knows when each worker was last heard. It measures in awake time, and blames no worker for
// the time in which the daemon was not there to hear it.
type presence struct {
	interval time.Duration
	// changed delivers when a worker or the server has come or gone.
	changed core.Waker

	mu      sync.Mutex
	workers map[string]lastHeartbeat
	// awake is when the daemon started, or its machine last woke.
	awake time.Time
	// linked says whether the server is in use, since when that is so, and else failure why not.
	linked  bool
	since   time.Time
	failure error
}

type lastHeartbeat struct {
	at      time.Time
	origin  string
	leaving bool
}

// workerStatus is how a worker, or the server, is doing.
type workerStatus struct {
	present bool
	// gone says that it has left or missed its heartbeats, and is not just yet to be heard from.
	gone   bool
	origin string
	// silent is the least time for which it has had no answer from the daemon, and unheard the
	// part of that in which the daemon was listening.
	silent, silentWhileLinked time.Duration
}

func newPresence(lease time.Duration) *presence {
	now := time.Now()
	return &presence{interval: heartbeatInterval(lease), changed: core.NewWaker(), workers: map[string]lastHeartbeat{}, awake: now, since: now}
}

// recordHeartbeat notes a heartbeat, and reports whether the worker has just arrived.
func (r *presence) recordHeartbeat(host string, b heartbeat) (arrived bool) {
	wasPresent := r.statusOf(host).present
	r.mu.Lock()
	defer r.mu.Unlock()
	r.workers[host] = lastHeartbeat{at: time.Now(), origin: b.Origin, leaving: b.Leaving}
	if wasPresent == b.Leaving {
		r.changed.Wake()
	}
	return !wasPresent && !b.Leaving
}

func (r *presence) statusOf(host string) workerStatus {
	r.mu.Lock()
	defer r.mu.Unlock()
	last, timeout := r.workers[host], missedHeartbeats*r.interval
	now := workerStatus{origin: last.origin, silent: min(time.Since(last.at), time.Since(r.awake))}
	if r.linked {
		now.silentWhileLinked = min(now.silent, time.Since(r.since))
		now.present = !last.leaving && last.at.After(r.since) && time.Since(last.at.Round(0)) < timeout
	}
	now.gone = last.leaving || now.silent >= timeout
	return now
}

// server says for how long the server has been out of reach, and why. It is zero while in use.
func (r *presence) server() (linked bool, down time.Duration, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.linked {
		return true, 0, nil
	}
	return false, min(time.Since(r.since), time.Since(r.awake)), r.failure
}

func (r *presence) connected() { r.setLinked(true, nil) }

func (r *presence) disconnected(failure error) { r.setLinked(false, failure) }

func (r *presence) setLinked(linked bool, failure error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.linked != linked {
		r.linked, r.since = linked, time.Now()
	}
	r.failure = failure
	r.changed.Wake()
}

func (r *presence) recordWakeUp() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.awake = time.Now()
}
