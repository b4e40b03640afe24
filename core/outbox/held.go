package outbox

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// planRelease sends a notice that quiet hours held, in one message with those that follow it. One that cannot join
// a group goes by itself, without sound. Held requests come here only once they have expired.
func (s *sender) planRelease(tx *core.Tx, first *item, how manner) operation {
	candidates := []*item{first}
	if first.priority == heldPriority && !how.alone && !first.history.stuck {
		held := s.queues.byPriority[heldPriority][s.queues.position(first):]
		candidates = slices.Clone(held[:min(len(held), batchSize)])
	}
	b := batch{silent: first.priority == heldAlonePriority}
	var items []*item
	weight := 0
	for _, it := range candidates {
		if it.call != nil || !s.file(tx, it.id) || weight >= batchWeight {
			continue
		}
		entry, _ := entryTable(tx).Get(it.id.entry)
		if s.isMisaddressed(tx, entry) {
			op := s.planReroute(entry)
			op.items = []*item{it}
			return op
		}
		b.entries, items, weight = append(b.entries, entry), append(items, it), weight+entry.weight()
	}
	if tx.Err() != nil {
		return operation{}
	}
	// A single notice keeps its own form and buttons, except an expired request, which must not look like a card
	// that can be answered.
	b.grouped = len(b.entries) > 1 || b.entries[0].Notice.Kind == core.RequestNotice
	op := s.planSend(tx, b, how)
	op.items = items
	return op
}

// breakUp has each notice of a group sent by itself, so that one which fails does not take the others with it.
func (s *sender) breakUp(tx *core.Tx, b batch) {
	delete(s.partlySent, b.entries[0].ID)
	s.changeDeliveries(tx, b.entries, func(d *Delivery) { *d = Delivery{To: d.To, Alone: true} })
}

// hasExpired reports whether a request expired. That is the only outcome of a held request that the owner still
// needs to hear of.
func hasExpired(tx *core.Tx, id core.RequestID) bool {
	request, _ := tx.Requests().Get(id)
	return request.Outcome == core.Expired
}
