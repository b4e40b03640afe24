package outbox

import (
	"errors"
	"iter"
	"log/slog"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// batchSize keeps a transaction small.
	batchSize = 50
	// setAsideLife is how long a notice that was given up still counts in the backlog.
	setAsideLife = 7 * 24 * time.Hour
	// sweepEvery is the least time between two looks for expired records.
	sweepEvery = 6 * time.Hour
	// storePause is the wait after the store has failed.
	storePause = 5 * time.Second
)

// keepHouse does what belongs to no one address, until the shift ends. Only activity wakes it.
func (s *shift) keepHouse() {
	var swept time.Time
	for s.ctx.Err() == nil {
		err := errors.Join(s.survey(), s.journalHolds())
		if now := s.clock.Now(); err == nil && now.Sub(swept).Abs() >= sweepEvery {
			swept, err = now, s.sweep(now)
		}
		var retry time.Time
		if err != nil {
			slog.Error("the outbox cannot use the store", "error", err)
			s.mustSurvey.Store(true)
			retry = s.clock.Now().Add(storePause)
		}
		s.rest(retry, s.chores)
	}
}

// rest waits for a wake-up and, unless until is zero, for the clock. With no deadline it sets no timer.
func (s *shift) rest(until time.Time, waker core.Waker) {
	if !until.IsZero() {
		s.clock.Sleep(s.ctx, until, waker)
		return
	}
	select {
	case <-waker:
	case <-s.ctx.Done():
	}
}

// survey opens a lane for all that waits, and readdresses what a change has stranded.
func (s *shift) survey() error {
	if !s.mustSurvey.Swap(false) {
		return nil
	}
	return inBatches(s.store, func(tx *core.Tx) (stranded []core.ParcelID) {
		for sent := range tx.Copies().In(core.StaleCopies) {
			s.wake(sent.To)
		}
		for parcel := range tx.Parcels().All() {
			if s.readdress(tx, &parcel) {
				stranded = append(stranded, parcel.ID)
				continue
			}
			for _, leg := range parcel.Legs {
				s.wake(leg.To)
			}
		}
		return stranded
	}, s.reroute)
}

func (s *shift) journalHolds() error {
	return inBatches(s.store, func(tx *core.Tx) []core.Parcel {
		return slices.Collect(tx.Parcels().In(core.UnjournalledParcels))
	}, func(tx *core.Tx, held core.Parcel) {
		s.change(tx, held.ID, func(*core.Parcel) {})
	})
}

// sweep removes the records of old messages, and notices that outlived the history they are about.
func (s *shift) sweep(now time.Time) error {
	var horizon time.Time
	if history := s.live.Current().Retention.History; history > 0 {
		horizon = now.Add(-history)
	}
	oldCopies := func(tx *core.Tx) []core.Copy {
		return leading(tx.Copies().All(), func(sent core.Copy) bool { return sent.Sent.Before(horizon) })
	}
	oldParcels := func(tx *core.Tx) []core.Parcel {
		setAside := leading(tx.Parcels().In(core.SetAsideParcels), func(parcel core.Parcel) bool {
			return now.Sub(parcel.Notice.At) > setAsideLife
		})
		return slices.Concat(slices.DeleteFunc(setAside, core.Parcel.IsWaiting),
			leading(tx.Parcels().All(), func(parcel core.Parcel) bool { return parcel.Notice.At.Before(horizon) }))
	}
	return errors.Join(
		inBatches(s.store, oldCopies, func(tx *core.Tx, sent core.Copy) { tx.Copies().Delete(sent.ID) }),
		inBatches(s.store, oldParcels, s.discard),
	)
}

func (s *shift) discard(tx *core.Tx, parcel core.Parcel) {
	for _, leg := range parcel.Legs {
		if !leg.Over {
			s.journal(tx, core.NoticeSetAside, parcel.Notice, core.Say("outbox.given_up").
				WithPhrase("Where", nameOf(leg.To)).WithPhrase("What", s.artist.Describe(tx, parcel.Notice)))
		}
	}
	tx.Parcels().Delete(parcel.ID)
}

// leading collects the items of a listing up to the first that does not match.
func leading[V any](listing iter.Seq[V], matches func(V) bool) (items []V) {
	for item := range listing {
		if !matches(item) {
			break
		}
		items = append(items, item)
	}
	return items
}

// inBatches applies a change to all that find returns, and writes nothing when that is nothing.
func inBatches[V any](store core.Store, find func(*core.Tx) []V, apply func(*core.Tx, V)) error {
	found, err := core.Read(store, find)
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(found, batchSize) {
		if err := store.Update(func(tx *core.Tx) error {
			for _, item := range batch {
				apply(tx, item)
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
