package copies

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// purge removes from the slot all that the plan does not have or the earlier manifest does not vouch for. It gives the
// manifest of what is left.
func (s *slot) purge(ctx context.Context, p *plan, earlier *manifest) (*manifest, error) {
	if err := s.clearAroundRoot(); err != nil {
		return nil, err
	}
	root, err := s.openRoot()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	present, parents := newManifest(), set{}
	for _, name := range p.borrowed {
		parents.addParents(name)
	}
	return present, disk.Walk(ctx, root, "", func(entry disk.Entry) (bool, error) {
		tracked, isTracked := p.tracked[entry.Path]
		lent, isLent := p.lent[entry.Path]
		switch {
		case entry.IsDir():
			if p.folders[entry.Path] || parents[entry.Path] || tracked.Mode == moduleMode || lent.mode.IsDir() {
				present.addFolder(entry.Path)
				return true, resetFolder(entry)
			}
		case isTracked:
			if one := sealOf(entry.Path, tracked.Mode+tracked.Hash, entry); earlier.tracked[one] {
				present.add(present.tracked, entry.Path, one)
				return false, nil
			}
		case isLent:
			if one := sealOf(entry.Path, lent.stamp, entry); earlier.borrowed[one] {
				present.add(present.borrowed, entry.Path, one)
				return false, nil
			}
		}
		return false, disk.Remove(entry.Parent, entry.Name())
	})
}

func resetFolder(entry disk.Entry) error {
	if entry.Mode() == fs.ModeDir|0o755 {
		return nil
	}
	return entry.Parent.Chmod(entry.Name(), 0o755)
}

// clearAroundRoot leaves the slot with one folder, the copy's top. A run that had no sandbox could write beside it.
func (s *slot) clearAroundRoot() error {
	if err := os.MkdirAll(s.folder, 0o700); err != nil {
		return err
	}
	parent, err := os.OpenRoot(s.folder)
	if err != nil {
		return err
	}
	defer parent.Close()
	entries, err := os.ReadDir(s.folder)
	for _, entry := range entries {
		if entry.Name() != s.Name || !entry.IsDir() {
			err = errors.Join(err, disk.Remove(parent, entry.Name()))
		}
	}
	return errors.Join(err, parent.MkdirAll(s.Name, 0o755))
}
