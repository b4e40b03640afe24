package chat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func reportMedian(b *testing.B, unit string, samples []time.Duration) {
	slices.Sort(samples)
	b.ReportMetric(samples[len(samples)/2].Seconds()*1000, unit)
	b.ReportMetric(0, "ns/op")
}

// BenchmarkRequest has a round trip of 50 ms, so 25 ms of each figure is the network.
func BenchmarkRequest(b *testing.B) {
	for name, open := range map[string]func(testing.TB) transporttest.Fake{
		"telegram": func(tb testing.TB) transporttest.Fake { return telegramtest.New(tb) },
		"discord":  func(tb testing.TB) transporttest.Fake { return discordtest.New(tb) },
	} {
		b.Run(name, func(b *testing.B) {
			n := prepare(b, twoJobs, open(b)).start()
			fixer := n.schedule("fixer")
			n.SetDelay(25 * time.Millisecond)
			var toCard, toAgent []time.Duration
			for b.Loop() {
				command, asked := fmt.Sprint("make part", len(toCard)), time.Now()
				permission := fixer.wants(command)
				card := n.Next(command)
				toCard = append(toCard, card.At.Sub(asked))
				n.eventually(n.isDelivered)
				tap := n.owner.Tap(card, "Allow")
				receive(b, permission)
				toAgent = append(toAgent, time.Since(tap.At))
				n.WaitEdit(card, "Allowed")
				n.say("/diary", "empty")
				n.eventually(n.isDelivered)
			}
			reportMedian(b, "ms-to-card", toCard)
			reportMedian(b, "ms-to-agent", toAgent)
		})
	}
}

// BenchmarkCommands times each listing from typing to its answer, with a year of history.
func BenchmarkCommands(b *testing.B) {
	const jobs, runs, batch = 10_000, 100_000, 250
	var yaml strings.Builder
	yaml.WriteString("jobs:\n")
	for i := range jobs {
		fmt.Fprintf(&yaml, "  job%d: {dir: app, prompt: Work., schedule: \"2099-03-01 02:%02d\"}\n", i, i%60)
	}
	n := prepare(b, yaml.String(), telegramtest.New(b))
	for from := 0; from < runs; from += batch {
		n.write(func(tx *core.Tx) {
			for i := from; i < from+batch; i++ {
				at, job := n.clock.Now().Add(time.Duration(i-runs)*5*time.Minute), fmt.Sprint("job", i%jobs)
				run := core.Run{Job: job, Status: core.RunDone, Summary: "All **well**.", Started: at, Ended: at}
				// The only failures are the oldest runs, which a scan would reach last.
				if i < 10 {
					run.Status = core.RunFailed
				}
				run = tx.AddRun(run)
				tx.Charge(core.LedgerEntry{At: at, Job: job, Run: run.ID, Cost: core.Cost{Dollars: 0.1}})
			}
		})
	}
	n.start()
	for _, command := range []string{
		"/today", "/status", "/jobs", "/runs", "/runs job9999", "/run jbo77", "/cost", "/tasks", "/help",
		"/runs failed", "/runs failed job1",
	} {
		b.Run(command[1:], func(b *testing.B) {
			var took []time.Duration
			for b.Loop() {
				typed := n.owner.Type(command)
				took = append(took, n.Next().At.Sub(typed.At))
			}
			reportMedian(b, "ms", took)
		})
	}
}
