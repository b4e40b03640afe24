package storage

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"path/filepath"

	"github.com/shirou/gopsutil/v4/disk"

	"github.com/veglia-bot/veglia/core"
)

// Badger writes through memory maps, so a full disk would kill the process instead of failing a
// write. No write is begun without writeRoom, and a ballast file is given up to make it.
const (
	// writeRoom holds one memtable on its way to disk, and the start of the next.
	writeRoom   = 8 << 20
	ballastSize = 24 << 20
	ballastFile = "BALLAST"

	// Below workFloor no run starts. On a small disk the floor is an eighth of it.
	workFloor = 200 << 20
	// Below lowMark the report says so. On a small disk the mark is a quarter of it.
	lowMark = 1 << 30
)

// ErrDiskFull refuses a write, or an Open, for which there is no room.
var ErrDiskFull = core.Say("store.disk_full")

// Space is how the store's disk stands.
type Space struct {
	Free uint64
	// Low says that the disk is nearly full, and TooLow that no more work should begin.
	Low, TooLow bool
}

// Space measures the disk, and puts the ballast back if there is room for it.
func (s *Store) Space() (Space, error) {
	s.writer.Lock()
	defer s.writer.Unlock()
	usage, err := disk.Usage(s.dir)
	if err != nil {
		return Space{}, err
	}
	// What the ballast gave up is not free, or each release would look like a recovery.
	missing := ballastSize - ballastHeld(s.dir)
	free := usage.Free - min(usage.Free, missing)
	space := Space{Free: usage.Free, TooLow: free < max(min(workFloor, usage.Total/8), 2*writeRoom)}
	space.Low = space.TooLow || free < min(lowMark, usage.Total/4)
	if missing > 0 && !space.TooLow {
		err = allocate(filepath.Join(s.dir, ballastFile), ballastSize)
	}
	return space, err
}

// makeRoom fails unless a write of some size fits, with as little of the ballast as that takes.
func makeRoom(dir string, size uint64) error {
	usage, err := disk.Usage(dir)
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

func ballastHeld(dir string) uint64 {
	info, err := os.Stat(filepath.Join(dir, ballastFile))
	if err != nil {
		return 0
	}
	return min(uint64(info.Size()), ballastSize)
}

// fill writes a file that no file system can compress.
func fill(path string, size int64) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = io.CopyN(file, rand.Reader, size)
	return errors.Join(err, file.Close())
}
