package storage

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
)

// Badger has two kinds of log, laid out alike: one for each memtable, with the commits that are in no table yet, and
// the value logs, with the values that are too large for a table.
const (
	memtableLog = ".mem"
	valueLog    = ".vlog"
	// A log begins with the number of its encryption key, which is zero for none, and twelve random bytes.
	logHeaderSize = 20
	// An entry begins with two bytes of flags, and then the lengths of its key and value and a time of expiry.
	longestEntryHeader = 22
)

var errBadLog = errors.New("the log's header is not what Badger wrote")

// readLog visits a log's entries up to the first that is not whole, and returns the offset at which that begins.
// Badger drops everything from there on.
func readLog(file *os.File, visit func(entry)) (end int64, err error) {
	in := bufio.NewReaderSize(file, readBuffer)
	data := make([]byte, logHeaderSize)
	if _, err := io.ReadFull(in, data); err != nil {
		return 0, unlessEnd(err)
	}
	if binary.BigEndian.Uint64(data) != 0 {
		return 0, errBadLog
	}
	for end = logHeaderSize; ; end += int64(len(data)) {
		header, err := in.Peek(longestEntryHeader)
		if unlessEnd(err) != nil {
			return end, err
		}
		keyStart, keySize, valueSize := parseEntryHeader(header)
		if keySize == 0 {
			return end, nil
		}
		valueStart := keyStart + keySize
		data = resized(data, valueStart+valueSize+crc32.Size)
		if _, err := io.ReadFull(in, data); err != nil {
			return end, unlessEnd(err)
		}
		covered, checksum := cutNumber(data)
		if crc32.Checksum(covered, castagnoli) != checksum {
			return end, nil
		}
		visit(entry{own: data[keyStart:valueStart], flags: data[0], value: covered[valueStart:]})
	}
}

// parseEntryHeader gives a key size of zero where no entry begins.
func parseEntryHeader(header []byte) (size, keySize, valueSize int) {
	const longestKey = 1 << 16
	var numbers [3]uint64
	size = 2
	for i := range numbers {
		number, length := binary.Uvarint(header[min(size, len(header)):])
		if length <= 0 {
			return 0, 0, 0
		}
		numbers[i], size = number, size+length
	}
	if numbers[0] > longestKey || numbers[1] > valueLogSize {
		return 0, 0, 0
	}
	return size, int(numbers[0]), int(numbers[1])
}

func unlessEnd(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return nil
	}
	return err
}
