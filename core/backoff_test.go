package core_test

import (
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
)

func TestBackoffDoublesUpToItsLongestWait(t *testing.T) {
	backoff := core.Backoff{First: time.Second, Longest: time.Minute}
	for failures, want := range map[int]time.Duration{
		0: time.Second, 1: time.Second, 2: 2 * time.Second, 6: 32 * time.Second,
		7: time.Minute, math.MaxInt: time.Minute,
	} {
		assert.Equal(t, want, backoff.After(failures), "after %d failures", failures)
	}
}
