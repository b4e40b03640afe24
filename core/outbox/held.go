package outbox

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// planRelease picks the next step in sending what quiet hours held. Open requests go first, as cards. Requests
// that were answered or withdrawn meanwhile are dropped. The other notices go as one message, and then those
// that cannot join it go one by one, without sound.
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
	for _, entry := range b.entries {
		if s.isMisaddressed(tx, entry) {
			return s.planEntry(tx, entry, false)
		}
	}
	// A single notice keeps its own form and buttons, except an expired request, which must not look like a card
	// that can be answered.
	b.grouped = len(b.entries) > 1 || slices.ContainsFunc(b.entries, func(entry Entry) bool {
		return entry.Notice.Kind == core.RequestNotice
	})
	return s.planSend(tx, b)
}

// hasExpired reports whether a request expired. That is the only outcome of a held request that the owner still
// needs to hear of.
func hasExpired(tx *core.Tx, id core.RequestID) bool {
	request, _ := tx.Requests().Get(id)
	return request.Outcome == core.Expired
}
