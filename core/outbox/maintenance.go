package outbox

import (
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// A transaction changes at most batchSize records, and fewer if they have batchWeight addresses between them.
	batchSize   = 50
	batchWeight = 500
	// setAsideLife is how long a notice that was given up still counts in the backlog.
	setAsideLife = 7 * 24 * time.Hour
	// sweepEvery is the least time between two looks for expired records.
	sweepEvery = 6 * time.Hour
	// storePause is the wait after the store has failed.
	storePause = 5 * time.Second
)

// maintain does the work that belongs to no one address, until the session ends. It sets no timer unless the
// store fails, so an idle outbox does nothing.
func (s *session) maintain() {
	var swept time.Time
	for s.ctx.Err() == nil {
		err := errors.Join(s.rescan(), s.journalHolds(), s.finishRefreshes())
		now := s.clock.Now()
		if err == nil && now.Sub(swept).Abs() >= sweepEvery {
			swept, err = now, s.sweep(now)
		}
		s.noteStore(core.Address{}, err)
		if err == nil {
			s.sleep(time.Time{}, s.maintenance)
			continue
		}
		s.mustRescan.Store(true)
		s.sleep(s.clock.Now().Add(storePause), nil)
	}
	s.noteStore(core.Address{}, nil)
}

// sleep waits until it is woken, the session ends or the clock reaches until. A zero until is no deadline.
func (s *session) sleep(until time.Time, waker core.Waker) {
	if !until.IsZero() {
		s.clock.Sleep(s.ctx, until, waker)
		return
	}
	select {
	case <-waker:
	case <-s.ctx.Done():
	}
}

// rescan, if one was asked for, finds all the work that the store holds. It wakes a sender for every address that
// has some, and readdresses the entries whose addresses a change of config or owners has made wrong.
func (s *session) rescan() error {
	if !s.mustRescan.Swap(false) {
		return nil
	}
	if err := s.rememberSettings(); err != nil {
		return err
	}
	s.wakeUnstored()
	s.mustRefresh.Store(true)
	return inBatches(s.store, func(tx *core.Tx) (misaddressed []EntryID) {
		s.noteHolds(idsOf(entrySchema, entryTable(tx).In(unjournalledEntries))...)
		addresses := map[core.Address]bool{}
		for sent := range sentTable(tx).In(staleMessages) {
			addresses[sent.To] = true
		}
		for entry := range entryTable(tx).All() {
			if s.readdress(tx, &entry) {
				misaddressed = append(misaddressed, entry.ID)
				continue
			}
			for _, delivery := range entry.Deliveries {
				addresses[delivery.To] = true
			}
		}
		for to := range addresses {
			s.wake(to)
		}
		return misaddressed
	}, s.reroute)
}

// noteHolds has journalHolds look at some entries.
func (s *session) noteHolds(ids ...EntryID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.newHolds = append(s.newHolds, ids...)
}

// journalHolds writes a journal event for each held notice that has none yet.
func (s *session) journalHolds() error {
	s.mu.Lock()
	ids := s.newHolds
	s.newHolds = nil
	s.mu.Unlock()
	return applyInBatches(s.store, ids, func(tx *core.Tx, id EntryID) int {
		// change writes the event itself, so the edit has nothing to do.
		return s.change(tx, id, func(*Entry) {})
	})
}

// sweep removes the sent messages and the entries that are older than the history that is kept, and the entries
// that were set aside more than setAsideLife ago.
func (s *session) sweep(now time.Time) error {
	var cutoff time.Time
	if history := s.live.Current().Retention.History; history > 0 {
		cutoff = now.Add(-history)
	}
	oldMessages := func(tx *core.Tx) []SentID {
		isOld := func(sent SentMessage) bool { return sent.Sent.Before(cutoff) }
		return idsOf(sentSchema, takeWhile(sentTable(tx).All(), isOld))
	}
	oldEntries := func(tx *core.Tx) (ids []EntryID) {
		for entry := range entryTable(tx).In(setAsideEntries) {
			if !entry.isWaiting() && now.Sub(entry.Notice.At) > setAsideLife {
				ids = append(ids, entry.ID)
			}
		}
		isOld := func(entry Entry) bool { return entry.Notice.At.Before(cutoff) }
		return slices.Concat(ids, idsOf(entrySchema, takeWhile(entryTable(tx).All(), isOld)))
	}
	forget := func(tx *core.Tx, id SentID) int {
		sentTable(tx).Delete(id)
		return 1
	}
	return errors.Join(inBatches(s.store, oldMessages, forget), inBatches(s.store, oldEntries, s.discard))
}

// discard removes an entry, and tells the journal of each address that never got it. It returns the entry's weight.
func (s *session) discard(tx *core.Tx, id EntryID) int {
	entry, _ := entryTable(tx).Get(id)
	for _, delivery := range entry.Deliveries {
		if !delivery.Done {
			s.journal(tx, core.NoticeSetAside, entry.Notice, core.Say("outbox.given_up").
				WithPhrase("Where", nameOf(delivery.To)).WithPhrase("What", s.describe(tx, entry)))
		}
	}
	entryTable(tx).Delete(id)
	return entry.weight()
}

// takeWhile lists the items of a listing up to the first that does not match.
func takeWhile[V any](listing iter.Seq[V], matches func(V) bool) iter.Seq[V] {
	return func(yield func(V) bool) {
		for item := range listing {
			if !matches(item) || !yield(item) {
				return
			}
		}
	}
}

func idsOf[K comparable, V any](schema *core.Schema[K, V], records iter.Seq[V]) (ids []K) {
	for record := range records {
		ids = append(ids, schema.ID(record))
	}
	return ids
}

// inBatches runs find on a snapshot, and gives the results to applyInBatches.
func inBatches[K any](store core.Store, find func(*core.Tx) []K, apply func(*core.Tx, K) (weight int)) error {
	ids, err := core.Read(store, find)
	if err != nil {
		return err
	}
	return applyInBatches(store, ids, apply)
}

// applyInBatches applies a change to each of some records, in transactions of bounded size. With no records it does
// not take the writer.
func applyInBatches[K any](store core.Store, ids []K, apply func(*core.Tx, K) (weight int)) error {
	for len(ids) > 0 {
		count := 0
		if err := store.Update(func(tx *core.Tx) error {
			for weight := 0; count < min(len(ids), batchSize) && weight < batchWeight; count++ {
				weight += apply(tx, ids[count])
			}
			return nil
		}); err != nil {
			return err
		}
		ids = ids[count:]
	}
	return nil
}
