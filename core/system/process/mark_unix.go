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

// owner stands for a data folder, and so for every daemon that has used it.
type owner uint32

func ownerOf(dataDir string) owner {
	var folder unix.Stat_t
	path, err := filepath.EvalSymlinks(dataDir)
	if dataDir == "" || err != nil || unix.Stat(path, &folder) != nil {
		return owner(rand.Uint32())
	}
	// The inode tells apart containers that use the same path.
	hash := fnv.New32a()
	fmt.Fprint(hash, path, folder.Ino)
	return owner(hash.Sum32())
}

// mark is what every process of one tree inherits: a fixed bit, its owner, and random bits.
// Zero is no mark.
type mark uint64

const (
	markVariable = "VEGLIA_MARK"
	randomBits   = 30
	fixedBit     = 1 << (32 + randomBits)
)

func (o owner) newMark() mark { return fixedBit | mark(o)<<randomBits | rand.N[mark](1<<randomBits) }

func (o owner) made(m mark) bool { return m>>randomBits == fixedBit>>randomBits|mark(o) }

func (m mark) String() string { return strconv.FormatUint(uint64(m), 16) }

func parseMark(text string) mark {
	number, _ := strconv.ParseUint(text, 16, 63)
	return mark(number)
}
