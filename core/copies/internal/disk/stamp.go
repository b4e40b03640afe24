package disk

import (
	"encoding/binary"
	"io/fs"
	"os"
	"time"
)

// Stamp differs whenever a file was changed or replaced. Except on Windows it holds the inode's change time, which no
// program can set.
func Stamp(info fs.FileInfo) string {
	inode, changed := identity(info)
	stamp := make([]byte, 0, 40)
	for _, number := range []int64{inode, changed, info.ModTime().UnixNano(), info.Size(), int64(info.Mode())} {
		stamp = binary.LittleEndian.AppendUint64(stamp, uint64(number))
	}
	return string(stamp)
}

// Changed is when a file was last changed in any way.
func Changed(info fs.FileInfo) time.Time {
	_, changed := identity(info)
	return time.Unix(0, changed)
}

// AwaitTick returns once the file system's coarse clock has moved on, so that a change from now on alters the Stamp of
// every file written before. It gives that clock's time. It writes the file probe.
func AwaitTick(probe string) (time.Time, error) {
	const coarsest = 3 * time.Second
	var first time.Time
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		if err := os.WriteFile(probe, []byte{0}, 0o600); err != nil {
			return first, err
		}
		info, err := os.Stat(probe)
		switch {
		case err != nil:
			return first, err
		case first.IsZero():
			first = Changed(info)
		case !Changed(info).Equal(first) || time.Since(start) > coarsest:
			return Changed(info), nil
		}
	}
}
