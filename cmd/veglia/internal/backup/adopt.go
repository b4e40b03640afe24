package backup

import (
	"cmp"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

const (
	// A store that was lost gave out numbers that nobody knows, if it lived on another machine. The new generation
	// skips numbersPerMinute for the age of the backup, and then goes on to a round number at least leastGap further.
	numbersPerMinute = 10
	leastGap         = 1000

	batchSize = 100
)

// Adopt makes a store fit to take the place of a newer one, so that nothing which that one did is done again and no
// restriction is lifted. taken is when the store was copied, or zero if that is not known. last is the newer store's
// carryover, or nil. Adopt returns the carryover that goes with the store from now on.
//
// The generation is stored last, so Adopt can be called again after it has failed.
func Adopt(store core.Store, last *Carryover, taken, now time.Time) (next *Carryover, err error) {
	var consequences []core.Phrase
	if last == nil {
		last = &Carryover{}
		consequences = append(consequences, core.Say("backup.since_unknown"))
	}
	if err := finishWhatWasDue(store, slices.MaxFunc([]time.Time{now, last.At}, time.Time.Compare)); err != nil {
		return nil, err
	}
	removed, err := removeAgain(store, last)
	if err != nil {
		return nil, err
	}
	if removed > 0 {
		consequences = append(consequences, core.Say("backup.removals_kept").Counting(removed))
	}
	err = store.Update(func(tx *core.Tx) error {
		carryOver(tx, last)
		if !tx.Pause().Get().IsZero() {
			consequences = append(consequences, core.Say("backup.pause_kept"))
		}
		if tx.Changes().Count(core.ShownChanges) > 0 {
			consequences = append(consequences, core.Say("backup.changes_behind"))
		}
		event, _ := core.First(tx.Journal().Newest())
		taken = cmp.Or(taken, event.At)
		loss, skipped := core.Say("backup.started_empty"), uint64(0)
		if !taken.IsZero() {
			loss = core.Say("backup.period_lost").WithTime("From", taken)
			skipped = uint64(max(now.Sub(taken).Minutes(), 0) * numbersPerMinute)
		}
		highest := max(last.Highest, core.HighestNumber(tx)+skipped)
		tx.BeginGeneration(core.Generation{
			Floor: (highest/leastGap + 2) * leastGap, Restored: now,
			Untold: slices.Insert(consequences, 0, loss.WithTime("To", now)),
		})
		banAgain(tx, last.Bans)
		// What the backup is too old to have was not removed by the owner.
		next = Carryover{At: now, RemovedOwners: last.RemovedOwners, RevokedGrants: last.RevokedGrants}.Updated(tx)
		return nil
	})
	return next, err
}

// finishWhatWasDue keeps the slots up to an instant, and the chat inputs that were waiting, from being acted on. The
// newer store may have done so.
func finishWhatWasDue(store core.Store, until time.Time) error {
	if _, err := changeEach(store, func(tx *core.Tx) []core.JobState {
		return slices.DeleteFunc(slices.Collect(tx.JobStates().All()), func(state core.JobState) bool {
			return state.Schedule == "" || state.Claimed.After(until)
		})
	}, func(tx *core.Tx, state core.JobState) {
		state.Claimed = until
		tx.JobStates().Put(state)
	}); err != nil {
		return err
	}
	_, err := changeEach(store, func(tx *core.Tx) []core.InboxEntry {
		return slices.Collect(tx.Inbox().In(core.UnfinishedInputs))
	}, func(tx *core.Tx, entry core.InboxEntry) {
		entry.Executed, entry.Done = true, true
		tx.Inbox().Put(entry)
	})
	return err
}

// removeAgain removes the grants and owners that have been removed since the backup, and counts them.
func removeAgain(store core.Store, last *Carryover) (int, error) {
	grants, err := changeEach(store, func(tx *core.Tx) []core.Grant {
		return slices.DeleteFunc(slices.Collect(tx.Grants().All()), func(grant core.Grant) bool {
			return !slices.Contains(last.RevokedGrants, refOf(grant))
		})
	}, func(tx *core.Tx, grant core.Grant) { tx.Grants().Delete(grant.ID) })
	if err != nil {
		return 0, err
	}
	owners, err := changeEach(store, func(tx *core.Tx) []core.Owner {
		return slices.DeleteFunc(slices.Collect(tx.PairedOwners().All()), func(owner core.Owner) bool {
			return !last.hasRemoved(owner)
		})
	}, func(tx *core.Tx, owner core.Owner) { tx.PairedOwners().Delete(owner.ID()) })
	return grants + owners, err
}

// carryOver adds the newer store's pause, owners and spending, and closes a pairing that may have been used since.
func carryOver(tx *core.Tx, last *Carryover) {
	tx.Pause().Put(tx.Pause().Get().Plus(last.Pause))
	last.StoreUnstored(tx)
	for _, owner := range last.Owners {
		tx.PairedOwners().Put(owner)
	}
	if spent, _ := tx.DaySpending().Get(last.Spent.Day); spent.Cost.Dollars < last.Spent.Cost.Dollars {
		tx.DaySpending().Put(last.Spent)
	}
	tx.Pairing().Put(core.Pairing{})
}

// banAgain comes after the new generation has begun, so that no ban gets a number which the newer store gave out.
func banAgain(tx *core.Tx, bans []core.Grant) {
	for _, ban := range bans {
		if old, found := tx.GrantFor(ban.Job, ban.Scope); found {
			tx.Grants().Delete(old.ID)
		}
		tx.AddGrant(ban)
	}
}

// changeEach changes the records that find gives, a few to a transaction, and counts them.
func changeEach[V any](store core.Store, find func(*core.Tx) []V, change func(*core.Tx, V)) (int, error) {
	records, err := core.Read(store, find)
	if err != nil {
		return 0, err
	}
	for batch := range slices.Chunk(records, batchSize) {
		if err := store.Update(func(tx *core.Tx) error {
			for _, record := range batch {
				change(tx, record)
			}
			return nil
		}); err != nil {
			return 0, err
		}
	}
	return len(records), nil
}
