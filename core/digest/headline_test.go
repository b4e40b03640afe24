package digest_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
)

// headline gives the first line of a report's text, without its date.
func headline(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return strings.Replace(line, "Morning report, Tue 9 Mar: ", "", 1)
}

// night is some records, and the headline that they must get.
type night struct {
	fill func(*fixture)
	want string
}

func checkHeadlines(t *testing.T, nights map[string]night) {
	t.Helper()
	f := newFixture(t)
	for name, night := range nights {
		night.fill(f)
		text := f.text()
		assert.Equal(t, night.want, headline(text), "%s:\n%s", name, text)
		// The next night shares the store, so nothing may stay open.
		f.input.Troubles = nil
		f.write(func(tx *core.Tx) {
			for run := range tx.Runs().All() {
				if !run.Status.HasEnded() {
					tx.Runs().Delete(run.ID)
				}
			}
		})
	}
}

// alone is a night with one run of the job j.
func alone(when string, run core.Run) func(*fixture) {
	run.Job = "j"
	return func(f *fixture) { f.run(when, run) }
}

func localCommit() []core.Commit {
	return []core.Commit{{Hash: "abcdef1234", Subject: "Mend it", Unpushed: true}}
}

func TestAGoodNightIsGreen(t *testing.T) {
	const oneRun, noRun = "🟢 nothing is broken, 1 run.", "🟢 nothing is broken."
	fixed := func(git core.GitFacts) func(*fixture) {
		return func(f *fixture) {
			run := f.run("20:00-20:10", core.Run{Job: "j", Git: &git})
			f.notes(run, core.NoteParts{Fixed: []core.Fix{{Symptom: "It crashed"}}})
		}
	}
	checkHeadlines(t, map[string]night{
		"a commit that was not to be pushed": {
			fixed(core.GitFacts{Commits: localCommit(), PushOptional: true}), oneRun,
		},
		"a change that was not to be committed": {
			fixed(core.GitFacts{Modified: []string{"a.go"}, CommitOptional: true, PushOptional: true}), oneRun,
		},
		"nothing to do":         {alone("20:00-20:00", core.Run{Status: core.RunSkipped}), oneRun},
		"a cancelled follow-up": {alone("20:00", core.Run{Status: core.RunStopped, Cause: core.ByFollowUp}), noRun},
		"a run that has just begun": {
			alone("07:29-", core.Run{Status: core.RunRunning}), "🟢 nothing is broken, 1 still running.",
		},
		"mail outside the job's hours": {alone("20:00", core.Run{Status: core.RunQueued, Cause: core.ByMail}), noRun},
		"a retry that worked": {func(f *fixture) {
			first := f.run("20:00-20:01", core.Run{Job: "j", Status: core.RunFailed, Failure: core.FailedProvider})
			f.run("20:02-20:10", core.Run{Job: "j", Cause: core.ByRetry, Continues: first.ID})
		}, oneRun},
	})
}

func TestWorkThatWasLeftAsMeantIsStillShown(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:10", core.Run{Job: "j", Git: &core.GitFacts{
		Commits: localCommit(), Modified: []string{"a.go"}, CommitOptional: true, PushOptional: true,
	}})
	assert.Equal(t, "• j · done in 10 min · committed: Mend it\n• j · 1 file left uncommitted (a.go)",
		section(f.text(), "Jobs"))
}

