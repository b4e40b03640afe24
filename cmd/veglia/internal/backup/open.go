package backup

import (
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/storage"
)

// OpenStore opens the data folder's store, and makes one only in a folder that has never had one. Its errors say how
// to restore.
func OpenStore(cfg *config.Config) (*storage.Store, error) {
	if !storage.Exists(cfg.StoreDir()) && HasBeenUsed(cfg) {
		return nil, Explain(cfg, storage.Missing(cfg.StoreDir()))
	}
	store, err := storage.Open(cfg.StoreDir())
	if errors.Is(err, storage.ErrInUse) {
		return nil, err
	}
	if err != nil {
		return nil, Explain(cfg, err)
	}
	ignoreDamage(store)
	if err := store.Update(beginFirstGeneration); err != nil {
		// The store refuses to close for the reason for which it refused the write.
		_ = store.Close()
		return nil, Explain(cfg, err)
	}
	return store, nil
}

// beginFirstGeneration tags a new store. One with numbers and no tag is from an earlier release, and stays so, since
// its buttons have no tag either.
func beginFirstGeneration(tx *core.Tx) error {
	if tx.Generation().Get().Tag == "" && core.HighestNumber(tx) == 0 {
		tx.BeginGeneration(core.Generation{})
	}
	return nil
}

// HasBeenUsed reports whether the data folder has a store, or shows that it had one.
func HasBeenUsed(cfg *config.Config) bool {
	hasFiles := func(dir string) bool {
		entries, err := os.ReadDir(dir)
		return err == nil && len(entries) > 0
	}
	_, err := os.Lstat(carryoverPath(cfg))
	return err == nil || storage.Exists(cfg.StoreDir()) ||
		slices.ContainsFunc(append(folders(cfg), dailyDir(cfg)), hasFiles)
}

// Explain says what is wrong with a store and, unless it only lacks room, how to restore it.
func Explain(cfg *config.Config, err error) core.Phrase {
	problem, isPhrase := errors.AsType[core.Phrase](err)
	if !isPhrase {
		problem = core.Say("store.unusable").Because(err)
	}
	if errors.Is(err, storage.ErrDiskFull) || errors.Is(err, storage.ErrNoInodes) {
		return problem
	}
	for _, daily := range dailyBackups(cfg) {
		if hasWholeRecords(daily.path) {
			return core.Say("store.restore_backup").Because(problem).
				With("File", asShellWord(daily.path)).WithTime("When", daily.taken)
		}
	}
	return core.Say("store.restore_other").Because(problem)
}

func asShellWord(path string) string {
	if strings.ContainsAny(path, " '&;()") {
		return `"` + path + `"`
	}
	return path
}
