package outbox

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// planRelease sends what quiet hours held: open requests as live cards, then one message for the
// rest, then without sound each notice that has a file.
func (l *lane) planRelease(tx *core.Tx) step {
	held := core.Page(tx.Parcels().In(core.ParcelsIn(core.HeldQueue, l.to)), 0, batchSize)
	var group, moot []core.Parcel
	for _, parcel := range held {
		switch {
		case l.isStray(tx, parcel), isOpenRequest(tx, parcel.Notice):
			return l.planParcel(tx, parcel, false)
		case parcel.Notice.Kind == core.RequestNotice && !hasExpired(tx, parcel.Notice.Request):
			moot = append(moot, parcel)
		case parcel.Notice.Attachment == "" && !parcel.LegTo(l.to).Alone:
			group = append(group, parcel)
		}
	}
	if len(moot) > 0 {
		return l.planDrop(moot...)
	}
	cargo := load{parcels: group}
	if len(group) == 0 {
		cargo = load{parcels: held[:1], silent: true}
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
