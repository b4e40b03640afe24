package repos

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/core/system/safefile"
)

// sweptKeptFor is how long the copies of swept files stay.
const sweptKeptFor = 30 * 24 * time.Hour

// Keeper has the snapshots of one machine's open sandboxes. It stores each, so that a crash only delays its sweep.
type Keeper struct {
	// Dir is a folder that no run sees.
	Dir string

	mu   sync.Mutex
	open []*Snapshot
}

// Take records a scope before its run starts. Release must follow.
func (k *Keeper) Take(ctx context.Context, scope Scope) (*Snapshot, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	taken, err := take(ctx, scope, k.open)
	if err != nil {
		return nil, err
	}
	taken.storedAt = filepath.Join(k.Dir, "snapshots", rand.Text()+".json")
	if err := taken.store(); err != nil {
		return nil, err
	}
	k.open = append(k.open, taken)
	return taken, nil
}

func (s *Snapshot) store() error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	return safefile.WritePrivate(s.storedAt, string(text))
}

// Sweep undoes what a run that is still working has planted so far.
func (k *Keeper) Sweep(s *Snapshot) (Swept, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.sweep(s)
}

// Release is the last sweep, once none of the run's processes is left.
func (k *Keeper) Release(s *Snapshot) (Swept, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.open = slices.DeleteFunc(k.open, func(one *Snapshot) bool { return one == s })
	swept, err := k.sweep(s)
	return swept, errors.Join(err, os.Remove(s.storedAt))
}

func (k *Keeper) sweep(s *Snapshot) (Swept, error) {
	// A sweep is never cut short: a run that was stopped needs it most.
	name := time.Now().Format("2006-01-02-150405-") + rand.Text()[:4]
	return s.sweep(context.Background(), filepath.Join(k.Dir, "swept", name))
}

// Accept takes what is now at and below some paths for the owner's, because they allowed the change.
func (k *Keeper) Accept(changed []string) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, s := range k.open {
		seen := s.scan()
		maps.DeleteFunc(s.Files, func(path string, _ file) bool { return paths.WithinAny(changed, path) })
		for path, now := range seen.files {
			if paths.WithinAny(changed, path) {
				s.Files[path] = now
			}
		}
		err = errors.Join(err, s.store())
	}
	return err
}

// ReleaseLeftovers does the sweeps that a crash prevented, and removes old copies. No sandbox may be open.
func (k *Keeper) ReleaseLeftovers() (all []Swept, err error) {
	// A folder that cannot be listed has nothing to do.
	old, _ := filepath.Glob(filepath.Join(k.Dir, "swept", "*"))
	for _, folder := range old {
		if info, statErr := os.Stat(folder); statErr == nil && time.Since(info.ModTime()) > sweptKeptFor {
			err = errors.Join(err, os.RemoveAll(folder))
		}
	}
	stored, _ := os.ReadDir(filepath.Join(k.Dir, "snapshots"))
	for _, entry := range stored {
		left := &Snapshot{storedAt: filepath.Join(k.Dir, "snapshots", entry.Name())}
		text, readErr := os.ReadFile(left.storedAt)
		if readErr != nil || filepath.Ext(entry.Name()) != ".json" || json.Unmarshal(text, left) != nil {
			// A crash left this draft before the run began.
			err = errors.Join(err, readErr, os.Remove(left.storedAt))
			continue
		}
		swept, sweepErr := k.Release(left)
		if err = errors.Join(err, sweepErr); len(swept.Paths) > 0 {
			all = append(all, swept)
		}
	}
	return all, err
}
