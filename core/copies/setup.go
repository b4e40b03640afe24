package copies

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// setupStage says how far the job's setup command is in a copy. It is zero in a new copy of a job that has
// none. The numbers are stored.
type setupStage int

const (
	// setupAwaited is a copy in which the command has not finished, so no agent has run there.
	setupAwaited setupStage = iota + 1
	setupDone
)

// IsNew reports whether the job's setup command has yet to run in the copy.
func (c *Copy) IsNew() bool { return c.isNew }

// MarkSetUp notes that the setup command has run. What it wrote stays out of the rest, unless the run changes or stages
// it too.
func (c *Copy) MarkSetUp() error {
	ctx := context.Background()
	return c.withSlot(ctx, func(one *slot) error {
		if one.Change != 0 && one.Setup == setupAwaited {
			if err := one.noteSetup(ctx); err != nil {
				return err
			}
		}
		one.Setup, c.isNew = setupDone, false
		return one.save()
	})
}

// noteSetup remembers what the setup command has done to the files that a rest would have.
func (s *slot) noteSetup(ctx context.Context) error {
	parts, done, err := s.read()
	if err != nil {
		return err
	}
	defer done()
	written := s.readManifest()
	s.LeftBySetup = map[string]string{}
	for _, r := range parts {
		given, err := readTree(ctx, r.repo, r.Tip)
		if err != nil {
			return err
		}
		found, err := r.scan(ctx, given)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return err
		}
		for name, info := range found.files {
			if !written.vouches(r.inCopy(name), given[name], info) {
				s.LeftBySetup[r.inCopy(name)] = disk.Stamp(info)
			}
		}
		for name, entry := range given {
			if found.files[name] == nil && entry.Mode != moduleMode && !found.skipped.covers(name) {
				s.LeftBySetup[r.inCopy(name)] = ""
			}
		}
		// What it installs where git does not ignore it, such as a .venv, may also be too large or hold repositories.
		for _, name := range slices.Concat(found.tooLarge, found.nested) {
			s.LeftBySetup[r.inCopy(name)] = ""
		}
	}
	return nil
}
