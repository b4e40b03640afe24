package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// BenchmarkSpeed measures the built program from outside, and prints the table of
// docs/performance.md. Each part takes its own samples, so run it with -benchtime 1x.
func BenchmarkSpeed(b *testing.B) {
	var table speedTable
	b.Run("Telegram", func(b *testing.B) { table.approvals(b, "Telegram", "off", telegramtest.New(b)) })
	b.Run("SandboxTap", func(b *testing.B) {
		nighttest.NeedSandbox(b, core.LevelFull)
		table.approvals(b, "Telegram, in a sandbox", "on", telegramtest.New(b))
	})
	b.Run("Discord", func(b *testing.B) { table.approvals(b, "Discord", "off", discordtest.New(b)) })
	b.Run("Fresh", func(b *testing.B) { table.daemon(b, "fresh store", 3, 0) })
	b.Run("Year", func(b *testing.B) { table.daemon(b, "year of history", 10_000, 100_000) })
	b.Run("Listings", table.listingsAlone)
	b.Run("OneRun", table.oneRun)
	b.Run("SandboxCommand", table.sandboxedCommand)
	b.Run("SandboxOthers", table.otherSandboxes)
	b.Run("SandboxMemory", table.sandboxedRun)
	b.Run("Copy", table.privateCopy)
	b.Run("Due", table.allDueAtOnce)
	b.Run("Waiting", table.hundredWaiting)
	b.Run("Mail", table.mail)
	b.Run("NATS", table.mailThroughNATS)
	fmt.Print("\n| Measure | Result |\n|---|---|\n", strings.Join(table, ""), "\n")
}

type speedTable []string

func (t *speedTable) add(measure, result string) {
	*t = append(*t, fmt.Sprintf("| %s | %s |\n", measure, result))
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func median(samples []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(samples))[len(samples)/2]
}

func medianOf(count int, sample func() time.Duration) time.Duration {
	samples := make([]time.Duration, count)
	for i := range samples {
		samples[i] = sample()
	}
	return median(samples)
}

func timed(do func()) time.Duration {
	began := time.Now()
	do()
	return time.Since(began)
}

// chatInterval keeps samples within the services' limits of about one message a second.
const chatInterval = 1100 * time.Millisecond

func (t *speedTable) approvals(b *testing.B, name, sandbox string, chat transporttest.Fake) {
	night := nighttest.New(b, chat.YAML()+"sandbox: "+sandbox+"\njobs: {fixer: {agent: fake, dir: app, prompt: Fix.}}")
	night.Start()
	chat.WaitListening()
	chat.Base().SetDelay(25 * time.Millisecond)
	night.Veglia("run", "fixer")
	agent := night.NextAgent("Fix.")
	var cards, taps []time.Duration
	for i := range 15 {
		command := fmt.Sprintf("make target-%02d", i)
		time.Sleep(chatInterval)
		asked := time.Now()
		answer := agent.Try(nighttest.Bash(command))
		card := chat.Base().WaitMessage(command)
		time.Sleep(chatInterval)
		tap := chat.Owner().Tap(card, "Allow")
		require.True(b, answer.Wait().Allowed)
		cards, taps = append(cards, card.At.Sub(asked)), append(taps, answer.At.Sub(tap.At))
	}
	t.add("Tap to agent, "+name+", 50 ms round trip", milliseconds(median(taps)))
	t.add("Request to card, "+name+", 50 ms round trip", milliseconds(median(cards)))
}

func (t *speedTable) daemon(b *testing.B, name string, jobs, runs int) {
	chat := telegramtest.New(b)
	// The jobs are due long after the benchmark has ended.
	night := nighttest.New(b, chat.YAML()+manyJobs(jobs, "make", func(job int) string {
		return "daily " + time.Now().UTC().Add(time.Hour+time.Duration(job%1200)*time.Minute).Format("15:04")
	}))
	writeHistory(b, night, jobs, runs)
	night.Start().Stop()

	t.add("Start to first poll, "+name, milliseconds(medianOf(9, func() time.Duration {
		polls, began := len(chat.Calls(transporttest.Listen)), time.Now()
		daemon := night.Spawn("serve")
		defer daemon.Stop()
		time.Sleep(time.Second)
		night.Eventually("the first poll", func() bool { return len(chat.Calls(transporttest.Listen)) > polls })
		return chat.Calls(transporttest.Listen)[polls].At.Sub(began)
	})))

	daemon := night.Start()
	time.Sleep(20 * time.Second)
	busy := processorTime(b, daemon)
	// Two minutes include one of the garbage collections that Go makes even when idle.
	time.Sleep(2 * time.Minute)
	t.add("Idle CPU per minute, "+name, milliseconds((processorTime(b, daemon)-busy)/2))
	require.Equal(b, []int{daemon.PID()}, programProcesses(b))
	t.add("Idle memory, "+name, memoryOf(b, daemon.PID()).String())
	t.listings(b, name, night, chat)
}

