//go:build unix

package process

import (
	"fmt"
	"hash/fnv"
	"math/rand/v2"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// folderID is a hash of a data folder. It is part of every mark, so that a daemon can recognise the
// processes of earlier daemons on the same folder.
type folderID uint32

func folderIDOf(dataDir string) folderID {
	var folder unix.Stat_t
	path, err := filepath.EvalSymlinks(dataDir)
	if dataDir == "" || err != nil || unix.Stat(path, &folder) != nil {
		return folderID(rand.Uint32())
	}
	// The inode tells apart containers that use the same path.
	hash := fnv.New32a()
	fmt.Fprint(hash, path, folder.Ino)
	return folderID(hash.Sum32())
}

// mark is a number that every process of one tree inherits: a fixed bit, the folderID, and random bits.
// Zero is no mark.
type mark uint64

const (
	markVariable = "VEGLIA_MARK"
	randomBits   = 30
	fixedBit     = 1 << (32 + randomBits)
)

func (f folderID) newMark() mark { return fixedBit | mark(f)<<randomBits | rand.N[mark](1<<randomBits) }

// owns reports whether a mark was made for this data folder.
func (f folderID) owns(m mark) bool { return m>>randomBits == fixedBit>>randomBits|mark(f) }

func (m mark) String() string { return strconv.FormatUint(uint64(m), 16) }

func parseMark(text string) mark {
	number, _ := strconv.ParseUint(text, 16, 63)
	return mark(number)
}
