package copies

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"strconv"
	"strings"
)

// index is what a run's git had staged.
type index struct {
	files tree
	// absent are the files and folders that a sparse checkout leaves off the disk.
	absent set
	// hasConflict says that a merge left files unmerged.
	hasConflict bool
}

// The flags of an entry.
const (
	stageFlags       = 0x3000
	extendedFlag     = 0x4000
	skipWorktreeFlag = 0x4000
)

// parseIndex reads versions 2 to 4 of git's index. Git itself is never given a run's index, which can name other files
// to read. It refuses one that is damaged, or split in two.
func parseIndex(data []byte, hashSize int) (parsed index, ok bool) {
	const header, stat, modeAt, longestPath = 12, 40, 24, 1 << 12
	if len(data) < header || string(data[:4]) != "DIRC" {
		return index{}, false
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	parsed = index{files: make(tree, min(int(count), len(data)/stat)), absent: set{}}
	data = data[header:]
	var name string
	for range count {
		nameAt := stat + hashSize + 2
		if version < 2 || version > 4 || len(data) < nameAt+2 {
			return index{}, false
		}
		flags, moreFlags := binary.BigEndian.Uint16(data[nameAt-2:]), uint16(0)
		if flags&extendedFlag != 0 {
			moreFlags = binary.BigEndian.Uint16(data[nameAt:])
			nameAt += 2
		}
		var size int
		if name, size = entryName(data[nameAt:], name, version); size == 0 || len(name) > longestPath {
			return index{}, false
		}
		if size += nameAt; version < 4 {
			size = (size + 7) &^ 7
		}
		if size > len(data) {
			return index{}, false
		}
		parsed.files[name] = object{
			Mode: strconv.FormatUint(uint64(binary.BigEndian.Uint32(data[modeAt:])), 8),
			Hash: hex.EncodeToString(data[stat : stat+hashSize]),
		}
		if moreFlags&skipWorktreeFlag != 0 {
			parsed.absent[strings.TrimSuffix(name, "/")] = true
		}
		parsed.hasConflict = parsed.hasConflict || flags&stageFlags != 0
		data = data[size:]
	}
	return parsed, !isSplit(data, hashSize)
}

// entryName reads a name, which in version 4 begins with a part of the one before. size is 0 if it is damaged.
func entryName(data []byte, before string, version uint32) (name string, size int) {
	if version == 4 {
		dropped := -1
		for more := true; more; size++ {
			if size == len(data) || size > 2 {
				return "", 0
			}
			dropped, more = (dropped+1)<<7|int(data[size]&0x7f), data[size]&0x80 != 0
		}
		if dropped > len(before) {
			return "", 0
		}
		name = before[:len(before)-dropped]
	}
	end := bytes.IndexByte(data[size:], 0)
	if end < 0 {
		return "", 0
	}
	return name + string(data[size:size+end]), size + end + 1
}

func isSplit(extensions []byte, hashSize int) bool {
	const header = 8
	for len(extensions) >= header+hashSize {
		size := int64(binary.BigEndian.Uint32(extensions[4:])) + header
		if string(extensions[:4]) == "link" || size > int64(len(extensions)) {
			return true
		}
		extensions = extensions[size:]
	}
	return false
}
