package transporttest_test

import (
	"slices"
	"testing"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// oneWay is half of a 50 ms round trip, and so the least that either benchmark can measure.
const oneWay = 25 * time.Millisecond

func measure(b *testing.B, once func(*world) time.Duration) {
	for _, name := range []string{core.Telegram, core.Discord} {
		b.Run(name, func(b *testing.B) {
			w := newWorld(b, name)
			w.deliver(transporttest.Card("May I?", "r1"))
			w.SetDelay(oneWay)
			var times []time.Duration
			for b.Loop() {
				w.fake.WaitListening()
				times = append(times, once(w))
			}
			slices.Sort(times)
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(times[len(times)/2].Seconds()*1000, "median-ms")
		})
	}
}

func BenchmarkTapToReceive(b *testing.B) {
	measure(b, func(w *world) time.Duration {
		tap := w.owner.Tap(w.last(), "Allow")
		w.receiver.NextInput()
		return time.Since(tap.At)
	})
}

func BenchmarkSendToCard(b *testing.B) {
	measure(b, func(w *world) time.Duration {
		start := time.Now()
		w.deliver(transporttest.Card("May I?", "r1"))
		return w.last().At.Sub(start)
	})
}
