package storage

import (
	"errors"
	"io"
	"time"
)

// ErrInUse means that another process has the store open.
var ErrInUse = errors.New("the store is in use by another process")

// Lock claims a folder until the result is closed or the process ends, or else fails with ErrInUse. It is the lock
// that Badger takes, so it also keeps out any other program that opens the folder with Badger.
//
// It waits briefly, because a lock can outlast a process that was killed while it was starting another program: the
// child shares its open files until that program is loaded.
func Lock(dir string) (io.Closer, error) {
	const longestWait, interval = time.Second, 20 * time.Millisecond
	lock, err := tryLock(dir)
	for waited := time.Duration(0); errors.Is(err, ErrInUse) && waited < longestWait; waited += interval {
		time.Sleep(interval)
		lock, err = tryLock(dir)
	}
	return lock, err
}
