package disk

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
)

// The layout of versions 2 and 3 of git's index, with SHA-1.
const (
	indexHeader   = 12
	indexChecksum = 20
	entryFlagsAt  = 60
	entryExtended = 0x4000
	entryNameBits = 0x0FFF
)

// Tracked gives the absolute paths in the index, without the milliseconds that starting git takes.
// It fails on an index in any but the usual format.
func (r Repo) Tracked() (names []string, ok bool) {
	gitDir := filepath.Join(r.Root, ".git")
	if elsewhere, isLinked := strings.CutPrefix(Peek(gitDir), "gitdir: "); isLinked {
		gitDir = Abs(r.Root, strings.TrimSpace(elsewhere))
	}
	name := filepath.Join(gitDir, "index")
	if info, err := os.Stat(name); r.Root == "" || err != nil || !info.Mode().IsRegular() {
		return nil, false
	}
	index, err := os.ReadFile(name)
	if err != nil || len(index) < indexHeader || string(index[:7]) != "DIRC\x00\x00\x00" || index[7] != 2 && index[7] != 3 {
		return nil, false
	}
	rest := index[indexHeader:]
	for range binary.BigEndian.Uint32(index[8:]) {
		path, size := indexEntry(rest)
		if size == 0 {
			return nil, false
		}
		names, rest = append(names, r.Root+separator+filepath.FromSlash(string(path))), rest[size:]
	}
	// An extension in lower case, as in a split or sparse index, changes what the entries mean.
	for len(rest) > indexChecksum && rest[0] >= 'A' && rest[0] <= 'Z' {
		rest = rest[min(8+int64(binary.BigEndian.Uint32(rest[4:])), int64(len(rest))):]
	}
	return names, len(rest) == indexChecksum
}

// indexEntry reads the first entry. Its size is zero if there is no sound one.
func indexEntry(entries []byte) (path []byte, size int) {
	start := entryFlagsAt + 2
	if len(entries) < start {
		return nil, 0
	}
	flags := binary.BigEndian.Uint16(entries[entryFlagsAt:])
	if flags&entryExtended != 0 {
		start += 2
	}
	end := start + int(flags&entryNameBits)
	if size = (end + 8) &^ 7; size > len(entries) || end == start || entries[end] != 0 {
		return nil, 0
	}
	return entries[start:end], size
}
