package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// writeSources writes files that look like code, ten to a folder. Their sizes are log-normal around a median, as those
// of source files are. It gives their total size.
func writeSources(night *nighttest.Night, folder string, count int, medianSize float64) (bytes int) {
	random := rand.New(rand.NewPCG(uint64(count), 0))
	for i := range count {
		var text strings.Builder
		for size := int(medianSize * math.Exp(1.3*random.NormFloat64())); text.Len() < size; {
			fmt.Fprintf(&text, "  const value%d = await compute%d(input, options)\n",
				random.IntN(999), random.IntN(9999))
		}
		night.WriteFile(fmt.Sprintf("%s/package%d/part%d/file%d.js", folder, i/50, i/10%5, i%10), text.String())
		bytes += text.Len()
	}
	return bytes
}

// privateCopy times a large project's copy, from the order to run until the agent has its work. Each job has a copy of
// its own, and only the first also makes the repository's mirror.
func (t *speedTable) privateCopy(b *testing.B) {
	const laterNights = 7
	chat := telegramtest.New(b)
	night := nighttest.New(b, chat.YAML()+`
jobs:
  fixer: {agent: fake, dir: app, prompt: Fix., allow: [Edit], land: review, notify: always}
  second: {agent: fake, dir: app, prompt: Fix.}
  shared: {agent: fake, dir: app, prompt: Fix., checkout: shared}`)
	tracked := writeSources(night, "app/src", 15_000, 2500)
	borrowed := writeSources(night, "app/node_modules", 20_000, 2000)
	night.WriteFile("app/.gitignore", "node_modules\n")
	night.Git("add", ".")
	night.Git("-c", "gc.auto=0", "commit", "-qm", "Add the sources")
	night.Git("gc", "-q")
	syscall.Sync()
	night.Start()
	chat.WaitListening()
	chat.SetDelay(25 * time.Millisecond)

	start := func(job string) (*nighttest.Agent, time.Duration) {
		time.Sleep(chatInterval)
		began := time.Now()
		_, err := control.Call(b.Context(), night.Client(), api.StartJob, job)
		require.NoError(b, err)
		agent := night.NextAgent("Fix.")
		agent.MustShell("test -s src/package299/part4/file9.js; test -s node_modules/package399/part4/file9.js")
		return agent, agent.Began.Sub(began)
	}
	var starts, toBranch, toCard []time.Duration
	for i := range 1 + laterNights {
		night.Commit(fmt.Sprintf("src/package%d/part0/file0.js", i), "// By the owner.\n", "Work by day")
		agent, took := start("fixer")
		subject := fmt.Sprintf("Fix bug %d.", i)
		agent.MustShell(`for file in src/package$1/part1/file[0-2].js; do echo '// Fixed.' >> $file; done
			git commit -qam "$2"`, fmt.Sprint(i), subject)
		agent.Done("Done.")
		card := waitButton(chat, "Merge", subject)
		// The branch has moved since the night, so the landing is a replay.
		before := night.Commit("NEWS", subject, "Work in the morning")
		time.Sleep(chatInterval)
		tap := chat.Owner().Tap(card, "Merge")
		for strings.HasPrefix(night.ReadFile("app/.git/refs/heads/main"), before) {
			require.Less(b, time.Since(tap.At), time.Minute, "the branch does not move")
			time.Sleep(time.Millisecond)
		}
		starts, toBranch = append(starts, took), append(toBranch, time.Since(tap.At))
		toCard = append(toCard, waitButton(chat, "Undo", subject).EditedAt.Sub(tap.At))
		require.Equal(b, subject, night.Git("log", "-1", "--format=%s"))
	}
	once := func(job string) time.Duration {
		agent, took := start(job)
		agent.Done("Done.")
		night.WaitRuns(job, core.RunDone)
		return took
	}
	t.add(fmt.Sprintf("Order to agent, first copy of 15,000 tracked files (%d MB) and 20,000 borrowed (%d MB)",
		tracked/1e6, borrowed/1e6), milliseconds(starts[0]))
	t.add("Order to agent, another job's first copy", milliseconds(once("second")))
	t.add("Order to agent, a later night's copy", milliseconds(median(starts[1:])))
	t.add("Order to agent, `checkout: shared`", milliseconds(once("shared")))
	t.add("Tap to merged in that repository, Telegram, 50 ms round trip",
		milliseconds(median(toBranch))+" to the branch, "+milliseconds(median(toCard))+" to the edited card")
}
