package outbox

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// load is what travels as one message: a parcel, or a group of held ones. The first parcel's leg
// keeps count of the parts.
type load struct {
	parcels []core.Parcel
	grouped bool
	silent  bool
}

// drawing is a load in parts, with a key that changes when it should be drawn again.
type drawing struct {
	key   string
	parts []core.Message
}

func (l *lane) planParcel(tx *core.Tx, parcel core.Parcel, quiet bool) step {
	notice, begun := parcel.Notice, parcel.LegTo(l.to).Parts > 0
	switch {
	case l.isStray(tx, parcel):
		return chore(func(tx *core.Tx) { l.reroute(tx, parcel.ID) })
	case quiet && notice.CanBeHeld() && !begun:
		return chore(func(tx *core.Tx) { l.change(tx, parcel.ID, func(p *core.Parcel) { p.Held = true }) })
	case notice.Kind == core.RequestNotice && !begun && !isOpenRequest(tx, notice):
		return l.planDrop(parcel)
	case notice.Kind == core.RequestNotice && !begun && isOverdue(tx, notice.Request, l.clock.Now()):
		// The engine is about to refuse it, once the answers given during a sleep have been read.
		return step{until: l.clock.Now().Add(time.Second)}
	}
	silent := quiet && (notice.Urgency == core.Urgent || notice.CanBeHeld())
	return l.planSend(tx, load{parcels: []core.Parcel{parcel}, silent: silent})
}

// isStray is asked at the moment of sending, so that a removed owner gets nothing more.
func (l *lane) isStray(tx *core.Tx, parcel core.Parcel) bool {
	return !slices.Contains(l.destinations(tx, parcel.Notice), l.to)
}

func isOpenRequest(tx *core.Tx, notice core.Notice) bool {
	if notice.Kind != core.RequestNotice {
		return false
	}
	request, found := tx.Requests().Get(notice.Request)
	return found && request.IsOpen()
}

func isOverdue(tx *core.Tx, id core.RequestID, now time.Time) bool {
	request, _ := tx.Requests().Get(id)
	return request.IsOverdue(now)
}

func (l *lane) planDrop(parcels ...core.Parcel) step {
	return chore(func(tx *core.Tx) { l.changeLegs(tx, parcels, endLeg) })
}

func endLeg(leg *core.Leg) { *leg = core.Leg{To: leg.To, Over: true, SetAside: leg.SetAside} }

func (l *lane) changeLegs(tx *core.Tx, parcels []core.Parcel, edit func(*core.Leg)) {
	for _, parcel := range parcels {
		l.change(tx, parcel.ID, func(present *core.Parcel) {
			if leg := present.LegTo(l.to); leg != nil {
				edit(leg)
			}
		})
	}
}

// planSend sends a load's next part. Parts that went before are skipped only when they would
// still read the same: a repeat is better than a gap.
func (l *lane) planSend(tx *core.Tx, cargo load) step {
	first := cargo.parcels[0]
	leg := *first.LegTo(l.to)
	drawn := l.draw(tx, cargo)
	parts := drawn.parts
	if len(parts) == 0 {
		return l.planDrop(cargo.parcels...)
	}
	next := leg.Parts
	if next > 0 && (next >= len(parts) || checksum(parts[:next]) != leg.Checksum) {
		next = 0
	}
	// One part rings: the first with words, which a phone shows as the preview.
	ringing := max(slices.IndexFunc(parts, func(part core.Message) bool { return len(part.Blocks) > 0 }), 0)
	envelope := core.Envelope{
		To: l.whereNow(tx), Message: parts[next], Plain: leg.Plain,
		Silent: cargo.silent || next != ringing, Key: l.keyOf(cargo, leg.Sends),
	}

	var ref core.MessageRef
	call := func(ctx context.Context) (err error) {
		ref, err = l.carrier.deliver(ctx, cargo.heading(), envelope)
		return err
	}
	return step{call: call, record: func(tx *core.Tx, rejection error) {
		last := next == len(parts)-1
		switch {
		case rejection == nil:
			l.recordCopy(tx, cargo, ref, parts[next], last)
		case !leg.Plain:
			l.changeLegs(tx, cargo.parcels[:1], func(leg *core.Leg) { leg.Plain = true })
			return
		case len(cargo.parcels) > 1:
			l.changeLegs(tx, cargo.parcels, func(leg *core.Leg) { *leg = core.Leg{To: leg.To, Alone: true} })
			return
		default:
			l.setAside(tx, first, rejection)
			// The other parts still go, except a card's: its buttons need the whole action above them.
			last = last || first.Notice.Request != ""
		}
		if last {
			delete(l.begun, first.ID)
			l.changeLegs(tx, cargo.parcels, endLeg)
			return
		}
		l.begun[first.ID] = drawn
		l.changeLegs(tx, cargo.parcels[:1], func(leg *core.Leg) {
			leg.Parts, leg.Checksum, leg.Plain = next+1, checksum(parts[:next+1]), false
			leg.Sends++
		})
	}}
}

