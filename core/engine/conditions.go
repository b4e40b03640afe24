package engine

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/txn"
)

// Condition is how something outside the engine is doing: a chat, a worker, the disk, the config.
type Condition struct {
	Name string `json:"name"`
	// Trouble says what is wrong and the fix. It is zero when all is well.
	Trouble core.Phrase `json:"trouble,omitzero"`
	// Blocks keeps every run from starting.
	Blocks bool `json:"blocks,omitempty"`
}

// SetCondition replaces the condition of that name. Status and the report show it; it is not stored.
func (e *Engine) SetCondition(condition Condition) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conditions[condition.Name].Blocks != condition.Blocks {
		e.Wake()
	}
	e.conditions[condition.Name] = condition
}

// ClearCondition forgets a condition.
func (e *Engine) ClearCondition(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conditions[name].Blocks {
		e.Wake()
	}
	delete(e.conditions, name)
}

// Conditions lists the conditions, sorted by name.
func (e *Engine) Conditions() []Condition {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.conditions), func(a, b Condition) int { return cmp.Compare(a.Name, b.Name) })
}

// IsBlocked reports whether some condition keeps runs from starting.
func (e *Engine) IsBlocked() bool {
	_, blocked := e.blockingCondition()
	return blocked
}

func (e *Engine) blockingCondition() (Condition, bool) {
	return core.First(slices.Values(slices.DeleteFunc(e.Conditions(), func(c Condition) bool { return !c.Blocks })))
}

// Alert sends the owner a message from Veglia itself. A failure to store it is logged.
func (e *Engine) Alert(text core.Phrase, urgency core.Urgency) {
	e.announce(text, func(tx *txn.Tx) { tx.Post(core.Notice{Kind: core.AlertNotice, Urgency: urgency, Text: text}) })
}

// Trouble is an Alert that the next report repeats.
func (e *Engine) Trouble(text core.Phrase) {
	e.announce(text, func(tx *txn.Tx) { tx.Trouble(text) })
}

func (e *Engine) announce(text core.Phrase, post func(*txn.Tx)) {
	if err := e.commit(func(tx *txn.Tx) error {
		post(tx)
		return nil
	}); err != nil {
		slog.Error("a notice could not be stored", "notice", text, "error", err)
	}
}

// Troubles lists what is wrong now.
func (e *Engine) Troubles(tx *txn.Tx) []core.Phrase {
	var troubles []core.Phrase
	for _, condition := range e.Conditions() {
		if !condition.Trouble.IsZero() {
			troubles = append(troubles, condition.Trouble)
		}
	}
	return append(troubles, e.parts.Outbox.Troubles(tx.Tx)...)
}
