package copies

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// vacate makes sure that building in the slot loses nothing.
func (s *slot) vacate(ctx context.Context) error {
	if !s.holds(s.Change) {
		return nil
	}
	stored, isKnown := s.store.readRecord(s.Change)
	if !isKnown && s.IsKept {
		return nil
	}
	if !s.IsKept && (!isKnown || s.store.slotOf(stored) == s.folder) {
		if _, err := s.keep(ctx, true); err != nil {
			if ctx.Err() != nil {
				return err
			}
			s.LeftOut = []string{""}
			s.trouble(core.Say("copies.moved_aside").With("Folder", s.store.leftFolder(s.Change)).Because(err))
		}
	}
	for _, name := range union(s.LeftOut) {
		if err := s.moveOut(name); err != nil {
			return err
		}
	}
	s.IsOutdated = s.IsOutdated || len(s.LeftOut) > 0
	s.IsKept, s.LeftOut = true, nil
	return s.save()
}

// moveOut moves a path of the copy to its change's folder of what was left. A git folder is renamed, so that the
// owner's git does not use its settings.
func (s *slot) moveOut(name string) error {
	root, err := s.openRoot()
	if err != nil {
		return nil
	}
	defer root.Close()
	for above := parentOf(name); above != ""; above = parentOf(above) {
		if info, err := root.Lstat(above); err != nil || !info.IsDir() {
			return nil
		}
	}
	from := filepath.Join(s.root(), name)
	info, err := os.Lstat(from)
	if err != nil {
		return nil
	}
	if info.IsDir() {
		// If either fails, there is nothing of the kind or the move fails too.
		_, _ = os.Chmod(from, 0o700), os.Rename(filepath.Join(from, ".git"), filepath.Join(from, "git-folder"))
	}
	// The path becomes one name, so that no link which was moved there earlier is followed.
	folder := s.store.leftFolder(s.Change)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	flat := strings.ReplaceAll(strings.ReplaceAll("/"+cmp.Or(name, s.Name), "/.git", "/git-folder")[1:], "/", "_")
	to := filepath.Join(folder, flat[max(len(flat)-200, 0):])
	for number, first := 2, to; ; number++ {
		if _, err := os.Lstat(to); err != nil {
			return os.Rename(from, to)
		}
		to = first + "." + strconv.Itoa(number)
	}
}

// Collect keeps what a run left whose ending was lost, and gives the change's revision. That is nil if nothing is known
// of the change, or its copy is open.
func (s *Store) Collect(ctx context.Context, spec Spec) (*core.Revision, error) {
	unlock, err := s.locks.lock(ctx, "open "+spec.Change.String())
	if err != nil {
		return nil, err
	}
	defer unlock()
	stored, isKnown := s.readRecord(spec.Change)
	if !isKnown || s.isOpen(func(open *use) bool { return open.change == spec.Change }) {
		return nil, nil
	}
	if err := s.collect(ctx, spec.Environ, spec.Change, s.slotOf(stored)); err != nil {
		return nil, err
	}
	stored, _ = s.readRecord(spec.Change)
	revision, err := describe(ctx, spec, stored.Content)
	if err != nil {
		return nil, err
	}
	return &revision, nil
}

// collect keeps what a slot holds of a change, if that has not happened.
func (s *Store) collect(ctx context.Context, environ []string, id core.ChangeID, folder string) error {
	if folder == "" {
		return nil
	}
	return s.locks.with(ctx, folder, func() (err error) {
		if one := s.slotAt(folder, environ); one.holds(id) && !one.IsKept {
			_, err = one.keep(ctx, true)
		}
		return err
	})
}

func (s *Store) isOpen(matches func(*use) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(s.inUse)), matches)
}