func (l *lane) draw(tx *core.Tx, cargo load) drawing {
	first := cargo.parcels[0]
	key := fmt.Sprint(cargo.ids(), first.Revision)
	if begun := l.begun[first.ID]; begun.key == key {
		return begun
	}
	if cargo.grouped {
		notices := make([]core.Notice, len(cargo.parcels))
		for i, parcel := range cargo.parcels {
			notices[i] = parcel.Notice
		}
		return drawing{key, l.carrier.Split(l.artist.RenderHeld(tx, notices))}
	}
	message, found := l.artist.Render(tx, first.Notice)
	if !found {
		return drawing{}
	}
	return drawing{key, l.carrier.Split(message)}
}

func (c load) ids() []core.ParcelID {
	ids := make([]core.ParcelID, len(c.parcels))
	for i, parcel := range c.parcels {
		ids[i] = parcel.ID
	}
	return ids
}

// heading is the notice that stands for the load. A mixed group is Veglia's own news.
func (c load) heading() core.Notice {
	heading := c.parcels[0].Notice
	for _, parcel := range c.parcels {
		if parcel.Notice.Kind != heading.Kind {
			heading.Kind = core.AlertNotice
		}
		if parcel.Notice.Job != heading.Job {
			heading.Job = ""
		}
	}
	return heading
}

// keyOf has the notice's time in it, so that two stores never give a receiver the same key.
func (l *lane) keyOf(cargo load, sends int) string {
	sum := sha256.Sum256(fmt.Append(nil, cargo.parcels[0].Notice.At.UnixNano(), cargo.ids(), l.to, sends))
	return hex.EncodeToString(sum[:12])
}

func checksum(parts []core.Message) string {
	sum := sha256.New()
	_ = json.NewEncoder(sum).Encode(parts) // Messages always encode, and a hash takes anything.
	return hex.EncodeToString(sum.Sum(nil)[:12])
}

// setAside journals a loss for the report. A chat's is also told at once, unless it is that very telling.
func (l *lane) setAside(tx *core.Tx, parcel core.Parcel, rejection error) {
	if parcel.LegTo(l.to).SetAside {
		return
	}
	notice := parcel.Notice
	slog.Error("a notice was set aside", "to", l.to.ChatKey(), "kind", notice.Kind, "error", l.mask(rejection))
	loss := core.Say("outbox.set_aside").WithPhrase("Where", nameOf(l.to)).
		WithPhrase("What", l.artist.Describe(tx, notice)).With("Error", l.mask(rejection))
	l.changeLegs(tx, []core.Parcel{parcel}, func(leg *core.Leg) { leg.SetAside = true })
	if notice.Text.Is(loss) {
		return
	}
	l.journal(tx, core.NoticeSetAside, notice, loss)
	if l.to.Service != notifierChannel {
		l.Post(tx, core.Notice{Kind: core.AlertNotice, Urgency: core.Urgent, Job: notice.Job, To: l.to, Text: loss})
	}
}
