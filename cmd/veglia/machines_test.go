package main

import (
	"bytes"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

const (
	officeJob = "jobs: {fixer: {host: office, agent: fake, dir: app, prompt: Fix it.}}"
	// shortLease is for tests that wait for its end. No other test may depend on a lease.
	shortLease = "6s"
	longLease  = "10m"
)

// twoMachines starts a daemon and the worker office, and returns once they are linked.
func twoMachines(tb testing.TB, lease, config string) (home, office *nighttest.Machine) {
	tb.Helper()
	fleet := nighttest.NewFleet(tb, "office")
	home = fleet.Daemon(lease, config)
	home.Start()
	office = fleet.Worker("office", "")
	office.WaitLog("linked to the daemon")
	return home, office
}

func TestAPinnedJobRunsOnItsMachineAndEverythingFlowsBack(t *testing.T) {
	t.Parallel()
	chat, fleet := telegramtest.New(t), nighttest.NewOldestFleet(t, "office")
	home := fleet.Daemon(longLease, chat.YAML()+`
jobs:
  fixer: {host: office, agent: fake, dir: ~/code, notes_dir: notes, prompt: Fix it., allow: ["Bash(make:*)"]}`)
	home.Start()
	office := fleet.Worker("office", "deny: ['Bash(make clean)']\nworker: {dirs: [~/code], agents: [fake]}")
	code := filepath.Join(office.Home(), "code")
	require.NoError(t, os.Mkdir(code, 0o700))

	home.Veglia("run", "fixer")
	agent := office.NextAgent("Fix it.")
	assert.Equal(t, code, agent.Dir)
	assert.True(t, agent.Try(nighttest.Bash("make test")).Wait().Allowed)
	assert.False(t, agent.Try(nighttest.Bash("make clean")).Wait().Allowed, "the worker's own deny rule")
	home.Eventually("the log of a live run", func() bool {
		log, _ := home.Try("logs", "fixer")
		return strings.Contains(log, "make clean")
	})

	answer := agent.Try(nighttest.Bash("npm install"))
	chat.Owner().Tap(chat.WaitMessage("npm install"), "Allow")
	assert.True(t, answer.Wait().Allowed)

	agent.Use(core.ToolCall{Notes: &core.NoteParts{InBrief: "The form is mended."}})
	agent.Spend(1.25)
	agent.Done("Fixed the form.")
	run := home.WaitRuns("fixer", core.RunDone)[0]
	assert.Equal(t, "office", run.Host)
	assert.Equal(t, "Fixed the form.", run.Summary)
	assert.InDelta(t, 1.25, float64(run.Cost), 0.001)
	assert.Regexp(t, `(?s)start .*npm install.*end +done`, home.Veglia("logs", "fixer"))
	notes, err := filepath.Glob(filepath.Join(code, "notes", "*", "fixer.md"))
	require.NoError(t, err)
	assert.Len(t, notes, 1)

	output, status := office.Try("stopall")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "This machine is a worker")
}

func TestAWorkerRunsOnlyWhatItsOwnConfigLists(t *testing.T) {
	t.Parallel()
	home, office := twoMachines(t, longLease, `
agents: {fake: {FAKE_AGENT}, other: {FAKE_AGENT}}
jobs:
  outside: {host: office, dir: ., run: [touch here]}
  unlisted: {host: office, dir: app, agent: other, prompt: Hello.}
  inside: {host: office, dir: app, run: [touch here]}`)
	for _, job := range []string{"outside", "unlisted", "inside"} {
		home.Veglia("run", job)
	}
	assert.Contains(t, home.WaitRuns("outside", core.RunFailed)[0].Reason, "worker.dirs")
	assert.Contains(t, home.WaitRuns("unlisted", core.RunFailed)[0].Reason, "other")
	home.WaitRuns("inside", core.RunDone)
	assert.FileExists(t, office.Path("app/here"))
	assert.NoFileExists(t, office.Path("here"))
	assert.NoFileExists(t, home.Path("app/here"))

	office.Worker().Stop()
	office.WriteFile("config.yaml", strings.Replace(office.ReadFile("config.yaml"), "\nworker:", "\n#", 1))
	office.StartWorker()
	home.Veglia("run", "inside")
	assert.Contains(t, home.WaitRuns("inside", core.RunDone, core.RunFailed)[1].Reason, "worker.agents")
}

