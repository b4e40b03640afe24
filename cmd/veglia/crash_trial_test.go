//go:build linux

package main

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

var (
	crashKills = flag.Int("kills", 20, "how often the crash trial kills the daemon")
	crashSeed  = flag.Uint64("seed", 1, "the seed of a trial's plan")
)

// killsPerFolder keeps each data folder well within Discord's budget of new sessions.
const killsPerFolder = 100

// TestCrashTrial kills the daemon and its plugins while work flows and both chats misbehave. The
// seed fixes the plan, though not what the daemon is doing at the instant of a kill. For a long one:
//
//	go test ./cmd/veglia -run TestCrashTrial -v -timeout 1h -kills 1000
func TestCrashTrial(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	total := counters{}
	t.Cleanup(func() { t.Logf("seed %d, in all:\n%s", *crashSeed, total) })
	for round := 0; round*killsPerFolder < *crashKills; round++ {
		t.Run(fmt.Sprint("folder ", round), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(*crashSeed, uint64(round)))
			seen := runCrashTrial(t, random, min(killsPerFolder, *crashKills-round*killsPerFolder))
			for _, check := range crashChecks {
				assert.Empty(t, check.faults(seen), check.guarantee)
				assert.NotEmpty(t, check.faults(seen.withFault(check.injectFault)),
					"the check cannot fail: %s", check.guarantee)
			}
			mu.Lock()
			defer mu.Unlock()
			total.add(seen.figures())
		})
	}
}

// killMoment is what a kill waits for.
type killMoment int

const (
	whileStarting killMoment = iota
	afterAWhile
	onChatCall
	afterAnswer
	killMoments
)

// daemonPlan says what happens to one daemon, from its start to its kill.
type daemonPlan struct {
	// minute is what its clock shows. Each minute has its own jobs.
	minute int
	moment killMoment
	// fraction, from 0 to 1, says how far into the moment the kill falls.
	fraction float64
	// outage is the chat that is down all along, if any.
	outage string
	// victims is how many of the daemon's descendants are killed with it, and earlyVictims how many before.
	victims, earlyVictims int
	actions               []userAction
}

func planDaemons(random *rand.Rand, kills int) (plans []daemonPlan, lastMinute int) {
	for range kills {
		next := daemonPlan{
			moment:   killMoment(random.IntN(int(killMoments))),
			fraction: random.Float64(),
			actions:  planUserActions(random),
		}
		// A clock that stands still or goes back tests that a slot does not run again.
		next.minute = lastMinute + []int{1, 1, 1, 1, 0, -1}[random.IntN(6)]
		lastMinute = max(lastMinute, next.minute)
		next.outage = []string{"telegram", "discord", "", "", "", "", "", ""}[random.IntN(8)]
		next.victims, next.earlyVictims = max(random.IntN(6)-2, 0), max(random.IntN(6)-3, 0)
		plans = append(plans, next)
	}
	return plans, lastMinute
}

// crashTrial starts and kills one daemon after another on the same data folder.
type crashTrial struct {
	*nighttest.Night
	t        *testing.T
	telegram *telegramtest.Server
	chats    map[string]transporttest.Fake
	seen     *evidence
	// plannedAnswers is how the owner answers each job that asks.
	plannedAnswers map[string]plannedAnswer
	// tapped holds the ids of the cards that have had their tap.
	tapped map[string]bool
	// startUp is how long the last daemon took to answer.
	startUp time.Duration
	// orphans outlived the last daemon.
	orphans []nighttest.ProcessInfo
}

// crashEvening is in the past, so that the daemon never finds an input stale.
var crashEvening = nighttest.At("2024-03-01 20:00")

func crashMinute(minute int) time.Time { return crashEvening.Add(time.Duration(minute) * time.Minute) }

