package outbox

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// planRelease sends what quiet hours held: open requests as live cards, then one message for the
// rest, then without sound each notice that has a file.
func (s *sender) planRelease(tx *core.Tx) operation {
	var group, obsolete, singles []Entry
	for entry := range entryTable(tx).In(entriesIn(heldQueue, s.to)) {
		switch {
		case isOpenRequest(tx, entry.Notice):
			return s.planEntry(tx, entry, false)
		case entry.Notice.Kind == core.RequestNotice && !hasExpired(tx, entry.Notice.Request):
			obsolete = append(obsolete, entry)
		case entry.Notice.Attachment == "" && !entry.pendingTo(s.to).Alone:
			group = append(group, entry)
		default:
			singles = append(singles, entry)
		}
	}
	if len(obsolete) > 0 {
		return s.planDrop(obsolete[:min(len(obsolete), batchSize)]...)
	}
	b := batch{entries: group[:min(len(group), batchSize)]}
	if len(group) == 0 {
		b = batch{entries: singles[:min(len(singles), 1)], silent: true}
	}
	if len(b.entries) == 0 {
		return operation{} // The store failed, which the transaction reports.
	}
	if i := slices.IndexFunc(b.entries, func(entry Entry) bool { return s.isMisaddressed(tx, entry) }); i >= 0 {
		return s.planEntry(tx, b.entries[i], false)
	}
	// A lone notice keeps its own form and buttons, but an expired request is no longer a card.
	b.grouped = len(b.entries) > 1 || slices.ContainsFunc(b.entries, func(entry Entry) bool {
		return entry.Notice.Kind == core.RequestNotice
	})
	return s.planSend(tx, b)
}

// hasExpired picks out the one way of settling a held request that is news to the owner.
func hasExpired(tx *core.Tx, id core.RequestID) bool {
	request, _ := tx.Requests().Get(id)
	return request.Outcome == core.Expired
}