func TestLargeFilesCrossBothWays(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	home, office := twoMachines(t, longLease, chat.YAML()+officeJob)
	data := make([]byte, 8<<20)
	_, _ = rand.Read(data)

	chat.User(telegramtest.OwnerID).Upload("/ask fixer Look at this.", core.File{Name: "dump.bin", Data: data})
	agent := office.NextAgent("Look at this.")
	var path string
	for word := range strings.FieldsSeq(agent.Prompt) {
		if before, _, found := strings.Cut(word, "dump.bin"); found {
			path = strings.TrimLeft(before, "\"`") + "dump.bin"
		}
	}
	arrived, err := os.ReadFile(path)
	require.NoError(t, err, agent.Prompt)
	assert.True(t, bytes.Equal(data, arrived))

	// A prompt names a file by its path in the owner's checkout.
	require.NoError(t, os.WriteFile(filepath.Join(agent.Dir, "result.bin"), data, 0o600))
	agent.Use(core.ToolCall{Notify: &core.NotifyCall{Text: "The result.", Path: office.Path("app/result.bin")}})
	sent := chat.WaitFor("the file", func(message transporttest.Message) bool { return len(message.Files) > 0 })
	assert.True(t, bytes.Equal(data, sent.Files[0].Data))
	agent.Done("Looked.")
	home.WaitRuns("fixer", core.RunDone)
}

func TestStopallReachesWorkersAndNamesOneThatDoesNotConfirm(t *testing.T) {
	t.Parallel()
	fleet := nighttest.NewFleet(t, "office", "attic")
	home := fleet.Daemon(longLease, `
jobs:
  near: {host: office, agent: fake, dir: app, prompt: Work.}
  far: {host: attic, agent: fake, dir: app, prompt: Work.}
  late: {host: attic, dir: app, run: [touch started]}`)
	home.Start()
	office, attic := fleet.Worker("office", ""), fleet.Worker("attic", "")
	home.Veglia("run", "near")
	home.Veglia("run", "far")
	near, far := office.NextAgent("Work."), attic.NextAgent("Work.")
	answer := far.Try(nighttest.Bash("make deploy"))
	request := home.WaitPending(1)[0]

	attic.Link.Cut()
	home.Veglia("approve", string(request.ID))
	home.Veglia("run", "late")
	home.WaitRuns("late", core.RunRunning)
	output, _ := home.Try("stopall")
	assert.Contains(t, output, "may still be at work: attic.")
	near.WaitGone()
	assert.Equal(t, []core.RunStatus{core.RunStopped}, home.Statuses("near"))

	attic.Link.Restore()
	far.WaitGone()
	home.WaitRuns("far", core.RunStopped)
	home.WaitRuns("late", core.RunStopped)
	assert.False(t, answer.IsReady() && answer.Wait().Allowed, "an answer from before the stop")
	assert.NoFileExists(t, attic.Path("app/started"))
}

func TestAPauseCancelsAStartThatIsDelayedOnTheLink(t *testing.T) {
	t.Parallel()
	home, office := twoMachines(t, longLease, "jobs: {build: {host: office, dir: app, run: [touch started]}}")
	office.Link.Freeze()
	home.Veglia("run", "build")
	home.WaitRuns("build", core.RunRunning)
	home.Veglia("pause")
	office.Link.Restore()
	home.WaitRuns("build", core.RunSkipped)
	assert.NoFileExists(t, office.Path("app/started"))
}

func TestAWorkerThatIsCutOffEndsItsRunAndDeliversLater(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	home, office := twoMachines(t, shortLease, chat.YAML()+officeJob)
	home.Veglia("run", "fixer")
	agent := office.NextAgent("Fix it.")

	office.Link.Freeze()
	assert.True(t, agent.Try(nighttest.Bash("git log")).Wait().Allowed)
	agent.Spend(2)
	answer := agent.Try(nighttest.Bash("make deploy"))
	agent.WaitGone()
	assert.False(t, answer.IsReady() && answer.Wait().Allowed)
	assert.Equal(t, []core.RunStatus{core.RunRunning}, home.Statuses("fixer"), "the worker ends it first")

	chat.WaitMessage("Nothing has been heard from the machine office")
	assert.Contains(t, home.WaitRuns("fixer", core.RunInterrupted, core.RunQueued)[0].Reason, "fell silent")
	assert.Contains(t, strings.Join(home.Status().Troubles, "\n"), "office is away")

	office.Link.Cut()
	office.Link.Restore()
	chat.WaitMessage("The machine office is back.")
	office.NextAgent("").Done("Finished.")
	runs := home.WaitRuns("fixer", core.RunInterrupted, core.RunDone)
	assert.InDelta(t, 2, float64(runs[0].Cost), 0.001)
	assert.Contains(t, home.Veglia("logs", runs[0].ID.String()), "cut off from the daemon")
	assert.Equal(t, 1, strings.Count(chat.Transcript(), "Nothing has been heard"))
	home.WaitUntroubled()
}

