package daemon

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/backup"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage"
)

// errAlreadyRunning means that the data folder is locked.
var errAlreadyRunning = core.Say("daemon.already_running")

// storeKeeper holds the data folder and the store of a daemon or a worker, and tells the owner what goes wrong with
// them.
type storeKeeper struct {
	store *storage.Store
	// generation is the tag of the store's generation.
	generation string

	live     *config.Live
	clock    core.Clock
	troubles *trouble.Tracker
	// lock is on the data folder, so that it holds even if the store's folder is deleted.
	lock   io.Closer
	damage *damagedRecords
	// unstoredPause is the engine's. It is nil on a worker.
	unstoredPause func() core.Pause
	// updates is signalled after each commit.
	updates api.Updates

	// mu is held from reading the store until the carryover is written.
	mu        sync.Mutex
	carryover *backup.Carryover
}

// openKeeper locks the data folder against a second daemon, and opens the store.
func openKeeper(live *config.Live, clock core.Clock, troubles *trouble.Tracker) (_ *storeKeeper, err error) {
	cfg := live.Current()
	if err := makePrivate(cfg.DataDir); err != nil {
		return nil, err
	}
	k := &storeKeeper{live: live, clock: clock, troubles: troubles}
	if k.lock, err = storage.Lock(cfg.DataDir); err == nil {
		if k.store, err = backup.OpenStore(cfg); err != nil {
			k.lock.Close()
		}
	}
	if errors.Is(err, storage.ErrInUse) {
		return nil, errAlreadyRunning.With("Dir", cfg.DataDir)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range k.store.Remade() {
		troubles.Record(core.Say("store.remade").With("File", filepath.Join(cfg.StoreDir(), name)))
	}

	k.damage = newDamagedRecords(k.store, troubles)
	observer := storage.Observer{Refusing: k.noteRefusal, Damaged: k.damage.note, Committed: k.updates.Signal}
	k.store.Observe(observer)
	if err = k.applyCarryover(); err == nil {
		k.generation, err = core.Read(k.store, func(tx *core.Tx) string { return tx.Generation().Get().Tag })
	}
	if err != nil {
		return nil, errors.Join(err, k.store.Close(), k.lock.Close())
	}
	observer.Watches, observer.Changed = backup.IsCarriedOver, k.saveCarryover
	k.store.Observe(observer)
	k.saveCarryover()
	return k, nil
}

func (k *storeKeeper) noteRefusal(reason error) {
	refusing := trouble.Condition{Name: "store", Trouble: core.Say("store.refusing"), Blocks: true, Alert: true}
	if reason != nil {
		reason = backup.Explain(k.live.Current(), reason)
	}
	k.troubles.Check(refusing, reason)
}

func (k *storeKeeper) close() error {
	if k.store.Check() == nil {
		k.saveCarryover()
	}
	err := k.store.Close()
	if err != nil {
		err = backup.Explain(k.live.Current(), err)
	}
	return errors.Join(err, k.lock.Close())
}

// makePrivate creates a folder that only the user can open, or restricts an existing one in the same way.
func makePrivate(dir string) error {
	const ownerOnly = 0o700
	if err := errors.Join(os.MkdirAll(dir, ownerOnly), os.Chmod(dir, ownerOnly)); err != nil {
		return core.Say("daemon.data_dir").With("Dir", dir).With("Error", err.Error())
	}
	return nil
}
