package outbox

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// planRelease sends what quiet hours held: open requests as live cards, then one message for the
// rest, then without sound each notice that has a file.
func (l *lane) planRelease(tx *core.Tx) step {
	var group, moot, singles []core.Parcel
	for parcel := range tx.Parcels().In(core.ParcelsIn(core.HeldQueue, l.to)) {
		switch {
		case isOpenRequest(tx, parcel.Notice):
			return l.planParcel(tx, parcel, false)
		case parcel.Notice.Kind == core.RequestNotice && !hasExpired(tx, parcel.Notice.Request):
			moot = append(moot, parcel)
		case parcel.Notice.Attachment == "" && !parcel.LegTo(l.to).Alone:
			group = append(group, parcel)
		default:
			singles = append(singles, parcel)
		}
	}
	if len(moot) > 0 {
		return l.planDrop(moot[:min(len(moot), batchSize)]...)
	}
	cargo := load{parcels: group[:min(len(group), batchSize)]}
	if len(group) == 0 {
		cargo = load{parcels: singles[:min(len(singles), 1)], silent: true}
	}
	if len(cargo.parcels) == 0 {
		return step{} // The store failed, which the transaction reports.
	}
	if i := slices.IndexFunc(cargo.parcels, func(parcel core.Parcel) bool { return l.isStray(tx, parcel) }); i >= 0 {
		return l.planParcel(tx, cargo.parcels[i], false)
	}
	// A lone notice keeps its own form and buttons, but an expired request is no longer a card.
	cargo.grouped = len(cargo.parcels) > 1 || slices.ContainsFunc(cargo.parcels, func(parcel core.Parcel) bool {
		return parcel.Notice.Kind == core.RequestNotice
	})
	return l.planSend(tx, cargo)
}

// hasExpired picks out the one way of settling a held request that is news to the owner.
func hasExpired(tx *core.Tx, id core.RequestID) bool {
	request, _ := tx.Requests().Get(id)
	return request.Outcome == core.Expired
}
