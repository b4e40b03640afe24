package transporttest_test

import (
	"slices"
	"testing"
	"time"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// oneWay is half of a 50 ms round trip, and so the least that either benchmark can measure.
const oneWay = 25 * time.Millisecond

func measure(b *testing.B, once func(*fixture) time.Duration) {
	for _, name := range bundled.Types().ChatNames() {
		b.Run(name, func(b *testing.B) {
			f := newFixture(b, name)
			f.deliver(transporttest.Card("May I?", "r1"))
			f.SetDelay(oneWay)
			var times []time.Duration
			for b.Loop() {
				f.fake.WaitListening()
				times = append(times, once(f))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
		})
	}
}

func BenchmarkTapToReceive(b *testing.B) {
	measure(b, func(f *fixture) time.Duration {
		tap := f.owner.Tap(f.last(), "Allow")
		f.receiver.NextInput()
		return time.Since(tap.At)
	})
}

func BenchmarkSendToCard(b *testing.B) {
	measure(b, func(f *fixture) time.Duration {
		start := time.Now()
		f.deliver(transporttest.Card("May I?", "r1"))
		return f.last().At.Sub(start)
	})
}