func runCrashTrial(t *testing.T, random *rand.Rand, kills int) *evidence {
	plans, lastMinute := planDaemons(random, kills)
	c := &crashTrial{t: t, telegram: telegramtest.New(t), seen: newEvidence(), tapped: map[string]bool{}}
	c.chats = map[string]transporttest.Fake{"telegram": c.telegram, "discord": discordtest.New(t)}
	c.Night = nighttest.New(t, c.telegram.YAML()+c.chats["discord"].YAML()+c.planJobs(random, lastMinute))
	c.WriteFile("ran/.keep", "")
	// A socket's path must be short, and that of the test's own folder is not.
	temporary, err := os.MkdirTemp("", "trial")
	require.NoError(t, err)
	t.Cleanup(func() { os.RemoveAll(temporary) })
	c.Environ = append(c.Environ, "TMPDIR="+temporary)

	c.runWithoutFaults()
	for _, chat := range c.chats {
		chat.Base().SetDelay(5 * time.Millisecond)
		chat.Base().FailAtRandom(0.1, random.Uint64())
	}
	for _, next := range plans {
		c.runAndKill(next)
	}
	for _, chat := range c.chats {
		chat.Base().SetDelay(0)
		chat.Base().FailAtRandom(0, 0)
		chat.Base().SetOutage(false)
	}
	c.drain(lastMinute)
	c.orphans = c.Processes()
	c.checkOrphans()
	left, _ := os.ReadDir(temporary)
	c.seen.counts["temporary files left"] = len(left)
	return c.seen
}

// planJobs gives each minute a job that acts by rule and one that asks. Each has a single slot, and
// adds a line to a file of its name, so that what ran is known without asking Veglia.
func (c *crashTrial) planJobs(random *rand.Rand, lastMinute int) string {
	var jobs strings.Builder
	jobs.WriteString("\njobs:\n  idle: {run: [\"true\"]}\n")
	c.plannedAnswers = map[string]plannedAnswer{}
	for minute := 0; minute <= lastMinute; minute++ {
		slot := crashMinute(minute).Format("2006-01-02 15:04")
		ruled, asking := fmt.Sprint("ruled-", minute), fmt.Sprint("asking-", minute)
		child := []string{stubbornChild, "sleep 600", "true", "true", "true", "true", "true", "true"}[random.IntN(8)]
		fmt.Fprintf(&jobs, "  %s: {schedule: %q, notify: always, run: [\"echo >> ran/%[1]s\"]}\n", ruled, slot)
		fmt.Fprintf(&jobs, "  %s: {schedule: %q, notify: never, run: [%q, ask: \"echo >> ran/%[1]s\"]}\n",
			asking, slot, child+" >/dev/null 2>&1 &")
		c.plannedAnswers[asking] = planAnswer(random)
		c.seen.jobs = append(c.seen.jobs, ruled, asking)
	}
	c.plannedAnswers["asking-0"] = plannedAnswer{core.Allowed, core.ViaCommandLine}
	return jobs.String()
}

// runWithoutFaults does everything once with nothing in the way, so that every check has something to check.
func (c *crashTrial) runWithoutFaults() {
	began := time.Now()
	daemon := c.StartAt(crashMinute(-1))
	c.startUp = time.Since(began)
	// Once a run is over, the daemon has surely read the schedules.
	_, err := control.Call(c.t.Context(), c.Client(), api.StartJob, "idle")
	require.NoError(c.t, err)
	c.WaitRuns("idle", core.RunDone)
	c.SetClock(crashMinute(0))
	for _, do := range allUserActions {
		do(c, c.t.Context())
	}
	c.WaitPending(1)
	c.answer(c.t.Context())
	c.WaitRuns("asking-0", core.RunDone)
	c.WaitRuns("ruled-0", core.RunDone)
	for _, chat := range c.chats {
		chat.Base().Next()
		chat.Base().Next()
	}
	require.Zero(c.t, daemon.Stop())
}

// runAndKill starts one daemon, and kills it as its plan says.
func (c *crashTrial) runAndKill(plan daemonPlan) {
	for name, chat := range c.chats {
		chat.Base().SetOutage(name == plan.outage)
	}
	c.seen.counts["outages"] += min(len(plan.outage), 1)
	daemon := c.LaunchAt(crashMinute(plan.minute))
	if plan.moment == whileStarting {
		time.Sleep(time.Duration(plan.fraction * float64(c.startUp)))
		c.seen.counts["kills of the daemon while it started"]++
		_ = daemon.Signal(syscall.SIGKILL)
	} else if c.awaitStart(daemon) {
		c.checkOrphans()
		c.workUntilKilled(daemon, plan)
	}
	if status := daemon.Wait(); status >= 0 {
		c.seen.failedStarts = append(c.seen.failedStarts, fmt.Sprintf("exit status %d: %s", status, daemon.Errors()))
	}
	for _, chat := range c.chats {
		chat.Base().HangUp()
	}
	c.seen.kills = append(c.seen.kills, time.Now())
	c.orphans = c.Processes()
}

