// Package outbox delivers notices: stored first, drawn when they are sent, and tried until a
// service confirms them. Each address has a lane of its own, so none can delay another.
package outbox

import (
	"slices"
	"sync/atomic"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

// Outbox implements core.Poster. Notices may be posted whether or not Run is running.
type Outbox struct {
	store core.Store
	live  *config.Live
	clock core.Clock
	// shift is the present Run, or nil.
	shift atomic.Pointer[shift]
}

// New returns an outbox that stores notices, and sends none until Run.
func New(store core.Store, live *config.Live, clock core.Clock) *Outbox {
	return &Outbox{store: store, live: live, clock: clock}
}

// Post implements core.Poster.
func (o *Outbox) Post(tx *core.Tx, notice core.Notice) {
	now := o.clock.Now()
	if notice.At.IsZero() {
		notice.At = now
	}
	parcel := core.Parcel{Notice: notice, Held: notice.CanBeHeld() && o.live.Preferences(tx).IsQuiet(now)}
	for _, to := range o.destinations(tx, notice) {
		parcel.Legs = append(parcel.Legs, core.Leg{To: to})
	}
	if len(parcel.Legs) == 0 {
		return
	}
	tx.AddParcel(parcel)
	for _, leg := range parcel.Legs {
		if queue := parcel.Queue(); queue == core.DirectQueue || queue == core.RequestQueue {
			o.endBackOff(tx, leg.To)
		}
		o.wakeLane(tx, leg.To)
	}
	if parcel.Held {
		o.afterCommit(tx, func(s *shift) { s.chores.Wake() })
	}
}

// Refresh implements core.Poster. However often it is called, a copy waits for one edit.
func (o *Outbox) Refresh(tx *core.Tx, subject core.Subject) {
	for parcel := range tx.Parcels().In(core.ParcelsAbout(subject)) {
		parcel.Revision++
		tx.Parcels().Put(parcel)
	}
	for sent := range tx.Copies().In(core.CopiesOf(subject)) {
		o.outdate(tx, sent, nil)
	}
}

// Revise has a sent message edited to show another, at the service's pace and with retries.
func (o *Outbox) Revise(tx *core.Tx, at core.MessageRef, message core.Message) {
	if tx.Copies().Count(core.CopyAt(at)) == 0 {
		tx.AddCopy(core.Copy{Ref: at, To: at.At, Sent: o.clock.Now()})
	}
	sent, _ := core.First(tx.Copies().NewestIn(core.CopyAt(at)))
	message.Files = nil
	o.endBackOff(tx, sent.To)
	o.outdate(tx, sent, &message)
}

func (o *Outbox) outdate(tx *core.Tx, sent core.Copy, replacement *core.Message) {
	sent.Wanted++
	sent.Replacement = replacement
	tx.Copies().Put(sent)
	o.wakeLane(tx, sent.To)
}

// WasShown implements core.Poster.
func (o *Outbox) WasShown(tx *core.Tx, subject core.Subject) bool {
	return tx.Copies().Count(core.CopiesOf(subject)) > 0
}

// Copies lists the confirmed copies of a subject, oldest first, without those in the private chat
// of someone who is no longer an owner.
func (o *Outbox) Copies(tx *core.Tx, subject core.Subject) (refs []core.MessageRef) {
	owners := o.live.Owners(tx)
	for sent := range tx.Copies().In(core.CopiesOf(subject)) {
		isOwner := func(owner core.Owner) bool { return owner.Service == sent.To.Service && owner.User == sent.To.User }
		if sent.To.User == "" || sent.To.Service == core.Console || slices.ContainsFunc(owners, isOwner) {
			refs = append(refs, sent.Ref)
		}
	}
	return refs
}

// NoticeAt tells which notice a sent message came from, without its text.
func (o *Outbox) NoticeAt(tx *core.Tx, at core.MessageRef) (core.Notice, bool) {
	sent, _ := core.First(tx.Copies().NewestIn(core.CopyAt(at)))
	return sent.Notice, sent.Notice.Kind != ""
}

// Backlog implements core.Poster.
func (o *Outbox) Backlog(tx *core.Tx) core.Backlog {
	parcels := tx.Parcels()
	first, _ := core.First(parcels.In(core.DueParcels))
	backlog := core.Backlog{Waiting: parcels.Count(core.DueParcels), Oldest: first.Notice.At, SetAside: parcels.Count(core.SetAsideParcels)}
	switch held, now := parcels.Count(core.HeldParcels), o.clock.Now(); {
	case o.live.Preferences(tx).IsQuiet(now):
		backlog.Held = held
	case held > 0:
		// What quiet hours kept back is not late, even on a machine that has only now woken. If it
		// then fails, Troubles says so.
		backlog.Waiting, backlog.Oldest = backlog.Waiting+held, core.Earliest(backlog.Oldest, now)
	}
	return backlog
}

// Troubles says which addresses keep notices waiting, why, and the fix where one is known.
func (o *Outbox) Troubles(tx *core.Tx) (troubles []core.Phrase) {
	for _, channel := range o.services() {
		if nobody := (core.Address{Service: channel}); isOwnerless(nobody) && hasParcels(tx, nobody) {
			troubles = append(troubles, core.Say("outbox.no_owner").WithPhrase("Where", nameOf(nobody)))
		}
	}
	for route := range tx.Routes().All() {
		if trouble := troubleOf(route); !trouble.IsZero() && hasParcels(tx, route.To) {
			troubles = append(troubles, trouble)
		}
	}
	return troubles
}

func hasParcels(tx *core.Tx, to core.Address) bool {
	queues := []core.Queue{core.DirectQueue, core.RequestQueue, core.HeldQueue, core.NewsQueue}
	return slices.ContainsFunc(queues, func(queue core.Queue) bool {
		_, found := core.First(tx.Parcels().In(core.ParcelsIn(queue, to)))
		return found
	})
}

// Wake implements core.Poster.
func (o *Outbox) Wake() {
	if running := o.shift.Load(); running != nil {
		running.wakeAll()
	}
}

func (o *Outbox) wakeLane(tx *core.Tx, to core.Address) {
	o.afterCommit(tx, func(s *shift) { s.wake(to) })
}

func (o *Outbox) afterCommit(tx *core.Tx, effect func(*shift)) {
	tx.OnCommit(func() {
		if running := o.shift.Load(); running != nil {
			effect(running)
		}
	})
}
