//go:build unix

package host

import (
	"context"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func BenchmarkStartAndStop(b *testing.B) {
	plugins := newHost(b)
	for b.Loop() {
		require.NoError(b, plugins.CheckAgent(b.Context(), fakeProfile))
	}
}

func BenchmarkPermit(b *testing.B) {
	agent, left := launchAgent(b, newHost(b), fakeProfile), b.N
	b.ResetTimer()
	_, err := agent.Work(b.Context(), core.Work{Prompt: "ask until refused"},
		&recorder{permit: func(context.Context, core.Action) core.Permission {
			left--
			return core.Permission{Allowed: left > 0}
		}})
	require.NoError(b, err)
}

// BenchmarkStopAHundredRuns also measures what each waiting run costs the daemon.
func BenchmarkStopAHundredRuns(b *testing.B) {
	const runs = 100
	plugins := newHost(b)
	for b.Loop() {
		b.StopTimer()
		before := memoryInUse()
		ctx, stop := context.WithCancel(b.Context())
		var asking, ended sync.WaitGroup
		for range runs {
			agent, err := plugins.Launch(ctx, core.LaunchSpec{Run: 1, Profile: fakeProfile})
			require.NoError(b, err)
			asking.Add(1)
			ended.Go(func() {
				permit := func(ctx context.Context, _ core.Action) core.Permission {
					asking.Done()
					<-ctx.Done()
					return core.Permission{}
				}
				_, err := agent.Work(ctx, core.Work{Prompt: "ask"}, &recorder{permit: permit})
				assert.NoError(b, err)
				assert.NoError(b, agent.Close())
			})
		}
		asking.Wait()
		b.ReportMetric((memoryInUse()-before)/runs/1024, "KiB/run")
		b.StartTimer()
		stop()
		ended.Wait()
	}
}

func memoryInUse() float64 {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapInuse + stats.StackInuse)
}