func (c *crashTrial) awaitStart(daemon *nighttest.Process) bool {
	began, client := time.Now(), c.Client()
	c.Eventually("the daemon to answer", func() bool {
		_, err := control.Call(c.t.Context(), client, api.GetStatus, api.None{})
		return err == nil || daemon.HasExited()
	})
	if len(c.orphans) == 0 {
		c.startUp = time.Since(began)
	}
	return !daemon.HasExited()
}

// checkOrphans records the last daemon's processes that are still alive. It allows a moment for those
// that end by themselves, such as a git command.
func (c *crashTrial) checkOrphans() {
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		c.orphans = slices.DeleteFunc(c.orphans, func(p nighttest.ProcessInfo) bool { return !p.IsAlive() })
		if len(c.orphans) == 0 {
			return
		}
	}
	c.seen.leftProcesses = append(c.seen.leftProcesses, c.orphans...)
}

// workUntilKilled keeps the traffic going on this goroutine, so that the kill can cut into a call.
func (c *crashTrial) workUntilKilled(daemon *nighttest.Process, plan daemonPlan) {
	const maxUptime, interval = 700 * time.Millisecond, 10 * time.Millisecond
	limit, cancel := context.WithTimeout(c.t.Context(), maxUptime)
	defer cancel()
	answered, killed := make(chan struct{}), make(chan int, 1)
	go func() {
		switch plan.moment {
		case onChatCall:
			changes := int(plan.fraction * 40)
			c.telegram.Until(limit.Done(), func() bool { changes--; return changes < 0 })
		case afterAnswer:
			select {
			case <-answered:
				time.Sleep(time.Duration(plan.fraction * float64(3*interval)))
			case <-limit.Done():
			}
		default:
			time.Sleep(time.Duration(plan.fraction * float64(maxUptime)))
		}
		// The daemon is frozen first, so that it never sees the deaths of its descendants.
		_ = daemon.Signal(syscall.SIGSTOP)
		killed <- c.killDescendants(daemon, plan.victims, plan.fraction)
		_ = daemon.Signal(syscall.SIGKILL)
	}()

	noteAnswer := sync.OnceFunc(func() { close(answered) })
	for tick := 0; !daemon.HasExited(); tick++ {
		if c.answer(c.t.Context()) {
			noteAnswer()
		}
		if tick%3 == 0 && tick/3 < len(plan.actions) {
			plan.actions[tick/3](c, c.t.Context())
		}
		if tick == 1+int(plan.fraction*8) {
			count := c.killDescendants(daemon, plan.earlyVictims, plan.fraction)
			c.seen.counts["kills of plugins, reapers and commands"] += count
		}
		time.Sleep(interval)
	}
	c.seen.counts["kills of plugins, reapers and commands"] += <-killed
}

func (c *crashTrial) killDescendants(daemon *nighttest.Process, count int, fraction float64) (killed int) {
	if count == 0 {
		return 0
	}
	processes := c.Processes()
	first := int(fraction * float64(len(processes)))
	for _, victim := range slices.Concat(processes[first:], processes[:first]) {
		if killed < count && daemon.KillDescendant(victim) {
			killed++
		}
	}
	return killed
}

// drain lets all that waits go out, and gathers the evidence. It restarts the daemon gracefully time
// and again: the store can be read only in between, and each start may send a burst at once.
func (c *crashTrial) drain(lastMinute int) {
	for minute, waiting := lastMinute+1, 0; minute == lastMinute+1 || waiting > 0; minute++ {
		require.Less(c.t, minute, 4*lastMinute+40, "the daemon never finishes its work: %d things wait", waiting)
		daemon := c.LaunchAt(crashMinute(minute))
		require.True(c.t, c.awaitStart(daemon), "the daemon does not start: %s", daemon.Errors())
		c.checkOrphans()
		const burst = 3
		calls := func() int {
			return len(c.telegram.Calls(transporttest.Send)) + len(c.telegram.Calls(transporttest.Edit))
		}
		for before, began := calls(), time.Now(); calls() < before+burst && time.Since(began) < time.Second/2; {
			time.Sleep(10 * time.Millisecond)
		}
		require.Zero(c.t, daemon.Stop())
		c.seen.counts["graceful stops"]++
		waiting = c.seen.gather(c) + c.telegram.Unconfirmed()
	}
}
