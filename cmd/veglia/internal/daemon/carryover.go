package daemon

import (
	"errors"
	"io/fs"
	"reflect"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/trouble"
)

// applyCarryover gives the store what the carryover has and it lacks. That is a pause which it had refused, or
// everything if the store was put in place by other means than restore.
func (k *storeKeeper) applyCarryover() error {
	cfg := k.live.Current()
	last, err := backup.ReadCarryover(cfg)
	if unreadable, ok := errors.AsType[*fs.PathError](err); ok && !errors.Is(err, fs.ErrNotExist) {
		k.troubles.Record(core.Say("store.remade").With("File", unreadable.Path))
	}
	if last == nil {
		k.carryover = &backup.Carryover{}
		return nil
	}
	isAhead, err := core.Read(k.store, last.IsAheadOf)
	if err != nil {
		return err
	}
	if !isAhead {
		k.carryover = last
		return k.store.Update(func(tx *core.Tx) error {
			last.StoreUnstored(tx)
			return nil
		})
	}
	if k.carryover, err = backup.Adopt(k.store, last, time.Time{}, k.clock.Now()); err != nil {
		return err
	}
	return k.carryover.Write(cfg)
}

// saveCarryover brings the carryover up to date with the store.
func (k *storeKeeper) saveCarryover() {
	k.mu.Lock()
	defer k.mu.Unlock()
	next, err := core.Read(k.store, k.carryover.Updated)
	if err == nil {
		err = k.replaceCarryover(*next)
	}
	if !hasOwnCondition(err) {
		k.troubles.Check(trouble.Condition{Name: "carryover", Trouble: core.Say("backup.carryover_failed")}, err)
	}
}

// saveUnstoredPause does not read the store, which may be damaged.
func (k *storeKeeper) saveUnstoredPause() {
	k.mu.Lock()
	defer k.mu.Unlock()
	// The answer to the pause already says that a restart may end it.
	_ = k.replaceCarryover(*k.carryover)
}

// replaceCarryover adds the unstored pause, and writes the file if anything has changed. The caller holds mu.
func (k *storeKeeper) replaceCarryover(next backup.Carryover) error {
	next.Unstored = core.Pause{}
	if k.unstoredPause != nil {
		next.Unstored = k.unstoredPause()
	}
	if reflect.DeepEqual(&next, k.carryover) {
		return nil
	}
	next.At = k.clock.Now()
	if err := next.Write(k.live.Current()); err != nil {
		return err
	}
	k.carryover = &next
	return nil
}
