package storage

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// migrationBatch bounds the keys that one transaction moves.
const migrationBatch = 200

// namedKeys are the keys in which a job's or a mailbox's name follows a prefix. Format 1 has the name as it was
// spelled, and format 2 as core.FoldName gives it.
type namedKeys struct {
	prefix string
	// fold gives the new form of what follows the prefix.
	fold func(string) string
	// merge joins the values of two keys that become one. It is nil for an index, which has no values.
	merge func(a, b []byte) ([]byte, bool)
}

func keysWithNames() []namedKeys {
	return []namedKeys{
		{"run#job/", foldIndex, nil}, {"run#unfinished/", foldIndex, nil},
		{"task#job/", foldIndex, nil}, {"task#open/", foldIndex, nil},
		{"letter#to/", foldIndex, nil}, {"letter#unread/", foldIndex, nil},
		{"notes#", foldIndex, nil}, {"grant#", foldIndex, nil},
		{"job-spending/", core.FoldName, mergeAs(mergeSpending)},
		{"job/", core.FoldName, mergeAs(mergeJobStates)},
		{"mail-queue/", core.FoldName, mergeAs(mergeQueues)},
	}
}

// foldIndex folds an index's name, and leaves the record's number after it as it is.
func foldIndex(key string) string {
	name, _, _ := strings.Cut(key, "\x00")
	return core.FoldName(name) + key[len(name):]
}

// migrate brings the records of an earlier format to the present one. It leaves alone what is already so, and each
// key moves within one transaction. After a crash it can therefore simply run again.
//
// Format 3 only adds to format 2: changes, and runs that work in private copies. A release of format 2 would resume
// such a run in the owner's checkout. Format 4 adds two indexes, and tickets that are the owner's or on hold, which a
// release of format 3 would give to an agent as its own work.
func (s *Store) migrate() error {
	for _, keys := range keysWithNames() {
		if err := s.inBatches(keys.foldBatch); err != nil {
			return err
		}
	}
	if err := s.indexFailedRuns(); err != nil {
		return err
	}
	if err := s.inBatches(dropSpendingIndex); err != nil {
		return err
	}
	return s.indexMailBySender()
}

// dropSpendingIndex removes the next keys of an index that format 4 does without.
func dropSpendingIndex(data core.KeyValues, past string) (last string, more bool, err error) {
	const prefix = "job-spending#"
	dropped := 0
	scanErr := data.Scan(core.KeyRange{Prefix: prefix, Past: past}, func(key string, _ []byte) bool {
		last, err = key[len(prefix):], data.Delete(key)
		dropped++
		return err == nil && dropped < migrationBatch
	})
	return last, dropped == migrationBatch, errors.Join(scanErr, err)
}

// inBatches calls batch in one transaction after another, each time past the last key of the one before.
func (s *Store) inBatches(batch func(data core.KeyValues, past string) (last string, more bool, err error)) error {
	for past, more := "", true; more; {
		if err := s.write(func(data *keyValues) (err error) {
			past, more, err = batch(data, past)
			return err
		}, func() {}); err != nil {
			return err
		}
	}
	return nil
}

// foldBatch moves the next keys after past. It returns the last that it looked at, and whether there may be more.
func (k namedKeys) foldBatch(data core.KeyValues, past string) (last string, more bool, err error) {
	moved := 0
	scanErr := data.Scan(core.KeyRange{Prefix: k.prefix, Past: past}, func(key string, _ []byte) bool {
		last = key[len(k.prefix):]
		if folded := k.fold(last); folded != last {
			err = k.move(data, key, k.prefix+folded)
			moved++
		}
		return err == nil && moved < migrationBatch
	})
	return last, moved == migrationBatch, errors.Join(scanErr, err)
}

func (k namedKeys) move(data core.KeyValues, from, to string) error {
	var value []byte
	if k.merge != nil {
		moving, movingErr := data.Get(from)
		present, presentErr := data.Get(to)
		if err := errors.Join(movingErr, presentErr); err != nil {
			return err
		}
		value = moving
		if present != nil {
			var merged bool
			if value, merged = k.merge(present, moving); !merged {
				// One of the two is damaged. Both stay, and whoever reads that one tells the owner.
				return nil
			}
		}
	}
	return errors.Join(data.Set(to, value), data.Delete(from))
}

// mergeAs makes a merge of stored values from one of records.
func mergeAs[V any](merge func(a, b V) V) func(a, b []byte) ([]byte, bool) {
	return func(a, b []byte) ([]byte, bool) {
		var first, second V
		if json.Unmarshal(a, &first) != nil || json.Unmarshal(b, &second) != nil {
			return nil, false
		}
		merged, err := json.Marshal(merge(first, second))
		return merged, err == nil
	}
}

func mergeSpending(a, b core.Spending) core.Spending {
	a.Runs, a.Cost = a.Runs+b.Runs, a.Cost.Plus(b.Cost)
	return a
}

func mergeQueues(a, b core.MailQueue) core.MailQueue {
	a.Depth += b.Depth
	a.Oldest, a.Moved = core.Earliest(a.Oldest, b.Oldest), core.Earliest(a.Moved, b.Moved)
	a.Stalled = a.Stalled && b.Stalled
	return a
}

// mergeJobStates keeps the state of the spelling that last ran, and takes from the other what that one lacks.
func mergeJobStates(latest, other core.JobState) core.JobState {
	if other.LastEnded.After(latest.LastEnded) {
		latest, other = other, latest
	}
	// Only the spelling that was last in the config has a schedule.
	if latest.Schedule == "" {
		latest.Schedule, latest.Claimed = other.Schedule, other.Claimed
	}
	if latest.Session == "" {
		latest.Session, latest.Host = other.Session, other.Host
	}
	latest.Commit, latest.Briefed = cmp.Or(latest.Commit, other.Commit), cmp.Or(latest.Briefed, other.Briefed)
	return latest
}
