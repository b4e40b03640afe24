package outbox

import (
	"iter"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// refreshedAtOnce is the most entries, and the most sent messages, that Refresh changes in its caller's
// transaction. A subject can have any number, since each reminder and each /report makes a copy.
const refreshedAtOnce = 4

// pendingRefresh is a call of Refresh that is left to maintain, which works in batches.
type pendingRefresh struct {
	Subject core.Subject `json:"subject"`
	// Calls counts them, so that one made while an earlier one is being carried out is not lost.
	Calls int `json:"calls"`
}

var refreshSchema = &core.Schema[core.Subject, pendingRefresh]{
	Name: "refresh",
	ID:   func(refresh pendingRefresh) core.Subject { return refresh.Subject },
	Key:  core.TextKey[core.Subject],
}

func refreshTable(tx *core.Tx) core.Table[core.Subject, pendingRefresh] { return refreshSchema.In(tx) }

// Refresh implements core.Outbox. Any number of calls before a message is edited cause one edit.
func (o *Outbox) Refresh(tx *core.Tx, subject core.Subject) {
	entries, fewEntries := atMost(refreshedAtOnce, entryTable(tx).In(entriesAbout(subject)))
	messages, fewMessages := atMost(refreshedAtOnce, sentTable(tx).In(messagesAbout(subject)))
	if !fewEntries || !fewMessages {
		earlier, _ := refreshTable(tx).Get(subject)
		refreshTable(tx).Put(pendingRefresh{Subject: subject, Calls: earlier.Calls + 1})
		o.afterCommit(tx, func(s *session) {
			s.mustRefresh.Store(true)
			s.maintenance.Wake()
		})
		return
	}
	for _, entry := range entries {
		entry.Revision++
		entryTable(tx).Put(entry)
	}
	for _, sent := range messages {
		o.markStale(tx, sent, nil)
	}
}

// atMost collects a listing, unless it has more than limit items.
func atMost[V any](limit int, listing iter.Seq[V]) (items []V, fits bool) {
	for item := range listing {
		if len(items) == limit {
			return nil, false
		}
		items = append(items, item)
	}
	return items, true
}

// finishRefreshes carries out the refreshes that were too large for their transactions.
func (s *session) finishRefreshes() error {
	if !s.mustRefresh.Swap(false) {
		return nil
	}
	pending, err := core.Read(s.store, func(tx *core.Tx) []pendingRefresh {
		return slices.Collect(refreshTable(tx).All())
	})
	for _, refresh := range pending {
		if err == nil {
			err = s.finishRefresh(refresh)
		}
	}
	return err
}

// finishRefresh takes the entries first. One that is sent meanwhile is then found among the sent messages.
func (s *session) finishRefresh(refresh pendingRefresh) error {
	err := inBatches(s.store, func(tx *core.Tx) []EntryID {
		return idsOf(entrySchema, entryTable(tx).In(entriesAbout(refresh.Subject)))
	}, func(tx *core.Tx, id EntryID) int {
		return s.change(tx, id, func(entry *Entry) { entry.Revision++ })
	})
	if err != nil {
		return err
	}
	err = inBatches(s.store, func(tx *core.Tx) []SentID {
		return idsOf(sentSchema, sentTable(tx).NewestIn(messagesAbout(refresh.Subject)))
	}, func(tx *core.Tx, id SentID) int {
		if sent, found := sentTable(tx).Get(id); found {
			s.markStale(tx, sent, nil)
		}
		return 1
	})
	if err != nil {
		return err
	}
	return s.store.Update(func(tx *core.Tx) error {
		if current, _ := refreshTable(tx).Get(refresh.Subject); current == refresh {
			refreshTable(tx).Delete(refresh.Subject)
		}
		return nil
	})
}
