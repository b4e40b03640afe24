package trouble

import (
	"cmp"
	"log/slog"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// HitchGrace is the Grace of a connection. One that is back within this time has cost the owner nothing.
const HitchGrace = 5 * time.Minute

// Condition is something that is wrong and lasts: a chat that cannot be reached, a full disk, a refused config.
type Condition struct {
	// Name tells it from the other conditions. The owner never sees it.
	Name string
	// Trouble says what is wrong, and the fix.
	Trouble core.Phrase
	// Blocks keeps every run from starting.
	Blocks bool
	// Alert tells the owner at once, even in quiet hours, when it begins and whenever its cause changes.
	Alert bool
	// WhenOver, if set, is sent to the owner when it ends.
	WhenOver core.Phrase
	// Grace leaves it out of the report if it ends this soon, in awake time. The status shows it all the same.
	Grace time.Duration
}

type activeCondition struct {
	Condition
	// since is by the wall clock, for the owner. awakeSince is by Go's monotonic clock, which stands still while
	// the machine sleeps, so that a connection which drops as the lid closes is not said to have failed all night.
	since, awakeSince time.Time
	// journaled is the cause that the journal has for it, if any.
	journaled string
}

func (c *activeCondition) isPastGrace() bool { return time.Since(c.awakeSince) >= c.Grace }

// Set begins a condition, or replaces the one of that name. It may be called again and again with the same one.
// A condition with no Trouble is cleared.
func (t *Tracker) Set(condition Condition) {
	if condition.Trouble.IsZero() {
		t.Clear(condition.Name)
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	condition.Trouble = t.clean(condition.Trouble)
	active := t.conditions[condition.Name]
	if active == nil {
		active = &activeCondition{since: t.clock.Now(), awakeSince: time.Now()}
		t.conditions[condition.Name] = active
	}
	before := active.Condition
	active.Condition = condition
	if before.Trouble.Cause() != condition.Trouble.Cause() {
		logTrouble(condition.Trouble)
		if condition.Alert {
			t.alert(condition.Trouble, core.Urgent)
		}
	}
	if before.Blocks != condition.Blocks {
		t.onChange()
	}
	t.journalIfPastGrace(active)
}

// Clear ends a condition, if there is one of that name. The next report says how long it lasted.
func (t *Tracker) Clear(name string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	active := t.conditions[name]
	if active == nil {
		return
	}
	delete(t.conditions, name)
	ended := core.Say("trouble.ended").WithPhrase("Trouble", active.Trouble).
		WithTime("From", active.since).WithTime("To", t.clock.Now())
	slog.Info(inEnglish(ended))
	if active.isPastGrace() {
		t.journal(core.Event{Kind: core.TroubleEnded, Text: ended, Condition: name})
	}
	if !active.WhenOver.IsZero() {
		t.alert(active.WhenOver, core.Ordinary)
	}
	if active.Blocks {
		t.onChange()
	}
}

// RecordEnded journals the end of a condition that was kept outside the tracker, in the words given.
func (t *Tracker) RecordEnded(name string, ended core.Phrase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	ended = t.clean(ended)
	slog.Info(inEnglish(ended))
	t.journal(core.Event{Kind: core.TroubleEnded, Text: ended, Condition: name})
}

// Conditions lists what is wrong now, sorted by name.
func (t *Tracker) Conditions() (conditions []Condition) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, active := range t.conditions {
		conditions = append(conditions, active.Condition)
	}
	slices.SortFunc(conditions, func(a, b Condition) int { return cmp.Compare(a.Name, b.Name) })
	return conditions
}

// Blocking gives the trouble that keeps runs from starting, if there is one.
func (t *Tracker) Blocking() (core.Phrase, bool) {
	for _, condition := range t.Conditions() {
		if condition.Blocks {
			return condition.Trouble, true
		}
	}
	return core.Phrase{}, false
}

// journalIfPastGrace journals a condition while it lasts, so that a crash does not keep it out of the report.
func (t *Tracker) journalIfPastGrace(active *activeCondition) {
	if cause := active.Trouble.Cause(); cause != active.journaled && active.isPastGrace() {
		active.journaled = cause
		t.journal(core.Event{Kind: core.Trouble, Text: active.Trouble, Condition: active.Name})
	}
}

// Check keeps a condition set while err is not nil. It suits work that is tried again and again. The error is
// {{.Error}} in the condition's Trouble.
func (t *Tracker) Check(condition Condition, err error) {
	if err == nil {
		t.Clear(condition.Name)
		return
	}
	condition.Trouble = condition.Trouble.Because(err)
	t.Set(condition)
}
