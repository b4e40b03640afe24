package copies

import (
	"crypto/sha256"
	"encoding/binary"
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