func TestARunOnAWorkerOutlivesTheDaemonAndTheServer(t *testing.T) {
	t.Parallel()
	fleet := nighttest.NewFleet(t, "office")
	home := fleet.Daemon(longLease, officeJob)
	home.Start()
	office := fleet.Worker("office", "")
	home.Veglia("run", "fixer")
	agent := office.NextAgent("Fix it.")

	home.Daemon().Kill()
	fleet.KillServer()
	answer := agent.Try(nighttest.Bash("make deploy"))
	home.Start()
	home.Eventually("the status to name the server", func() bool {
		return strings.Contains(strings.Join(home.Status().Troubles, "\n"), "The NATS server cannot be used")
	})
	fleet.StartServer()
	home.Veglia("approve", string(home.WaitPending(1)[0].ID))
	assert.True(t, answer.Wait().Allowed)
	agent.Done("Deployed.")
	home.WaitRuns("fixer", core.RunDone)
}

func TestAWorkerIsNotBlamedForTheDaemonsDowntime(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	home, office := twoMachines(t, shortLease, chat.YAML()+officeJob)
	home.Veglia("run", "fixer")
	agent := office.NextAgent("Fix it.")
	home.Daemon().Kill()
	agent.WaitGone()

	home.Start()
	office.NextAgent("").Done("Finished.")
	assert.Contains(t, home.WaitRuns("fixer", core.RunInterrupted, core.RunDone)[0].Reason, "cut off from the daemon")
	assert.NotContains(t, chat.Transcript(), "Nothing has been heard")
}

func TestAWorkerThatRestartsReportsItsRuns(t *testing.T) {
	t.Parallel()
	for reason, end := range map[string]func(*nighttest.Process){
		"the worker on office ended": (*nighttest.Process).Kill,
		"Veglia":                     func(worker *nighttest.Process) { worker.Stop() },
	} {
		home, office := twoMachines(t, longLease, officeJob)
		home.Veglia("run", "fixer")
		agent := office.NextAgent("Fix it.")
		agent.Try(nighttest.Bash("make deploy"))
		home.WaitPending(1)

		end(office.Worker())
		agent.WaitGone()
		office.StartWorker()
		resumed := office.NextAgent("")
		assert.NotEmpty(t, resumed.Session)
		home.WaitPending(0)
		resumed.Done("Finished.")
		assert.Contains(t, home.WaitRuns("fixer", core.RunInterrupted, core.RunDone)[0].Reason, reason)
	}
}

func TestAHostThatIsAwayAtASlotMissesItOrCatchesUp(t *testing.T) {
	t.Parallel()
	fleet := nighttest.NewFleet(t, "office", "attic")
	home := fleet.Daemon(shortLease, `
jobs:
  plain: {schedule: "daily 02:00", host: office, dir: app, run: [touch plain]}
  patient: {schedule: "daily 02:00", host: office, catch_up: true, dir: app, run: [touch patient]}
  anywhere: {schedule: "daily 02:00", host: [office, attic], dir: app, run: [touch anywhere]}`)
	home.StartAt(nighttest.At("2027-03-02 01:00"))
	office, attic := fleet.Worker("office", ""), fleet.Worker("attic", "")
	office.WaitLog("linked to the daemon")

	// The daemon does not know yet, and sends it all three.
	office.Worker().Kill()
	home.SetClock(nighttest.At("2027-03-02 02:00"))
	assert.Equal(t, "attic", home.WaitRuns("anywhere", core.RunDone)[0].Host)
	home.WaitRuns("plain", core.RunQueued)
	home.SetClock(nighttest.At("2027-03-02 03:00"))
	assert.Contains(t, home.WaitRuns("plain", core.RunMissed)[0].Reason, "office was away")

	office.StartWorker()
	home.WaitRuns("patient", core.RunDone)
	assert.FileExists(t, office.Path("app/patient"))
	assert.FileExists(t, attic.Path("app/anywhere"))
	assert.NoFileExists(t, office.Path("app/plain"))
	assert.NoFileExists(t, office.Path("app/anywhere"))
}

