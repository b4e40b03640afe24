package copies

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// seal is a digest of a file's path, of where its content came from, and of its stamp when Veglia wrote it.
type seal [16]byte

func sealOf(path, origin string, info fs.FileInfo) seal {
	sum := sha256.Sum256([]byte(path + "\x00" + origin + disk.Stamp(info)))
	return seal(sum[:len(seal{})])
}

// manifest vouches for the files that Veglia wrote in a copy, as long as nothing has touched them.
type manifest struct {
	mu                sync.Mutex
	tracked, borrowed map[seal]bool
	// paths are known only for a manifest that is being made.
	paths set
}

func newManifest() *manifest {
	return &manifest{tracked: map[seal]bool{}, borrowed: map[seal]bool{}, paths: set{}}
}

// vouches reports whether a file is still what git wrote for an entry of a tree.
func (m *manifest) vouches(path string, entry object, info fs.FileInfo) bool {
	return m.tracked[sealOf(path, entry.Mode+entry.Hash, info)]
}

func (m *manifest) addTracked(path string, entry object, info fs.FileInfo) {
	m.add(m.tracked, path, sealOf(path, entry.Mode+entry.Hash, info))
}

func (m *manifest) add(to map[seal]bool, path string, one seal) {
	m.mu.Lock()
	defer m.mu.Unlock()
	to[one], m.paths[path] = true, true
}

func (m *manifest) addFolder(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.paths[path] = true
}

func (m *manifest) has(path string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.paths[path]
}

// readManifest gives one that vouches for less, or for nothing, if the file is damaged or missing.
func (s *slot) readManifest() *manifest {
	stored, _ := os.ReadFile(s.own("manifest"))
	const header = 4
	if len(stored) < header {
		return newManifest()
	}
	count, stored := len(stored)/len(seal{}), stored
	trackedCount := min(int(binary.LittleEndian.Uint32(stored)), count)
	m := &manifest{tracked: make(map[seal]bool, trackedCount), borrowed: make(map[seal]bool, count-trackedCount)}
	for one := range slices.Chunk(stored[header:], len(seal{})) {
		switch {
		case len(one) < len(seal{}):
		case len(m.tracked) < trackedCount:
			m.tracked[seal(one)] = true
		default:
			m.borrowed[seal(one)] = true
		}
	}
	return m
}

func (s *slot) writeManifest(m *manifest) error {
	stored := binary.LittleEndian.AppendUint32(nil, uint32(len(m.tracked)))
	for _, seals := range []map[seal]bool{m.tracked, m.borrowed} {
		for one := range seals {
			stored = append(stored, one[:]...)
		}
	}
	return os.WriteFile(s.own("manifest"), stored, 0o600)
}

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
