package admission

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// entry is what a Queue knows of a run that is queued or live.
type entry struct {
	id, squad core.RunID
	job       string
	// own is the place of its job.
	own    place
	isLive bool
	// places are those that the run holds, or holds once it is live. They are looked up when first needed.
	places []place
	// byOwner and isPausable decide whether a queued run keeps its lock.
	byOwner, isPausable bool

	hasReason bool
	// line, watches and until say when a queued run is to be decided again.
	line    *line
	watches []place
	until   time.Time
}

func (e *entry) beginsSquad() bool { return e.id == e.squad }

// follow brings the entries up to date with the store.
func (q *Queue) follow(tx *txn.Tx) {
	if q.config != tx.Config || tx.Now.Before(q.reviewed) {
		q.load(tx)
	}
	q.config, q.reviewed = nil, tx.Now
	tx.OnCommit(func() { q.config = tx.Config })

	for run := range tx.Runs().After(q.lastRun) {
		q.lastRun = run.ID
		q.add(tx, run)
	}
	for event := range tx.Journal().After(q.lastEvent) {
		q.lastEvent = event.ID
		if event.Kind == core.RunEnded {
			q.remove(event.Run)
			for _, id := range slices.Clone(q.watchers[jobPlace(event.Job)]) {
				q.makeDue(q.entries[id])
			}
		}
	}
}

func (q *Queue) load(tx *txn.Tx) {
	newestRun, _ := core.First(tx.Runs().Newest())
	newestEvent, _ := core.First(tx.Journal().Newest())
	*q = Queue{
		lastRun: newestRun.ID, lastEvent: newestEvent.ID,
		entries: map[core.RunID]*entry{}, live: map[core.RunID]*entry{}, holders: map[place]runSet{},
		lines: map[lineKey]*line{}, watchers: map[place]runSet{}, wakes: map[core.RunID]time.Time{},
	}
	for _, index := range []core.Index[core.Run]{core.LiveRuns, core.QueuedRuns} {
		for run := range tx.Runs().In(index) {
			q.add(tx, run)
		}
	}
}

// add enters a run, unless it has ended.
func (q *Queue) add(tx *txn.Tx, run core.Run) {
	if run.ID == 0 || run.Status.HasEnded() {
		return
	}
	added := &entry{
		id: run.ID, squad: run.Squad, job: run.Job, own: jobPlace(run.Job), hasReason: !run.Reason.IsZero(),
		byOwner: run.Cause.IsOwnersContinuation(), isPausable: isPausable(run),
	}
	q.entries[run.ID] = added
	if run.Status.IsLive() || !run.BeginsSquad() {
		added.places = placesOf(tx, run)
		q.hold(added)
	}
	if run.Status.IsLive() {
		q.setLive(added)
	} else {
		q.due = q.due.with(run.ID)
	}
}

func (q *Queue) setLive(started *entry) {
	started.isLive, q.live[started.id] = true, started
	q.hold(started)
}

func (q *Queue) hold(holder *entry) {
	for _, place := range holder.places {
		q.holders[place] = q.holders[place].with(holder.id)
	}
}

func (q *Queue) remove(id core.RunID) {
	removed, found := q.entries[id]
	if !found {
		return
	}
	q.endWait(removed)
	for _, place := range removed.places {
		removeFrom(q.holders, place, id)
	}
	q.due = q.due.without(id)
	delete(q.live, id)
	delete(q.entries, id)
}

// liveRuns reads the runs that are live. One that a worker never started is back in the queue, and is entered anew.
func (q *Queue) liveRuns(tx *txn.Tx) (live []core.Run) {
	for id := range q.live {
		run, _ := tx.Runs().Get(id)
		if run.Status.IsLive() {
			live = append(live, run)
			continue
		}
		q.remove(id)
		q.add(tx, run)
	}
	return live
}
