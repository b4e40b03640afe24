package outbox

import (
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

const (
	// A stuck item waits a quarter of the time for which it has been failing, within these bounds. A card's deadline
	// may be running, so a card, like the answer to a tap, waits no longer than longestChatBackOff.
	shortestStuckWait = 2 * time.Second
	longestStuckWait  = 5 * time.Minute
	// stuckAlertAfter is how long a card or a report fails before the owner gets an alert in its place.
	stuckAlertAfter = time.Minute
)

// stuckTrouble is what the owner is told about a stuck item.
type stuckTrouble struct {
	what  core.Phrase
	since time.Time
	// problem is the failure that showed it to be stuck. Later ones do not replace it, since each new wording would
	// be one more line in the report.
	problem string
}

// stepAside moves a failed item to the queue of the stuck, and sets the time of its next try.
func (s *sender) stepAside(ended *call, sendError *core.SendError) {
	it, now := ended.item(), time.Now()
	history := &it.history
	failingFor := now.Sub(history.since)
	if !history.stuck {
		s.queues.update(it, func() { history.stuck = true })
		history.trouble = stuckTrouble{ended.what, s.clock.Now().Add(-failingFor), s.wordsOf(sendError)}
		s.stuckChanged = true
	}
	history.tryPlain = !history.tryPlain
	wait := min(max(failingFor/4, shortestStuckWait), longestStuckWait)
	if it.priority == requestPriority || it.priority == heldRequestPriority || it.priority == replacementPriority {
		wait = min(wait, longestChatBackOff)
	}
	it.notBefore, s.stuckRetryAt = now.Add(wait), now.Add(firstBackOff)
	if failingFor >= stuckAlertAfter && !history.alerted && s.needsAlert(ended.batch) {
		history.alerted = true
		s.commit(func(tx *core.Tx) { s.alertAbout(tx, ended.batch.entries[0].Notice, s.stuckPhrase(it, 1)) })
	}
}

// needsAlert reports whether the owner would wait for a message in vain. An alert is never such a message, so
// none leads to another.
func (s *sender) needsAlert(b batch) bool {
	if len(b.entries) == 0 || b.entries[0].isRemainder() {
		return false
	}
	kind := b.entries[0].Notice.Kind
	return kind == core.RequestNotice || kind == core.ReportNotice
}

// publishStuck tells the tracker how many items are stuck, and which has been so for longest.
func (s *sender) publishStuck() {
	if !s.stuckChanged {
		return
	}
	s.stuckChanged = false
	stuck := s.queues.byPriority[stuckPriority]
	if len(stuck) == 0 {
		s.troubles.Clear(s.stuckCondition())
		return
	}
	oldest := slices.MinFunc(stuck, func(a, b *item) int { return a.history.since.Compare(b.history.since) })
	s.troubles.Set(trouble.Condition{
		Name: s.stuckCondition(), Trouble: s.stuckPhrase(oldest, len(stuck)), Grace: trouble.HitchGrace,
	})
}

func (s *sender) stuckCondition() string { return "outbox/stuck/" + addressKey(s.to) }

func (s *sender) stuckPhrase(oldest *item, count int) core.Phrase {
	known := oldest.history.trouble
	return core.Say("outbox.stuck").Counting(count).WithPhrase("Where", nameOf(s.to)).
		WithPhrase("What", known.what).WithTime("Since", known.since).With("Error", known.problem)
}
