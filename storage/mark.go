package storage

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/veglia-bot/veglia/core/system/safefile"
)

const (
	markFile = "COMMITS"
	markSize = 20
	// lastCommitKey is written by every commit. Without it, a merge would drop all trace of a newest commit that only
	// deleted, and that commit would seem lost.
	lastCommitKey = "\x00commit"
)

var errBadMark = errors.New("the mark fails its checksum")

// mark says which commits the store must have: those numbered above since, up to last. Badger cannot tell a log
// that was cut by a crash from one that was damaged, and drops the rest of either.
//
// The mark is written after each commit is on disk, and is not synced. So a crash or a power cut can leave it behind
// the store, which is harmless, but never ahead.
type mark struct{ since, last uint64 }

func (m mark) encode() []byte {
	data := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, m.since), m.last)
	return binary.BigEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

// readMark fails with fs.ErrNotExist for a store that is new or from a release that kept no mark.
func readMark(dir string) (mark, error) {
	data, err := os.ReadFile(filepath.Join(dir, markFile))
	if err != nil {
		return mark{}, err
	}
	if len(data) != markSize || crc32.Checksum(data[:16], castagnoli) != binary.BigEndian.Uint32(data[16:]) {
		return mark{}, errBadMark
	}
	return mark{binary.BigEndian.Uint64(data), binary.BigEndian.Uint64(data[8:])}, nil
}

// openMark opens the mark's file for writing. If the file is missing, it is made with the mark given.
func openMark(dir string, first mark) (*os.File, error) {
	path := filepath.Join(dir, markFile)
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if !errors.Is(err, fs.ErrNotExist) {
		return file, err
	}
	if err := safefile.Replace(path, string(first.encode())); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY, 0)
}
