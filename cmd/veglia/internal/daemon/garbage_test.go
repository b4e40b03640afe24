package daemon

import (
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestOnlyALargeHeapIsCollectedMoreOften(t *testing.T) {
	t.Setenv("GOGC", "")
	limitGarbage(t.Context())
	waitForPercent := func(want uint64) {
		require.Eventually(t, func() bool {
			runtime.GC()
			percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
			metrics.Read(percent)
			return percent[0].Value.Uint64() == want
		}, time.Minute, time.Millisecond)
	}
	held := make([]byte, 2*largeHeap)
	waitForPercent(largeGCPercent)
	runtime.KeepAlive(held)
	waitForPercent(defaultGCPercent)
}
