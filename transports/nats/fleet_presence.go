package nats

import (
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// missedHeartbeats is how many heartbeats may fail to come before a worker is taken for away.
const missedHeartbeats = 3

// presence knows when each worker's last heartbeat came. It does not count against a worker the time in which
// the daemon was not running or its machine slept.
type presence struct {
	interval time.Duration
	// changed delivers when a worker or the server has come or gone.
	changed core.Waker

	mu      sync.Mutex
	workers map[string]lastHeartbeat
	// awake is when the daemon started, or its machine last woke.
	awake time.Time
	// linked says whether the daemon is connected to the server, and since when that last changed. failure is
	// why it is not.
	linked  bool
	since   time.Time
	failure error
}

type lastHeartbeat struct {
	at      time.Time
	origin  string
	leaving bool
}

// workerStatus is what the heartbeats show about one worker.
type workerStatus struct {
	// present says that it can take a run now.
	present bool
	// gone says that it has left or missed its heartbeats. A worker is neither present nor gone while the daemon
	// is still waiting for its first heartbeat.
	gone   bool
	origin string
	// silent is how long, at least, the daemon has had no heartbeat from it and so has not renewed its lease.
	// silentWhileLinked is the part of that in which the daemon was connected to the server.
	silent, silentWhileLinked time.Duration
}

func newPresence(lease time.Duration) *presence {
	now := time.Now()
	return &presence{
		interval: heartbeatInterval(lease), changed: core.NewWaker(), workers: map[string]lastHeartbeat{},
		awake: now, since: now,
	}
}

// recordHeartbeat notes a heartbeat, and reports whether the worker has just arrived.
func (p *presence) recordHeartbeat(host string, b heartbeat) (arrived bool) {
	wasPresent := p.statusOf(host).present
	p.mu.Lock()
	defer p.mu.Unlock()
	p.workers[host] = lastHeartbeat{at: time.Now(), origin: b.Origin, leaving: b.Leaving}
	if wasPresent == b.Leaving {
		p.changed.Wake()
	}
	return !wasPresent && !b.Leaving
}

func (p *presence) statusOf(host string) workerStatus {
	p.mu.Lock()
	defer p.mu.Unlock()
	last, timeout := p.workers[host], missedHeartbeats*p.interval
	now := workerStatus{origin: last.origin, silent: min(time.Since(last.at), time.Since(p.awake))}
	if p.linked {
		now.silentWhileLinked = min(now.silent, time.Since(p.since))
		now.present = !last.leaving && last.at.After(p.since) && time.Since(last.at.Round(0)) < timeout
	}
	now.gone = last.leaving || now.silent >= timeout
	return now
}

// server says whether the daemon is connected to the server, and if not, for how long and why.
func (p *presence) server() (linked bool, down time.Duration, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.linked {
		return true, 0, nil
	}
	return false, min(time.Since(p.since), time.Since(p.awake)), p.failure
}

func (p *presence) connected() { p.setLinked(true, nil) }

func (p *presence) disconnected(failure error) { p.setLinked(false, failure) }

func (p *presence) setLinked(linked bool, failure error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.linked != linked {
		p.linked, p.since = linked, time.Now()
	}
	p.failure = failure
	p.changed.Wake()
}

func (p *presence) recordWakeUp() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.awake = time.Now()
}
