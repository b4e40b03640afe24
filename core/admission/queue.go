package admission

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/txn"
)

// Queue remembers what each queued run waits for, so that a run is decided again only when that may have changed.
// It is a cache: it follows the store through the journal, and is made anew after a reload or a transaction that
// failed. The zero value is ready, and one goroutine may use it.
type Queue struct {
	// config is the one that the entries were made with. While it is nil, they are not to be trusted.
	config *config.Config
	// lastRun and lastEvent are the newest that the queue has seen. The rest is as it was at the last review.
	lastRun   core.RunID
	lastEvent core.EventID
	reviewed  time.Time
	pause     core.Pause
	forgotten map[core.RunID]bool

	// entries has every run that is queued or live, and live those that are live.
	entries, live map[core.RunID]*entry
	// holders has, for each place, the runs that are live or in the middle of their squad's work.
	holders map[place]runSet

	// due are the runs to decide. Every other queued run is in a line, among the watchers of a job, or waits for a
	// time or for the end of a pause.
	due      runSet
	lines    map[lineKey]*line
	watchers map[place]runSet
	// firstUntil is no later than the until of any entry.
	firstUntil time.Time
	// wakes has the instants for which the machine should be woken.
	wakes map[core.RunID]time.Time
}

// runSet is a set of runs, oldest first.
type runSet []core.RunID

func (s runSet) with(id core.RunID) runSet {
	if at, found := slices.BinarySearch(s, id); !found {
		return slices.Insert(s, at, id)
	}
	return s
}

func (s runSet) without(id core.RunID) runSet {
	switch at, found := slices.BinarySearch(s, id); {
	case !found:
		return s
	case at == 0:
		return s[1:]
	default:
		return slices.Delete(s, at, at+1)
	}
}

// line is the runs that wait for the same thing. While the first of them is blocked, so are all the others.
type line struct {
	key       lineKey
	runs      runSet
	isBlocked func(*controller) bool
}

// lineKey names a line. It has all that could let one run go while another must wait.
type lineKey struct {
	// What is waited for is a place, or else is named by shared.
	place    place
	shared   string
	attended bool
	// inProgress is for runs that go on with work that has begun, which other conditions hold than new ones.
	inProgress bool
}

// Review decides the queued runs whose wait may be over, oldest first. The caller must carry out each decision in tx.
// It may stop early, and the next review goes on from there.
func (q *Queue) Review(tx *txn.Tx) iter.Seq2[core.Run, Decision] {
	return func(yield func(core.Run, Decision) bool) {
		q.follow(tx)
		c := newController(tx, q)
		q.findDue(c)
		for len(q.due) > 0 {
			id := q.due[0]
			q.due = q.due[1:]
			waiting := q.entries[id]
			left := waiting.line
			if left != nil && left.isBlocked(c) {
				continue
			}
			q.endWait(waiting)
			run, _ := tx.Runs().Get(id)
			if run.Status != core.RunQueued {
				q.remove(id)
				continue
			}
			run, decision := c.decide(run)
			decision = q.note(waiting, decision)
			if left != nil && left != waiting.line {
				q.offerFirst(c, left)
			}
			if !yield(run, decision) {
				return
			}
		}
	}
}

// findDue adds to due every run whose wait may be over.
func (q *Queue) findDue(c *controller) {
	allMayDiffer := c.pause.All != q.pause.All || !maps.Equal(c.forgotten, q.forgotten)
	toggled := inOnlyOne(c.pause.Jobs, q.pause.Jobs)
	q.pause, q.forgotten = c.pause, c.forgotten
	if allMayDiffer || len(toggled) > 0 || !q.firstUntil.IsZero() && !c.Now.Before(q.firstUntil) {
		q.firstUntil = time.Time{}
		for _, waiting := range q.entries {
			isToggled := slices.ContainsFunc(waiting.places, func(p place) bool { return toggled[p] })
			switch {
			case waiting.isLive:
			case allMayDiffer || isToggled || !waiting.until.IsZero() && !c.Now.Before(waiting.until):
				q.makeDue(waiting)
			default:
				q.firstUntil = core.Earliest(q.firstUntil, waiting.until)
			}
		}
	}
	q.firstUntil = core.Earliest(q.firstUntil, c.nextForgotten)
	for _, line := range q.lines {
		q.offerFirst(c, line)
	}
}

