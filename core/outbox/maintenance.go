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

// maintain does the work that belongs to no one address, until the session ends. It sets no timer unless the
// store fails, so an idle outbox does nothing.
func (s *session) maintain() {
	var swept time.Time
	for s.ctx.Err() == nil {
		err := errors.Join(s.rescan(), s.journalHolds())
		now := s.clock.Now()
		if err == nil && now.Sub(swept).Abs() >= sweepEvery {
			swept, err = now, s.sweep(now)
		}
		var retry time.Time
		if err != nil {
			slog.Error("the outbox cannot use the store", "error", err)
			s.mustRescan.Store(true)
			retry = s.clock.Now().Add(storePause)
		}
		s.sleep(retry, s.maintenance)
	}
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

// rescan, if one was asked for, wakes a sender for every address that has work, and readdresses the entries
// whose addresses a change of config or owners has made wrong.
func (s *session) rescan() error {
	if !s.mustRescan.Swap(false) {
		return nil
	}
	if err := s.rememberSettings(); err != nil {
		return err
	}
	s.wakeUnstored()
	return inBatches(s.store, func(tx *core.Tx) (misaddressed []EntryID) {
		for sent := range sentTable(tx).In(staleMessages) {
			s.wake(sent.To)
		}
		for entry := range entryTable(tx).All() {
			if s.readdress(tx, &entry) {
				misaddressed = append(misaddressed, entry.ID)
				continue
			}
			for _, delivery := range entry.Deliveries {
				s.wake(delivery.To)
			}
		}
		return misaddressed
	}, s.reroute)
}

// journalHolds writes a journal event for each held notice that has none yet.
func (s *session) journalHolds() error {
	return inBatches(s.store, func(tx *core.Tx) []Entry {
		return slices.Collect(entryTable(tx).In(unjournalledEntries))
	}, func(tx *core.Tx, held Entry) {
		// change writes the event itself, so the edit has nothing to do.
		s.change(tx, held.ID, func(*Entry) {})
	})
}

// sweep removes the sent messages and the entries that are older than the history that is kept, and the entries
// that were set aside more than setAsideLife ago.
func (s *session) sweep(now time.Time) error {
	var cutoff time.Time
	if history := s.live.Current().Retention.History; history > 0 {
		cutoff = now.Add(-history)
	}
	oldMessages := func(tx *core.Tx) []SentMessage {
		return takeWhile(sentTable(tx).All(), func(sent SentMessage) bool { return sent.Sent.Before(cutoff) })
	}
	oldEntries := func(tx *core.Tx) []Entry {
		setAside := takeWhile(entryTable(tx).In(setAsideEntries), func(entry Entry) bool {
			return now.Sub(entry.Notice.At) > setAsideLife
		})
		return slices.Concat(slices.DeleteFunc(setAside, Entry.isWaiting),
			takeWhile(entryTable(tx).All(), func(entry Entry) bool { return entry.Notice.At.Before(cutoff) }))
	}
	return errors.Join(
		inBatches(s.store, oldMessages, func(tx *core.Tx, sent SentMessage) { sentTable(tx).Delete(sent.ID) }),
		inBatches(s.store, oldEntries, s.discard),
	)
}

// discard removes an entry, and tells the journal of each address that never got it.
func (s *session) discard(tx *core.Tx, entry Entry) {
	for _, delivery := range entry.Deliveries {
		if !delivery.Done {
			s.journal(tx, core.NoticeSetAside, entry.Notice, core.Say("outbox.given_up").
				WithPhrase("Where", nameOf(delivery.To)).WithPhrase("What", s.renderer.Describe(tx, entry.Notice)))
		}
	}
	entryTable(tx).Delete(entry.ID)
}

// takeWhile collects the items of a listing up to the first that does not match.
func takeWhile[V any](listing iter.Seq[V], matches func(V) bool) (items []V) {
	for item := range listing {
		if !matches(item) {
			break
		}
		items = append(items, item)
	}
	return items
}

// inBatches runs find on a snapshot and applies a change to each result, batchSize to a transaction. With no
// results it does not take the writer.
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
