package storage

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"strconv"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/veglia-bot/veglia/core"
)

// Badger writes through memory maps, so a full disk would kill the process instead of failing a
// write. So no write begins unless writeRoom is free. The ballast is a file that only reserves disk
// space: it is shrunk to make that room when something else has filled the disk.
const (
	// writeRoom holds one memtable on its way to disk, and the start of the next.
	writeRoom   = 8 << 20
	ballastSize = 24 << 20
	ballastFile = "BALLAST"

	// Below tooLowMark no run starts. On a small disk the mark is an eighth of it.
	tooLowMark = 200 << 20
	// Below lowMark the report warns of it. On a small disk the mark is a quarter of it.
	lowMark = 1 << 30

	// A disk can also run out of inodes, of which each file takes one. No write begins unless writeInodes are free,
	// and the empty files in spareFolder are the ballast for them.
	writeInodes  = 4
	spareInodes  = 12
	spareFolder  = "SPARE"
	tooFewInodes = 32
)

// ErrDiskFull refuses a write, or an Open, for which there is no room.
var ErrDiskFull = core.Say("store.disk_full").Blaming(core.DataDisk)

// ErrNoInodes refuses a write, or an Open, on a disk that can hold no more files.
var ErrNoInodes = core.Say("store.no_inodes").Blaming(core.DataDisk)

// Space is the free space of the store's disk, in bytes.
type Space struct {
	Free uint64
	// Low says that the disk is nearly full, and TooLow that no more work should begin.
	Low, TooLow bool
	// NoInodes says that it is TooLow because the disk can hold hardly any more files, whatever their size.
	NoInodes bool
}

// Space measures the disk, and puts the ballast back if there is room for it.
func (s *Store) Space() (Space, error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	if s.closed.Load() {
		return Space{}, ErrClosed
	}
	usage, err := diskUsage(s.dir)
	if err != nil {
		return Space{}, err
	}
	// Space that was taken from the ballast does not count as free. Otherwise shrinking the ballast would
	// look as if the owner had freed some.
	missing := ballastSize - ballastHeld(s.dir)
	free := usage.Free - min(usage.Free, missing)
	space := Space{Free: usage.Free, TooLow: free < max(min(tooLowMark, usage.Total/8), 2*writeRoom)}
	spares := spareFiles(s.dir)
	space.NoInodes = !space.TooLow && freeInodes(usage) < uint64(tooFewInodes+spareInodes-min(len(spares), spareInodes))
	space.TooLow = space.TooLow || space.NoInodes
	space.Low = space.TooLow || free < min(lowMark, usage.Total/4)
	if space.TooLow || s.hasFailed() || !s.isInPlace() {
		return space, nil
	}
	if missing > 0 {
		err = allocate(filepath.Join(s.dir, ballastFile), ballastSize)
	}
	if err == nil && len(spares) < spareInodes {
		err = makeSpareFiles(s.dir)
	}
	return space, err
}

// makeRoomFor is makeRoom for a commit. On a disk that another program could fill before the commit is written, it
// also takes the space. The caller holds the writer.
func (s *Store) makeRoomFor(size uint64) error {
	usage, err := diskUsage(s.dir)
	if err != nil {
		return err
	}
	if err := makeRoomOn(usage, s.dir, size); err != nil || size == 0 || usage.Free >= lowMark {
		return err
	}
	// An entry takes more room than its key and value, and a page may be begun.
	more := int64(4*size + 64<<10)
	for _, log := range s.logs {
		if err := allocateLog(filepath.Join(s.dir, log.Name()), more, log.Size()); err != nil {
			return err
		}
	}
	return nil
}

// makeRoom fails unless a write of some size fits. It shrinks the ballast if that makes it fit, and by
// no more than is needed.
func makeRoom(dir string, size uint64) error {
	usage, err := diskUsage(dir)
	if err != nil {
		return err
	}
	return makeRoomOn(usage, dir, size)
}

func makeRoomOn(usage *disk.UsageStat, dir string, size uint64) error {
	if err := makeInodes(dir, freeInodes(usage)); err != nil {
		return err
	}
	needed := writeRoom + size
	if usage.Free >= needed {
		return nil
	}
	held := ballastHeld(dir)
	if usage.Free+held < needed {
		return ErrDiskFull.With("Dir", dir)
	}
	return os.Truncate(filepath.Join(dir, ballastFile), int64(held-(needed-usage.Free)))
}

// freeInodes is unbounded on a file system that has no fixed number of them.
func freeInodes(usage *disk.UsageStat) uint64 {
	if usage.InodesTotal == 0 {
		return math.MaxUint64
	}
	return usage.InodesFree
}

// makeInodes removes as many spare files as a write needs inodes.
func makeInodes(dir string, free uint64) error {
	if free >= writeInodes {
		return nil
	}
	spares, lacking := spareFiles(dir), int(writeInodes-free)
	if len(spares) < lacking {
		return ErrNoInodes.With("Dir", dir)
	}
	for _, spare := range spares[:lacking] {
		if err := os.Remove(filepath.Join(dir, spareFolder, spare.Name())); err != nil {
			return err
		}
	}
	return nil
}

func spareFiles(dir string) []os.DirEntry {
	// A folder that cannot be listed has none that could be used.
	entries, _ := os.ReadDir(filepath.Join(dir, spareFolder))
	return entries
}

func makeSpareFiles(dir string) error {
	err := os.MkdirAll(filepath.Join(dir, spareFolder), 0o700)
	for i := 0; err == nil && i < spareInodes; i++ {
		err = os.WriteFile(filepath.Join(dir, spareFolder, strconv.Itoa(i)), nil, 0o600)
	}
	return err
}

func diskUsage(dir string) (*disk.UsageStat, error) {
	usage, err := disk.Usage(dir)
	if err != nil {
		return nil, fmt.Errorf("measuring the disk of %s: %w", dir, err)
	}
	return usage, nil
}

// ballastHeld is the present size of the ballast file.
func ballastHeld(dir string) uint64 {
	info, err := os.Stat(filepath.Join(dir, ballastFile))
	if err != nil {
		return 0
	}
	return min(uint64(info.Size()), ballastSize)
}

// fill writes a file of random bytes, so that it takes up its size on a file system that compresses.
func fill(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, size)
	return errors.Join(err, file.Close())
}