func TestASecondMachineCannotTakeAWorkersName(t *testing.T) {
	t.Parallel()
	fleet := nighttest.NewFleet(t, "office")
	home := fleet.Daemon(longLease, "jobs: {build: {host: office, dir: app, run: [touch built]}}")
	home.Start()
	first := fleet.Worker("office", "")
	first.WaitLog("linked to the daemon")
	second := fleet.Worker("office", "")
	second.WaitLog("Another machine is working as office")

	home.Veglia("run", "build")
	home.WaitRuns("build", core.RunDone)
	assert.FileExists(t, first.Path("app/built"))
	assert.NoFileExists(t, second.Path("app/built"))

	first.Worker().Stop()
	second.WaitLog("linked to the daemon")
}

func TestMailWorksTheSameOnAWorker(t *testing.T) {
	t.Parallel()
	send := nighttest.Binary(t) + " --config ../config.yaml mail send ada Built."
	home, office := twoMachines(t, longLease, "jobs: {step: {host: office, dir: app, run: ['"+send+"']}}")

	sent := nighttest.JSON[api.Mail](office.Night, "mail", "send", "--from", "bob", "ada", "Hello.")
	assert.NotZero(t, sent.ID)
	assert.Equal(t, "#1 bob: Hello.\n", office.Veglia("mail", "read", "ada"))
	assert.Empty(t, office.Veglia("mail", "read", "ada"))
	assert.Empty(t, home.Veglia("mail", "read", "ada"))
	assert.Equal(t, "#1 bob: Hello.\n", office.Veglia("mail", "read", "--again", "ada"))

	there := office.Spawn("mail", "watch", "ada")
	home.Veglia("run", "step")
	there.WaitOutput("step: Built.")
	for _, machine := range []*nighttest.Machine{home, office} {
		output, _ := machine.Try("mail", "read", "ada")
		assert.Contains(t, output, "A watcher is reading")
	}

	here := home.Spawn("mail", "watch", "ada")
	assert.Equal(t, 1, there.Wait())
	assert.Contains(t, there.Errors(), "Another watcher has taken over")
	output, _ := office.Try("mail", "read", "ada")
	assert.Contains(t, output, "A watcher is reading")

	there = office.Spawn("mail", "watch", "ada")
	assert.Equal(t, 1, here.Wait())
	home.Veglia("mail", "send", "ada", "For the office.")
	there.WaitOutput("For the office.")
	there.Stop()
	home.Eventually("the queue to be free", func() bool {
		output, status := home.Try("mail", "read", "ada")
		return status == 0 && output == ""
	})
}

func TestMailWrittenWhileTheLinkIsDownIsSentLater(t *testing.T) {
	t.Parallel()
	home, office := twoMachines(t, longLease, "")
	watcher := office.Spawn("mail", "watch", "bob")
	home.Veglia("mail", "send", "bob", "Before.")
	watcher.WaitOutput("Before.")

	office.Link.Freeze()
	assert.Contains(t, office.Veglia("mail", "send", "ada", "one"), "The message is kept")
	office.Link.Cut()
	office.Veglia("mail", "send", "ada", "two")
	output, status := office.Try("mail", "read", "ada")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "cannot reach the daemon")
	home.Veglia("mail", "send", "bob", "Meanwhile.")

	office.Worker().Kill()
	office.StartWorker()
	office.Veglia("mail", "send", "ada", "three")
	office.Link.Restore()
	watcher.WaitOutput("Meanwhile.")
	office.Veglia("mail", "send", "ada", "four")

	var texts []string
	home.Eventually("four messages", func() bool {
		for _, message := range nighttest.JSON[[]api.Mail](home.Night, "mail", "read", "ada") {
			texts = append(texts, message.Text)
		}
		return len(texts) >= 4
	})
	assert.Equal(t, []string{"one", "two", "three", "four"}, texts)
	assert.Equal(t, 1, strings.Count(watcher.Output(), "Before."))
}