func TestNoNightThatWentWrongIsGreen(t *testing.T) {
	const (
		problem    = "🔴 1 problem (j)."
		unfinished = "🟡 nothing is broken, 1 job unfinished (j)."
		toCheck    = "🟡 nothing is broken, 1 to check."
	)
	done := func(f *fixture) core.Run { return f.run("20:00-20:10", core.Run{Job: "j"}) }
	child := func(status core.RunStatus) func(*fixture) {
		return func(f *fixture) {
			parent := done(f)
			f.run("20:01-20:02", core.Run{Job: "j", Name: "scout", Squad: parent.ID, Parent: parent.ID, Status: status})
		}
	}
	retry := func(when string, status core.RunStatus) func(*fixture) {
		return func(f *fixture) {
			first := f.run("07:20-07:21", core.Run{Job: "j", Status: core.RunFailed})
			f.run(when, core.Run{Job: "j", Cause: core.ByRetry, Continues: first.ID, Status: status})
		}
	}
	checkHeadlines(t, map[string]night{
		"missed":                 {alone("20:00", core.Run{Status: core.RunMissed}), problem},
		"interrupted":            {alone("20:00-20:10", core.Run{Status: core.RunInterrupted}), problem},
		"a skipped step":         {alone("20:00", core.Run{Status: core.RunSkipped, Cause: core.ByStep}), problem},
		"a skipped slot":         {alone("20:00", core.Run{Status: core.RunSkipped}), unfinished},
		"stopped":                {alone("20:00-20:10", core.Run{Status: core.RunStopped}), unfinished},
		"limited for good":       {alone("20:00-20:10", core.Run{Status: core.RunLimited}), unfinished},
		"running for hours":      {alone("02:00-", core.Run{Status: core.RunRunning}), unfinished},
		"queued for hours":       {alone("02:00", core.Run{Status: core.RunQueued}), unfinished},
		"a failed child":         {child(core.RunFailed), problem},
		"a limited child":        {child(core.RunLimited), unfinished},
		"a stopped child":        {child(core.RunStopped), unfinished},
		"a failed retry":         {retry("07:22-07:23", core.RunFailed), problem},
		"a skipped retry":        {retry("07:22", core.RunSkipped), problem},
		"a retry still to come":  {retry("07:22", core.RunQueued), unfinished},
		"unpushed, though meant": {alone("20:00-20:10", core.Run{Git: made(localCommit()...)}), problem},
		"uncommitted, though meant": {
			alone("20:00-20:10", core.Run{Git: &core.GitFacts{Modified: []string{"a.go"}, PushOptional: true}}),
			problem,
		},
		"unpushed by the step that was to push": {func(f *fixture) {
			local := &core.GitFacts{Commits: localCommit(), PushOptional: true}
			first := f.run("20:00-20:10", core.Run{Job: "j", Git: local})
			f.run("20:10-20:20", core.Run{Job: "j", Squad: first.ID, Step: 1, Git: made()})
		}, problem},
		"a fix that changed nothing": {func(f *fixture) {
			run := f.run("20:00-20:10", core.Run{Job: "j", Git: &core.GitFacts{CommitOptional: true}})
			f.notes(run, core.NoteParts{Fixed: []core.Fix{{Symptom: "It crashed"}}})
		}, problem},
		"a fix with another's commit": {func(f *fixture) {
			run := f.run("20:00-20:10", core.Run{Job: "j", Git: made(pushed("1234567890", "Tidy"))})
			f.notes(run, core.NoteParts{Fixed: []core.Fix{{Symptom: "It crashed", Commit: "abcdef1"}}})
		}, toCheck},
		"a failure and then a success": {func(f *fixture) {
			f.run("19:00-19:10", core.Run{Job: "j", Status: core.RunFailed})
			done(f)
		}, problem},
		"a run that lacked something": {alone("20:00-20:10", core.Run{Troubles: []core.Phrase{failure("x")}}), problem},
		"a denial": {func(f *fixture) {
			f.event("20:05", core.Event{Kind: core.ActionDenied, Job: "j", Run: done(f).ID, Text: denial("rm")})
		}, toCheck},
		"notes with something to check": {func(f *fixture) {
			f.notes(done(f), core.NoteParts{ToCheck: []string{"The build is broken"}})
		}, toCheck},
		"a ticket": {func(f *fixture) { f.task(core.Task{Kind: core.TicketTask, Job: "j", Title: "Renew"}) }, toCheck},
	})
}

