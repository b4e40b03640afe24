//go:build unix

package codex

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALockIsWaitedForButNotForEver(t *testing.T) {
	folder := t.TempDir()
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		unlock := lockFolder(t.Context(), folder, lockWait)
		assert.Zero(t, time.Since(start))

		lockFolder(t.Context(), folder, lockWait)()
		assert.WithinDuration(t, start.Add(lockWait), time.Now(), lockInterval)

		start = time.Now()
		time.AfterFunc(time.Second, unlock)
		lockFolder(t.Context(), folder, lockWait)()
		assert.WithinDuration(t, start.Add(time.Second), time.Now(), lockInterval)
	})
}
