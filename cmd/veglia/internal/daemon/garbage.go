package daemon

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap grow to twice what is in use before it collects. That saves CPU, and costs little while the heap
// is small. Above largeHeap, as during a large report, it may grow by only largeGCPercent.
const (
	largeHeap        = 12 << 20
	defaultGCPercent = 100
	largeGCPercent   = 30
)

// limitGarbage chooses the process's GOGC after each collection until ctx ends, unless the owner has set it.
func limitGarbage(ctx context.Context) {
	if os.Getenv("GOGC") == "" {
		adjustAfterCollection(ctx, defaultGCPercent)
	}
}

// adjustAfterCollection is given the present GOGC, since setting it briefly stops every goroutine.
func adjustAfterCollection(ctx context.Context, present int) {
	// The next collection finds this object unreachable, and runs its cleanup.
	runtime.AddCleanup(new(*byte), func(ctx context.Context) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		wanted := defaultGCPercent
		if live[0].Value.Uint64() > largeHeap && ctx.Err() == nil {
			wanted = largeGCPercent
		}
		if wanted != present {
			debug.SetGCPercent(wanted)
		}
		if ctx.Err() == nil {
			adjustAfterCollection(ctx, wanted)
		}
	}, ctx)
}