// inOnlyOne gives the jobs that are in one list and not in the other.
func inOnlyOne(a, b []string) map[place]bool {
	if slices.Equal(a, b) {
		return nil
	}
	jobs := map[place]bool{}
	for _, name := range a {
		jobs[jobPlace(name)] = true
	}
	for _, name := range b {
		if jobs[jobPlace(name)] {
			delete(jobs, jobPlace(name))
		} else {
			jobs[jobPlace(name)] = true
		}
	}
	return jobs
}

// offerFirst has the first run of a line decided, unless it is still blocked. The run keeps its place until then.
func (q *Queue) offerFirst(c *controller, line *line) {
	if len(line.runs) > 0 && !line.isBlocked(c) {
		q.due = q.due.with(line.runs[0])
	}
}

func (q *Queue) makeDue(waiting *entry) {
	q.endWait(waiting)
	q.due = q.due.with(waiting.id)
}

// note records a decision, and returns it with the reason that suits the run's position in its line.
func (q *Queue) note(decided *entry, decision Decision) Decision {
	id := decided.id
	switch {
	case decision.Admits():
		q.setLive(decided)
		return decision
	case decision.Status != core.RunQueued:
		q.remove(id)
		return decision
	}
	decided.hasReason, decided.until, decided.watches = true, decision.until, decision.watches
	q.firstUntil = core.Earliest(q.firstUntil, decision.until)
	for _, job := range decision.watches {
		q.watchers[job] = q.watchers[job].with(id)
	}
	if !decision.wakeAt.IsZero() {
		q.wakes[id] = decision.wakeAt
	}
	if decision.isBlocked == nil {
		return decision
	}
	joined := q.lines[decision.line]
	if joined == nil {
		joined = &line{key: decision.line}
		q.lines[decision.line] = joined
	}
	decided.line, joined.runs = joined, joined.runs.with(id)
	if joined.runs[0] == id {
		joined.isBlocked = decision.isBlocked
	} else if !decision.reasonBehind.IsZero() {
		decision.Reason = decision.reasonBehind
	}
	return decision
}

// endWait forgets what a run was waiting for.
func (q *Queue) endWait(waiting *entry) {
	if left := waiting.line; left != nil {
		left.runs = left.runs.without(waiting.id)
		if len(left.runs) == 0 {
			delete(q.lines, left.key)
		}
	}
	for _, job := range waiting.watches {
		removeFrom(q.watchers, job, waiting.id)
	}
	delete(q.wakes, waiting.id)
	waiting.line, waiting.watches, waiting.until = nil, nil, time.Time{}
}

func removeFrom(sets map[place]runSet, key place, id core.RunID) {
	sets[key] = sets[key].without(id)
	if len(sets[key]) == 0 {
		delete(sets, key)
	}
}

// WithoutReason lists the queued runs that do not yet say why they wait. The caller must give each a reason in tx.
func (q *Queue) WithoutReason(tx *txn.Tx) iter.Seq[core.Run] {
	return func(yield func(core.Run) bool) {
		q.follow(tx)
		for _, id := range q.due {
			if q.entries[id].hasReason {
				continue
			}
			q.entries[id].hasReason = true
			if run, _ := tx.Runs().Get(id); run.Status == core.RunQueued && !yield(run) {
				return
			}
		}
	}
}

// NextReview is when a wait next ends by itself, or zero.
func (q *Queue) NextReview() time.Time { return q.firstUntil }

// NextWake is when the first follow-up, retry or reset of a job that wakes the machine is due, or zero.
func (q *Queue) NextWake(now time.Time) (next time.Time) {
	for _, at := range q.wakes {
		if at.After(now) {
			next = core.Earliest(next, at)
		}
	}
	return next
}
