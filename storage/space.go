package storage

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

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
)

// ErrDiskFull refuses a write, or an Open, for which there is no room.
var ErrDiskFull = core.Say("store.disk_full").Blaming(core.DataDisk)

// Space is the free space of the store's disk, in bytes.
type Space struct {
	Free uint64
	// Low says that the disk is nearly full, and TooLow that no more work should begin.
	Low, TooLow bool
}

// Space measures the disk, and puts the ballast back if there is room for it.
func (s *Store) Space() (Space, error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	if s.db.IsClosed() {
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
	space.Low = space.TooLow || free < min(lowMark, usage.Total/4)
	if missing > 0 && !space.TooLow {
		err = allocate(filepath.Join(s.dir, ballastFile), ballastSize)
	}
	return space, err
}

// makeRoom fails unless a write of some size fits. It shrinks the ballast if that makes it fit, and by
// no more than is needed.
func makeRoom(dir string, size uint64) error {
	usage, err := diskUsage(dir)
	if err != nil {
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
