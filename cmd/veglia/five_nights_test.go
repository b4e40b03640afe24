package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/control"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

const sevenJobs = `
jobs:
  fixer: {schedule: "daily 20:00", agent: fake, dir: app, prompt: Play fixer.,
    allow: [Edit, "Bash(git add:*)", "Bash(git commit:*)"]}
  tester: {schedule: "daily 20:00", agent: fake, dir: app, prompt: Play tester.,
    allow: [Edit, "Bash(git add:*)", "Bash(git commit:*)"]}
  deps: {schedule: "daily 20:00", agent: fake, dir: desk, prompt: Play deps.}
  triage: {schedule: "daily 20:00", agent: fake, dir: desk, prompt: Play triage., approval_timeout: 0}
  docs: {schedule: "daily 20:00", agent: fake, dir: desk, prompt: Play docs., deny: ["Bash(make:*)"]}
  backup: {schedule: "daily 20:00", dir: desk, run: [sh backup.sh]}
  uptime: {schedule: "daily 03:00", dir: desk, run: [cat uptime.txt]}`

const (
	answeredDecision = "Move to React 20?"
	ignoredDecision  = "Drop the old coupon format?"
)

// week plays nights of sevenJobs, and keeps what each report should tell.
type week struct {
	*nighttest.Night
	t    *testing.T
	chat *telegramtest.Server
	// number counts the nights from 1.
	number int
	// happened has the night of each event, by words that belong to that event alone.
	happened map[string]int
}

// event names something that happens tonight.
func (w *week) event(what string) string {
	words := fmt.Sprintf("%s-%d", what, w.number)
	w.happened[words] = w.number
	return words
}

// at is so long after the midnight in the middle of this night.
func (w *week) at(offset time.Duration) time.Time {
	return nighttest.At("2027-03-01 00:00").AddDate(0, 0, w.number).Add(offset)
}

func (w *week) waitIdle() {
	w.Eventually("all runs to end and all notices to be confirmed", func() bool {
		status := w.Status()
		return status.Running+status.Queued+status.Outbox == 0
	})
}

// The second night has a failure, the third a crash with an agent at work, and on the fourth the
// daemon is down from midnight until after the report's time.
func TestFiveNightsOfSevenJobsWithRestartsInBetween(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	w := &week{Night: nighttest.New(t, chat.YAML()+sevenJobs), t: t, chat: chat, happened: map[string]int{}}
	w.WriteFile("app/owner.txt", "The owner's own unfinished work.")

	var reports []api.Report
	for w.number = 1; w.number <= 5; w.number++ {
		w.playEvening()
		message := w.playMorning()
		report, err := control.Call(t.Context(), w.Client(), api.GetReport, "")
		require.NoError(t, err)
		reports = append(reports, report)
		if w.number == 1 {
			chat.Owner().Tap(message, buttonOfLine(t, message, answeredDecision, "Yes"))
			chat.WaitEdit(message)
		}
		w.waitIdle()
		if w.number == 5 {
			assert.Contains(t, w.Veglia("tasks"), ignoredDecision)
			assert.Equal(t, 5, strings.Count(w.Veglia("diary"), "$1.25"), "each cost is in one report")
		}
		if w.number%2 == 0 {
			w.Daemon().Kill()
		} else {
			require.Zero(t, w.Daemon().Stop())
		}
	}

	nightsWith := func(words string) (nights []int) {
		for i, report := range reports {
			if strings.Contains(report.Text+"\n"+report.Details, words) {
				nights = append(nights, i+1)
			}
		}
		return nights
	}
	for words, night := range w.happened {
		assert.Equal(t, []int{night}, nightsWith(words), words)
	}
	assert.Equal(t, []int{2}, nightsWith("backup · failed"))
	assert.Equal(t, []int{3}, nightsWith("resumed after a restart"))
	assert.Equal(t, []int{4}, nightsWith("uptime · missed"))
	assert.Equal(t, []int{1}, nightsWith(answeredDecision))
	assert.Equal(t, []int{1, 2, 3}, nightsWith(ignoredDecision))
	assert.Len(t, nightsWith("never shown: approval_timeout is 0"), 5)
	assert.Empty(t, nightsWith("done in 1 h"), "the hour in which the daemon was down is not work")
	assert.Empty(t, nightsWith("owner.txt"))
	assert.Empty(t, nightsWith("someone else's work"))
	assert.Equal(t, 5, strings.Count(chat.Transcript(), "Morning report, "))

	for i, report := range reports {
		for _, job := range []string{"fixer", "tester"} {
			subject := fmt.Sprintf("commit-by-%s-%d", job, i+1)
			for line := range strings.Lines(report.Text + "\n" + report.Details) {
				if strings.Contains(line, subject) {
					assert.Contains(t, line, job+" · ", "a commit is credited to its own job only")
				}
			}
		}
	}
}

