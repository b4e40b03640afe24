// Package trouble is the one place for whatever goes wrong with Veglia outside a run and outside a transaction.
// What it is told is written to the log, is in the status while it lasts, and is in the next report. The linter
// allows no other package to log a warning or an error, so that none can end in the log alone.
package trouble

import (
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

const (
	// A trouble that repeats is recorded once in recordPeriod, and announced once in announcePeriod.
	recordPeriod   = time.Minute
	announcePeriod = 12 * time.Hour
	// maxPerPeriod bounds the different troubles of one period, and maxUnstored those that wait for the store.
	maxPerPeriod = 100
	maxUnstored  = 1000
	// maxValueLength bounds each text in a trouble, which is often another program's error.
	maxValueLength = 2000
)

// Tracker keeps troubles in memory until the engine stores them, so it works while the store does not. Its
// methods never block, and may be called from anywhere, also inside a transaction.
type Tracker struct {
	clock core.Clock
	mask  func(string) string

	mu         sync.Mutex
	onChange   func()
	conditions map[string]*activeCondition
	unstored   []core.Event
	alerts     []core.Notice
	recorded   repeatFilter
	announced  repeatFilter
}

// New returns a tracker that passes every text through mask, which hides secrets.
func New(clock core.Clock, mask func(string) string) *Tracker {
	return &Tracker{
		clock: clock, mask: mask, onChange: func() {}, conditions: map[string]*activeCondition{},
		recorded: repeatFilter{period: recordPeriod}, announced: repeatFilter{period: announcePeriod},
	}
}

// OnChange has notify called when there is something new to Take, or when runs become blocked or unblocked.
// notify must not block, nor call the tracker.
func (t *Tracker) OnChange(notify func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.onChange = notify
}

// Record notes something that went wrong once. The next report lists it.
func (t *Tracker) Record(trouble core.Phrase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.record(t.clean(trouble))
}

// Announce is Record with an alert, for what the owner should know before the next report.
func (t *Tracker) Announce(trouble core.Phrase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	trouble = t.clean(trouble)
	t.record(trouble)
	if t.announced.check(trouble, t.clock.Now()) == isNew {
		t.alert(trouble, core.Ordinary)
	}
}

// Tell sends an alert about something that the owner may well have meant. No report counts it as a problem.
func (t *Tracker) Tell(news core.Phrase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	news = t.clean(news)
	logTrouble(news)
	t.alert(news, core.Ordinary)
}

// Pending is what the tracker has for the journal and for the outbox.
type Pending struct {
	Events []core.Event
	Alerts []core.Notice
}

// Take hands over at most limit events and limit alerts, oldest first. Give events that could not be stored to
// PutBack.
func (t *Tracker) Take(limit int) Pending {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, condition := range t.conditions {
		t.journalIfPastGrace(condition)
	}
	return Pending{Events: takeFirst(&t.unstored, limit), Alerts: takeFirst(&t.alerts, limit)}
}

// PutBack has events that Take gave out taken again by the next call.
func (t *Tracker) PutBack(events []core.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.unstored = append(events, t.unstored...)
}

func takeFirst[V any](list *[]V, limit int) []V {
	count := min(limit, len(*list))
	first := (*list)[:count:count]
	*list = (*list)[count:]
	return first
}

func (t *Tracker) record(trouble core.Phrase) {
	novelty := t.recorded.check(trouble, t.clock.Now())
	if novelty != isRepeat {
		logTrouble(trouble)
	}
	switch novelty {
	case isNew:
		t.journal(core.Event{Kind: core.Trouble, Text: trouble})
	case isFirstTooMany:
		t.journal(tooMany())
	}
}

func tooMany() core.Event { return core.Event{Kind: core.Trouble, Text: core.Say("trouble.too_many")} }

// journal queues an event for the store. Of a condition's events that wait, only the last is kept, since it is
// the only one that a report shows.
func (t *Tracker) journal(event core.Event) {
	t.unstored = slices.DeleteFunc(t.unstored, func(waiting core.Event) bool {
		return event.Condition != "" && waiting.Condition == event.Condition
	})
	switch {
	case len(t.unstored) > maxUnstored:
		return
	case len(t.unstored) == maxUnstored:
		event = tooMany()
	}
	event.At = t.clock.Now()
	t.unstored = append(t.unstored, event)
	// A condition's event waits for the engine's next pass. Waking the engine for it could make a loop, since a
	// pass can itself set and clear conditions.
	if event.Condition == "" {
		t.onChange()
	}
}

func (t *Tracker) alert(trouble core.Phrase, urgency core.Urgency) {
	if len(t.alerts) < maxUnstored {
		alert := core.Notice{Kind: core.AlertNotice, Urgency: urgency, At: t.clock.Now(), Text: trouble}
		t.alerts = append(t.alerts, alert)
		t.onChange()
	}
}

// clean makes a trouble fit to be stored and sent: with no secret, and of bounded size.
func (t *Tracker) clean(trouble core.Phrase) core.Phrase {
	return trouble.MapText(func(text string) string { return literal.Shorten(t.mask(text), maxValueLength) })
}

func logTrouble(trouble core.Phrase) { slog.Warn(inEnglish(trouble)) }

func inEnglish(phrase core.Phrase) string { return locales.For(core.Preferences{}).Say(phrase) }