func (t *speedTable) allDueAtOnce(b *testing.B) {
	const jobs = 10_000
	config := manyJobs(jobs, "sleep 600", func(int) string { return "daily 20:00" })
	night := nighttest.New(b, "max_parallel: 1\n"+config)
	night.StartAt(nighttest.At("2027-03-01 19:00"))
	time.Sleep(2 * time.Second)
	t.add("10,000 jobs due at the same instant, until the last is queued", milliseconds(timed(func() {
		night.SetClock(nighttest.At("2027-03-01 20:00"))
		night.Eventually("the last job", func() bool { return len(night.Runs(jobName(jobs-1))) > 0 })
	})))
}

func (t *speedTable) mail(b *testing.B) {
	night := nighttest.New(b, "")
	night.Start()
	t.timeMail(b, "on one machine", night, night)
}

func (t *speedTable) mailThroughNATS(b *testing.B) {
	fleet := nighttest.NewFleet(b, "office", "barn")
	fleet.Daemon(longLease, "").Start()
	office, barn := fleet.Worker("office", ""), fleet.Worker("barn", "")
	office.WaitLog("linked to the daemon")
	t.timeMail(b, "from one worker to another, through NATS with TLS", office.Night, barn.Night)
}

// timeMail times `mail send`, and in turn with it `version`, which shows what merely starting the
// program costs. Each is timed from just before its start to two ends: the line that it causes, and its
// own exit. Only times with the same end can be compared, and the listings are timed to the exit.
func (t *speedTable) timeMail(b *testing.B, where string, sender, reader *nighttest.Night) {
	watcher := reader.Spawn("mail", "watch", "desk")
	var sendToLine, sendToExit, versionToLine, versionToExit []time.Duration
	for i := range 31 {
		text := fmt.Sprintf("message %02d", i)
		_, began, took := timeCommand(b, sender, "mail", "send", "desk", text)
		watcher.WaitOutput(text)
		sendToLine, sendToExit = append(sendToLine, watcher.LastOutput().Sub(began)), append(sendToExit, took)

		version, began, took := timeCommand(b, sender, "version")
		versionToLine = append(versionToLine, version.LastOutput().Sub(began))
		versionToExit = append(versionToExit, took)
	}
	t.add("`mail send`, "+where,
		milliseconds(median(sendToLine))+" to the watcher's line, "+milliseconds(median(sendToExit))+" to its exit")
	t.add("`version`, in turn with it",
		milliseconds(median(versionToLine))+" to its line, "+milliseconds(median(versionToExit))+" to its exit")
}

// timeCommand runs a command that must succeed, and times it from just before its start to its exit.
func timeCommand(
	b *testing.B, night *nighttest.Night, args ...string,
) (command *nighttest.Process, began time.Time, took time.Duration) {
	began = time.Now()
	command = night.Spawn(args...)
	status := command.Wait()
	took = time.Since(began)
	require.Zero(b, status, "veglia %s: %s", args, command.Errors())
	return command, began, took
}

// processorTime adds up the scheduler's own count for each thread, which is exact to the nanosecond.
func processorTime(b *testing.B, daemon *nighttest.Process) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", daemon.PID()))
	require.NoError(b, err)
	require.NotEmpty(b, threads)
	for _, thread := range threads {
		counts, err := os.ReadFile(thread)
		require.NoError(b, err)
		var ran time.Duration
		_, err = fmt.Sscan(string(counts), &ran)
		require.NoError(b, err)
		total += ran
	}
	return total
}