func (w *week) playEvening() {
	backup := "echo " + w.event("backup-said")
	if w.number == 2 {
		backup += "; exit 3"
	}
	w.WriteFile("desk/backup.sh", backup)
	w.StartAt(w.at(-5 * time.Hour))
	w.SetClock(w.at(-4 * time.Hour))
	agents := map[string]*nighttest.Agent{}
	for _, job := range []string{"fixer", "tester", "deps", "triage", "docs"} {
		agents[job] = w.NextAgent("Play " + job + ".")
		if w.number > 1 {
			assert.Contains(w.t, agents[job].Prompt, fmt.Sprintf("> %s-noted-%d", job, w.number-1))
		}
	}
	assert.Equal(w.t, w.number == 2,
		strings.Contains(agents["deps"].Prompt, "The owner answered YES to:\n> "+answeredDecision))
	assert.Equal(w.t, w.number > 1,
		strings.Contains(agents["triage"].Prompt, "Do not act on it or raise it again:\n> "+ignoredDecision))

	// Both are at work while each commits.
	commitAs(w.t, w.Night, agents["fixer"], "fix.js", w.event("commit-by-fixer"))
	commitAs(w.t, w.Night, agents["tester"], "test.js", w.event("commit-by-tester"))
	assert.False(w.t, agents["triage"].Try(nighttest.Bash("touch "+w.event("unanswered"))).Wait().Allowed)
	assert.False(w.t, agents["docs"].Try(nighttest.Bash("make "+w.event("forbidden"))).Wait().Allowed)

	decisions := map[string][]string{}
	if w.number == 1 {
		decisions = map[string][]string{"deps": {answeredDecision}, "triage": {ignoredDecision}}
	}
	for _, job := range []string{"fixer", "tester", "deps", "triage", "docs"} {
		if job == "docs" && w.number == 3 {
			w.Eventually("the others to end", func() bool { return w.Status().Running == 1 })
			w.Daemon().Kill()
			w.StartAt(w.at(-3 * time.Hour))
			agents[job] = w.NextAgent("cut short when Veglia stopped")
		}
		finishWith(agents[job], 0.25, core.NoteParts{InBrief: w.event(job + "-noted"), ToDecide: decisions[job]})
	}
	w.waitIdle()
}

func (w *week) playMorning() transporttest.Message {
	if w.number == 4 {
		w.Daemon().Kill()
		w.StartAt(w.at(9 * time.Hour))
	} else {
		w.WriteFile("desk/uptime.txt", w.event("uptime-said"))
		w.SetClock(w.at(3 * time.Hour))
		w.Eventually("uptime to run", func() bool { return len(w.Runs("uptime")) == w.number })
		w.waitIdle()
		w.SetClock(w.at(7*time.Hour + 30*time.Minute))
	}
	return w.chat.WaitMessage("Morning report, " + w.at(0).Format("Mon 2 Jan"))
}

// buttonOfLine is the label of a button of the report's line that holds some words.
func buttonOfLine(t *testing.T, report transporttest.Message, words, button string) string {
	t.Helper()
	lines := strings.Split(report.Text, "\n")
	at := slices.IndexFunc(lines, func(line string) bool { return strings.Contains(line, words) })
	require.GreaterOrEqual(t, at, 0, "no line with %q in:\n%s", words, report.Text)
	number, _, _ := strings.Cut(lines[at], ". ")
	return number + ". " + button
}

func TestTheReportsButtonsTakeUpTheNightsWork(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`
agents: {fake: {FAKE_AGENT}, plan: {FAKE_AGENT}}
jobs:
  deps: {schedule: "daily 20:00", agent: fake, dir: app, prompt: Update them., approval_timeout: 0}
  tests: {schedule: "daily 20:00", agent: plan, dir: app, prompt: Add tests.}
  backup: {schedule: "daily 20:00", dir: app, run: [cat ../disk.txt]}`)
	night.StartAt(nighttest.At("2027-03-01 19:00"))
	night.SetClock(nighttest.At("2027-03-01 20:00"))
	deps, tests := night.NextAgent("Update them."), night.NextAgent("Add tests.")
	require.False(t, deps.Try(nighttest.Bash("npm audit fix")).Wait().Allowed)
	finishWith(deps, 0.25, core.NoteParts{InBrief: "I could not update them."})
	tests.Spend(1)
	tests.Finish(sdk.Result{Failure: sdk.FailedUsageLimit, ResetsAt: nighttest.At("2027-03-02 06:00")})
	night.WaitRuns("deps", core.RunDone)
	night.WaitRuns("tests", core.RunLimited)
	night.WaitRuns("backup", core.RunFailed)

	night.SetClock(nighttest.At("2027-03-02 07:30"))
	report := chat.Next("Morning report")
	tap := func(words, button string) { chat.Owner().Tap(report, buttonOfLine(t, report, words, button)) }

	chat.Owner().Tap(report, "Details")
	chat.Next("details", "tests · $1.00", "deps · $0.25")

	tap("backup · failed", "Log")
	chat.Next("cat ../disk.txt", "No such file")

	night.WriteFile("disk.txt", "mounted")
	tap("backup · failed", "Run again")
	assert.Contains(t, night.WaitRuns("backup", core.RunFailed, core.RunDone)[1].Summary, "mounted")

	tap("hit a usage limit", "Continue")
	tests = night.NextAgent("The owner has asked for this work to be continued.")
	assert.Equal(t, "plan", tests.Profile)
	assert.NotEmpty(t, tests.Session)
	tests.Done("Added the tests.")
	chat.Next("Added the tests.")

	tap("npm audit fix", "Allow and continue")
	deps = night.NextAgent("Try it again exactly as it was:\n> npm audit fix")
	assert.NotEmpty(t, deps.Session)
	assert.False(t, deps.Try(nighttest.Bash("npm audit fix --force")).Wait().Allowed)
	assert.True(t, deps.Try(nighttest.Bash("npm audit fix")).Wait().Allowed)
	assert.False(t, deps.Try(nighttest.Bash("npm audit fix")).Wait().Allowed, "it was allowed once")
	deps.Done("Updated them.")
	chat.Next("Updated them.")

	chat.WaitFor("the report without the buttons that were used", func(now transporttest.Message) bool {
		labels := strings.Join(now.Labels(), " ")
		return now.ID == report.ID &&
			!strings.Contains(strings.ToLower(labels), "continue") && !strings.Contains(labels, "Run again")
	})
}