func TestOneCauseIsOneProblem(t *testing.T) {
	const problem = "🔴 1 problem (j)."
	failed := func(f *fixture, run core.Run) core.Run {
		run.Job, run.Status, run.Reason = "j", core.RunFailed, failure("exit 1")
		return f.run("20:00-20:10", run)
	}
	each := func(f *fixture, when string, run core.Run) {
		for _, job := range []string{"a", "b"} {
			run.Job = job
			f.run(when, run)
		}
	}
	checkHeadlines(t, map[string]night{
		"its ticket, its denial and its expired request": {func(f *fixture) {
			run := failed(f, core.Run{})
			f.task(core.Task{Kind: core.TicketTask, Job: "j", Title: "It failed"})
			f.event("20:05", core.Event{Kind: core.ActionDenied, Job: "j", Run: run.ID, Text: denial("rm")})
			f.request(run, "20:01", core.Request{Action: bash("make"), Outcome: core.Expired})
		}, problem},
		"its children and its later step": {func(f *fixture) {
			parent := failed(f, core.Run{Name: "plan", Steps: 2})
			failed(f, core.Run{Name: "scout", Squad: parent.ID, Parent: parent.ID})
			f.run("20:01-20:10", core.Run{Job: "j", Squad: parent.ID, Parent: parent.ID, Status: core.RunInterrupted})
			f.run("20:10", core.Run{
				Job: "j", Name: "act", Squad: parent.ID, Cause: core.ByStep, Status: core.RunSkipped,
			})
		}, problem},
		"what it lacked, left and claimed": {func(f *fixture) {
			run := failed(f, core.Run{
				Name: "plan", Git: &core.GitFacts{Modified: []string{"a.go"}}, Troubles: []core.Phrase{denial("x")},
			})
			f.notes(run, core.NoteParts{Fixed: []core.Fix{{Symptom: "One"}, {Symptom: "Two"}}})
		}, problem},
		"a push that nobody allowed": {func(f *fixture) {
			run := f.run("20:00-20:10", core.Run{Job: "j", Git: made(localCommit()...)})
			f.request(run, "20:02", core.Request{Action: bash("git push"), Outcome: core.Expired})
		}, problem},
		"a lost login": {func(f *fixture) {
			lost := core.ProfileTrouble("claude", core.FailedLogin)
			f.input.Troubles = []core.Phrase{lost}
			f.event("20:10", core.Event{Kind: core.Trouble, Text: lost})
			each(f, "20:00-20:10", core.Run{Status: core.RunFailed, Failure: core.FailedLogin})
		}, "🔴 1 problem (a, b)."},
		"a spent budget": {func(f *fixture) {
			f.event("20:00", core.Event{Kind: core.Trouble, Text: core.BudgetTrouble(5)})
			each(f, "20:00", core.Run{Status: core.RunSkipped, Cause: core.ByStep, Failure: core.FailedBudget})
		}, "🔴 1 problem (a, b)."},
		"a machine that is away": {func(f *fixture) {
			f.input.Troubles = []core.Phrase{core.Say("nats.host_away").With("Host", "mac")}
			each(f, "20:00", core.Run{Status: core.RunMissed, Reason: core.Say("missed.host").With("Host", "mac")})
		}, "🔴 1 problem (a, b)."},
		"one error in two places": {func(f *fixture) {
			f.input.Troubles = []core.Phrase{
				core.Say("trouble.engine").With("Error", "input/output error"),
				core.Say("trouble.cleanup").With("Error", "input/output error"),
			}
		}, "🔴 1 problem."},
		"but two errors are two": {func(f *fixture) {
			f.input.Troubles = []core.Phrase{
				core.Say("trouble.engine").With("Error", "input/output error"),
				core.Say("trouble.cleanup").With("Error", "permission denied"),
			}
		}, "🔴 2 problems."},
		"but two jobs that fail are two": {func(f *fixture) {
			each(f, "20:00-20:10", core.Run{Status: core.RunFailed, Reason: failure("exit 1")})
		}, "🔴 2 problems (a, b)."},
		"and so are two ways in which one fails": {func(f *fixture) {
			failed(f, core.Run{})
			f.run("21:00", core.Run{Job: "j", Status: core.RunMissed})
		}, "🔴 2 problems (j)."},
	})
}

func TestATroubleThatManyRunsHadIsOneLine(t *testing.T) {
	f := newFixture(t)
	for i := range 6 {
		lost := failure(fmt.Sprintf("open /data/logs/%d.log: denied", i))
		f.run("20:00-20:10", core.Run{Job: fmt.Sprint("job", i%2), Troubles: []core.Phrase{lost}})
	}
	text := f.text()
	assert.Equal(t, "🔴 1 problem.", headline(text))
	assert.Equal(t, "• open /data/logs/5.log: denied · 6 runs (job0, job1)",
		section(text, "Failed"))
}

func TestAReportSaysWhyItHasNoProse(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:10", core.Run{Job: "j"})
	report := f.report()
	digest.AddProse(&report, core.Run{Status: core.RunRunning, Stopping: core.Say("stop.prose_late")})
	text := f.render(digest.RenderText, report).Text()
	assert.Equal(t, "🟡 nothing is broken, 1 to check.", headline(text))
	assert.Equal(t, "• The opening sentences of this report are missing: the report could wait no longer",
		section(text, "To check"))
}

func TestAReportStoredWithoutTotalsIsCountedByItsLines(t *testing.T) {
	f := newFixture(t)
	badNight(f)
	report := f.report()
	report.Totals = nil
	assert.Equal(t, "🔴 6 problems (search, fixer, backup, …), 1 action skipped, 4 waiting for you.",
		headline(f.render(digest.RenderText, report).Text()))
}
