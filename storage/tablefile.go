package storage

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"github.com/dgraph-io/badger/v4/fb"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/badger/v4/y"
	"google.golang.org/protobuf/proto"
)

// The files are read here, and not through Badger, because Badger maps them into memory, trusts the lengths in them,
// and ends the process from a goroutine of its own when one is wrong.

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// errBadTable means that a table could be read, and is not what Badger wrote.
var errBadTable = errors.New("the table fails its checksums")

// The bits of an entry's first byte.
const (
	inValueLog    = 1 << 1
	inTransaction = 1 << 6
	endsCommit    = 1 << 7
)

// readBuffer is how much of a file is read at a time.
const readBuffer = 64 << 10

// entry is one version of one key, in a table or a log. Its bytes are valid only while it is being visited.
type entry struct {
	// The key, followed by its version, is shared and then own.
	shared, own []byte
	flags       byte
	value       []byte
}

func (e entry) key() (name string, version uint64) {
	whole := slices.Concat(e.shared, e.own)
	return string(y.ParseKey(whole)), y.ParseTs(whole)
}

// readTable checks every byte of a table, visits its entries, and returns the number of its newest commit. A table
// is its blocks, an index of them, and the index's checksum. The last two are each followed by their length.
func readTable(file *os.File, visit func(entry)) (newest uint64, err error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	checksum, end, err := partBefore(file, info.Size())
	if err != nil {
		return 0, err
	}
	encoded, end, err := partBefore(file, end)
	if err != nil {
		return 0, err
	}
	if len(encoded) == 0 || !hasChecksum(encoded, checksum) {
		return 0, errBadTable
	}
	index := fb.GetRootAsTableIndex(encoded, 0)
	blocks := bufio.NewReaderSize(io.NewSectionReader(file, 0, end), readBuffer)
	var place fb.BlockOffset
	var block []byte
	for i := range index.OffsetsLength() {
		index.Offsets(&place, i)
		if end -= int64(place.Len()); end < 0 {
			return 0, errBadTable
		}
		block = resized(block, int(place.Len()))
		if _, err := io.ReadFull(blocks, block); err != nil {
			return 0, err
		}
		if !readBlock(block, visit) {
			return 0, errBadTable
		}
	}
	return index.MaxVersion(), nil
}

// partBefore reads the part of a table that ends, with its length, at an offset.
func partBefore(file *os.File, end int64) (part []byte, start int64, err error) {
	// No index comes near this size. A damaged length must not take all the memory.
	const longest = 4 << 20
	var length [4]byte
	if end < 4 {
		return nil, 0, errBadTable
	}
	if _, err := file.ReadAt(length[:], end-4); err != nil {
		return nil, 0, err
	}
	size := int64(binary.BigEndian.Uint32(length[:]))
	if size > min(end-4, longest) {
		return nil, 0, errBadTable
	}
	part, start = make([]byte, size), end-4-size
	_, err = file.ReadAt(part, start)
	return part, start, err
}

// readBlock reports whether a block is whole, and if so visits its entries. A block is its entries, their offsets,
// their count, a checksum of those three, and the checksum's length.
func readBlock(block []byte, visit func(entry)) bool {
	block, length := cutNumber(block)
	if length == 0 || int64(length) > int64(len(block)-4) {
		return false
	}
	block, checksum := block[:len(block)-int(length)], block[len(block)-int(length):]
	if !hasChecksum(block, checksum) {
		return false
	}
	block, count := cutNumber(block)
	entries, offsets := block[:len(block)-4*int(count)], block[len(block)-4*int(count):]
	var firstKey []byte
	for ; len(offsets) > 0; offsets = offsets[4:] {
		data := entries
		if len(offsets) > 4 {
			data = data[:binary.NativeEndian.Uint32(offsets[4:])]
		}
		// An entry has the length of what its key shares with the block's first, the length of the rest, that rest,
		// two bytes of flags, a time of expiry that is always zero, and its value.
		data = data[binary.NativeEndian.Uint32(offsets):]
		shared, keyEnd := binary.NativeEndian.Uint16(data), 4+int(binary.NativeEndian.Uint16(data[2:]))
		if firstKey == nil {
			firstKey = data[4:keyEnd]
		}
		visit(entry{shared: firstKey[:shared], own: data[4:keyEnd], flags: data[keyEnd], value: data[keyEnd+3:]})
	}
	return true
}

func cutNumber(data []byte) (before []byte, number uint32) {
	return data[:len(data)-4], binary.BigEndian.Uint32(data[len(data)-4:])
}

func hasChecksum(data, encoded []byte) bool {
	var checksum pb.Checksum
	return proto.Unmarshal(encoded, &checksum) == nil && checksum.Algo == pb.Checksum_CRC32C &&
		checksum.Sum == uint64(crc32.Checksum(data, castagnoli))
}

func resized(buffer []byte, size int) []byte {
	if cap(buffer) < size {
		return make([]byte, size)
	}
	return buffer[:size]
}
