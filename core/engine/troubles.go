package engine

import (
	"math"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/mailbox"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
)

// Troubles lists what is wrong now.
func (e *Engine) Troubles(tx *txn.Tx) []core.Phrase {
	return e.troublesWith(tx, e.parts.Troubles.Conditions())
}

func (e *Engine) troublesWith(tx *txn.Tx, conditions []trouble.Condition) []core.Phrase {
	var troubles []core.Phrase
	for _, condition := range conditions {
		troubles = append(troubles, condition.Trouble)
	}
	return slices.Concat(troubles, e.parts.Outbox.Troubles(tx.Tx), squad.ProfileTroubles(tx), mailbox.Troubles(tx))
}

// IsBlocked reports whether some condition keeps runs from starting.
func (e *Engine) IsBlocked() bool {
	_, blocked := e.parts.Troubles.Blocking()
	return blocked
}

// StoreTroubles moves what the tracker holds to the journal and the outbox. After an error, the tracker keeps the
// events for the next call, and the alerts are sent from memory.
func (e *Engine) StoreTroubles() error {
	for {
		pending := e.parts.Troubles.Take(squad.BatchSize)
		if len(pending.Events) == 0 && len(pending.Alerts) == 0 {
			return nil
		}
		err := e.commit(func(tx *txn.Tx) error {
			for _, event := range pending.Events {
				tx.Record(event)
			}
			for _, alert := range pending.Alerts {
				tx.Post(alert)
			}
			return nil
		})
		if err != nil {
			e.parts.Troubles.PutBack(pending.Events)
			e.sendUnstored(pending.Alerts)
			return err
		}
	}
}

// sendUnstored sends some alerts from memory, and then all others that the tracker holds.
func (e *Engine) sendUnstored(alerts []core.Notice) {
	rest := e.parts.Troubles.Take(math.MaxInt)
	e.parts.Troubles.PutBack(rest.Events)
	for _, alert := range append(alerts, rest.Alerts...) {
		e.parts.Outbox.PostUnstored(alert)
	}
}
