package copies

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// Collect keeps what a run left whose ending was lost, and gives the change's revision. That is nil if nothing is known
// of the change, or its copy is open.
func (s *Store) Collect(ctx context.Context, spec Spec) (*core.Revision, error) {
	unlock, err := s.locks.lock(ctx, "open "+spec.Change.String())
	if err != nil {
		return nil, err
	}
	defer unlock()
	if s.isOpen(func(open *use) bool { return open.change == spec.Change }) {
		return nil, nil
	}
	troubles, err := s.collect(ctx, spec)
	if spec.OnTrouble != nil {
		for _, one := range troubles {
			spec.OnTrouble(one)
		}
	}
	if err != nil {
		return nil, err
	}
	stored, err := s.readOrFindRecord(ctx, spec)
	if err != nil || !stored.isKnown() {
		return nil, err
	}
	revision, err := describe(ctx, spec, stored.Content)
	if err != nil {
		return nil, err
	}
	return &revision, nil
}

// readOrFindRecord rebuilds a missing record, if the job's folder leads to the change's refs.
func (s *Store) readOrFindRecord(ctx context.Context, spec Spec) (record, error) {
	stored, err := s.readRecord(spec.Change)
	if err != nil || stored.isKnown() || spec.Dir == "" {
		return stored, err
	}
	from, _, err := readCheckout(ctx, spec)
	if errors.Is(err, ErrInPlace) {
		return stored, nil
	}
	if err == nil {
		err = s.findLost(ctx, spec, from)
	}
	if err != nil {
		return stored, err
	}
	return s.readRecord(spec.Change)
}

// collect keeps what the last copy of a change holds, if that has not happened. Without a record it looks in all slots.
func (s *Store) collect(ctx context.Context, spec Spec) (troubles []core.Phrase, _ error) {
	stored, err := s.readRecord(spec.Change)
	if err != nil {
		return nil, err
	}
	last := s.slotOf(stored)
	folders := []string{last}
	if last == "" {
		folders = slices.DeleteFunc(s.slotFolders(), func(folder string) bool {
			return !s.slotAt(folder, nil).holds(spec.Change)
		})
	}
	for _, folder := range folders {
		err = errors.Join(err, s.locks.with(ctx, folder, func() (err error) {
			one := s.slotAt(folder, spec.Environ)
			if one.unreadable != nil {
				one.Change = spec.Change
				err = one.giveUpKeeping(ctx, one.unreadable)
			} else if one.holds(spec.Change) && !one.IsKept {
				_, err = one.keep(ctx, true)
			}
			troubles = append(troubles, one.troubles...)
			return err
		}))
	}
	return troubles, err
}

func (s *Store) isOpen(matches func(*use) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(slices.Collect(maps.Values(s.inUse)), matches)
}
