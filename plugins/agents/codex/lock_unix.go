//go:build unix

package codex

import (
	"context"
	"errors"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

const lockInterval = 20 * time.Millisecond

// lockFolder waits for a folder's lock, which holds across the sandboxes that show that folder. It returns without the
// lock after wait, and at once if the folder cannot be locked.
func lockFolder(ctx context.Context, path string, wait time.Duration) (unlock func()) {
	folder, err := os.OpenFile(path, os.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return func() {}
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for ctx.Err() == nil && errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		time.Sleep(lockInterval)
	}
	return func() { folder.Close() }
}
