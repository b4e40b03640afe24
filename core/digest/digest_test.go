package digest_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
)

func TestEachEventIsInExactlyOneReport(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:10", core.Run{Job: "first", Cost: spent(1, "opus")})
	f.task(core.Task{Kind: core.TicketTask, Job: "first", Title: "Renew the certificate"})
	slow := f.run("06:00-", core.Run{Job: "slow", Status: core.RunRunning})
	f.notes(slow, core.NoteParts{InBrief: "Halfway", ToCheck: []string{"The logo"}, Details: "private thoughts"})
	text := f.text()
	assert.Contains(t, text, "slow · still running (started 06:00) · “Halfway; The logo”")
	assert.Equal(t, "1. first · new task · “Renew the certificate”", section(text, "To check"))
	assert.Contains(t, text, "$1.00")

	f.write(func(tx *core.Tx) {
		slow.Status, slow.Ended = core.RunDone, slow.Started.Add(2*time.Hour)
		tx.Runs().Put(slow)
		tx.Record(core.Event{Kind: core.RunEnded, Run: slow.ID})
	})
	f.nextDay()
	report := f.report()
	text = f.render(digest.RenderText, report).Text()
	assert.Equal(t, "• slow · done in 2 h · “Halfway”", section(text, "Jobs"))
	assert.Equal(t, "• slow · “The logo”", section(text, "To check"))
	assert.NotContains(t, text, "first")
	assert.NotContains(t, text, "$")
	assert.NotContains(t, text+f.render(digest.RenderDetails, report).Text(), "private thoughts")

	for range 2 {
		f.nextDay()
		assert.True(t, digest.IsEmpty(f.report()))
	}
}

func TestWhatHappensBetweenBuildAndCommitIsInTheNextReport(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:10", core.Run{Job: "early", Cost: spent(1, "opus")})
	decision := f.task(core.Task{Job: "deps", Title: "Upgrade?"})
	draft := f.build()

	f.run("07:00-07:29", core.Run{Job: "late", Cost: spent(2, "opus")})
	f.task(core.Task{Kind: core.TicketTask, Job: "late", Title: "Renew the certificate"})
	decision.Choice, decision.Closed = core.Yes, f.input.Now
	f.write(func(tx *core.Tx) { tx.Tasks().Put(decision) })
	first, stored := f.commit(draft)
	require.True(t, stored)
	text := f.render(digest.RenderText, first).Text()
	assert.Equal(t, "• early · done in 10 min", section(text, "Jobs"))
	assert.Equal(t, "• $1.00 · opus", section(text, "Cost"))
	assert.NotContains(t, text, "certificate")
	assert.Contains(t, text, "“Upgrade?” · night 1 of 3 → Yes", "the owner's answer is not overwritten")

	f.nextDay()
	text = f.text()
	assert.Equal(t, "• late · done in 29 min", section(text, "Jobs"))
	assert.Equal(t, "• $2.00 · opus", section(text, "Cost"))
	assert.Contains(t, text, "certificate")
	assert.NotContains(t, text, "Upgrade?")
}

func TestOfTwoDraftsOnTheSameEventsOnlyOneIsStored(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:10", core.Run{Job: "j"})
	f.task(core.Task{Job: "deps", Title: "Upgrade?"})
	slower, faster := f.build(), f.build()
	_, stored := f.commit(faster)
	require.True(t, stored)
	_, stored = f.commit(slower)
	assert.False(t, stored)

	next := f.report()
	assert.Equal(t, core.ReportID(2), next.ID)
	assert.Zero(t, next.Runs)
	assert.Contains(t, f.render(digest.RenderText, next).Text(), "night 1 of 3")
}

func TestTheLastReportsProseLeavesANightEmpty(t *testing.T) {
	f := newFixture(t)
	f.run("07:31-07:32", core.Run{Cause: core.ByReport, Status: core.RunFailed, Cost: spent(0.02, "haiku")})
	report := f.report()
	assert.True(t, digest.IsEmpty(report))
	message := f.render(digest.Render, report)
	assert.Equal(t, "🟢 Morning report, Tue 9 Mar: a quiet night, nothing ran ($0.02).", message.Text())
	assert.Empty(t, message.Files)
	assert.Empty(t, message.Buttons)
}

func TestADecisionShowsOnThreeDaysHoweverManyReportsThereAre(t *testing.T) {
	f := newFixture(t)
	f.task(core.Task{Job: "deps", Title: "Upgrade?"})
	for night := 1; night <= core.DecisionNights; night++ {
		for range 3 {
			assert.Contains(t, f.text(), fmt.Sprintf("“Upgrade?” · night %d of 3", night))
			f.input.Now = f.input.Now.Add(time.Minute)
		}
		f.nextDay()
	}
	assert.True(t, digest.IsEmpty(f.report()))
}

func TestAFloodOfDecisionsWaitsItsTurn(t *testing.T) {
	f := newFixture(t)
	for range 15 {
		f.write(func(tx *core.Tx) {
			for range 100 {
				tx.AddTask(core.Task{Kind: core.DecisionTask, Job: "deps", Title: strings.Repeat("why ", 500)})
			}
		})
	}
	assert.Contains(t, f.text(), "1,400 more decisions are in /tasks")
}

func TestAChainOfRunsIsOneLine(t *testing.T) {
	cut := func(f *fixture, status core.RunStatus) core.Run {
		return f.run("20:00-20:30", core.Run{Job: "tests", Status: status, Session: "s"})
	}
	t.Run("resumed", func(t *testing.T) {
		f := newFixture(t)
		f.run("21:00-21:10", core.Run{Job: "tests", Cause: core.ByRestart, Continues: cut(f, core.RunInterrupted).ID})
		assert.Equal(t, "🟢 Morning report, Tue 9 Mar: nothing is broken, 1 run.\n\n"+
			"Jobs\n• tests · done in 40 min · resumed after a restart", f.text())
	})
	t.Run("past its window", func(t *testing.T) {
		f := newFixture(t)
		skipped := f.run("04:00", core.Run{
			Job: "tests", Cause: core.ByReset, Status: core.RunSkipped, Session: "s",
			Continues: cut(f, core.RunLimited).ID,
			Reason:    core.Say("skip.window").WithDuration("Window", 8*time.Hour),
		})
		message := f.render(digest.RenderText, f.report())
		assert.Equal(t, "1. tests · hit a usage limit (20:30), not resumed: its window of 8 h had passed",
			section(message.Text(), "Waiting for you"))
		assert.Equal(t, []string{"continue:" + skipped.ID.String() + ":"}, presses(message))
	})
	t.Run("still waiting, with a fix already made", func(t *testing.T) {
		f := newFixture(t)
		first := cut(f, core.RunLimited)
		f.notes(first, core.NoteParts{Fixed: []core.Fix{{Symptom: "It crashed"}}})
		f.run("20:00", core.Run{Job: "tests", Cause: core.ByReset, Status: core.RunQueued, Continues: first.ID})
		text := f.text()
		assert.Equal(t, "• tests · unfinished, will go on by itself", section(text, "Jobs"))
		assert.Equal(t, "• tests · “It crashed” · not checked against git", section(text, "Fixed"))
	})
	t.Run("interrupted and left", func(t *testing.T) {
		f := newFixture(t)
		cut(f, core.RunInterrupted)
		message := f.render(digest.RenderText, f.report())
		assert.Equal(t, "1. tests · interrupted (20:30)", section(message.Text(), "Failed"))
		assert.Equal(t, []string{"continue:1:", "log:1:"}, presses(message))
	})
}

func TestAFrequentJobHasOneLineForEachOutcome(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:01", core.Run{Job: "ping", Status: core.RunFailed, Reason: failure("no route")})
	f.run("21:00-21:01", core.Run{Job: "ping", Summary: "See https://status.example/7."})
	f.run("22:00-22:01", core.Run{Job: "ping", Status: core.RunFailed, Reason: failure("timed out")})
	f.run("23:00-23:01", core.Run{Job: "ping", Summary: "fine"})
	f.run("01:00", core.Run{Job: "ping", Status: core.RunMissed, Slots: 4})
	report := f.report()
	text := f.render(digest.RenderText, report).Text()
	assert.Equal(t, "1. ping · failed 2 times (last: 22:01): timed out"+
		" · has gone well since (23:01)\n"+
		"2. ping · missed 4 times (last: 01:00)", section(text, "Failed"))
	assert.Equal(t, "• ping · 2 runs done · “fine” · status.example/7 (https://status.example/7)",
		section(text, "Jobs"))
	assert.Contains(t, f.render(digest.RenderDetails, report).Text(),
		"failed (20:01): no route")
}

func TestASquadIsListedWithItsMembersAndTheirAnswers(t *testing.T) {
	f := newFixture(t)
	leader := f.run("20:00-21:00", core.Run{Job: "audit", Name: "plan", Steps: 2})
	child := f.run("20:10-20:20", core.Run{
		Job: "audit", Name: "scout", Squad: leader.ID, Parent: leader.ID, Summary: "Found three",
	})
	f.run("20:10-20:15", core.Run{
		Job: "audit", Name: "prober", Squad: leader.ID, Parent: leader.ID, Status: core.RunFailed,
	})
	f.run("21:00", core.Run{
		Job: "audit", Name: "act", Squad: leader.ID, Cause: core.ByStep, Step: 1, Steps: 2, Status: core.RunQueued,
	})
	f.request(child, "20:12", core.Request{
		Action: bash("npm test"), Outcome: core.Allowed, By: core.Actor{Via: core.ViaParent},
	})
	report := f.report()
	message := f.render(digest.RenderText, report)
	assert.Equal(t, "• audit · plan → act · 1 of 2 steps done · 2 child runs (scout, prober)"+
		" · 1 request answered within the squad",
		section(message.Text(), "Squads"))
	assert.Equal(t, "• audit › act · between steps\n• audit › plan · done in 1 h", section(message.Text(), "Jobs"))
	assert.Equal(t, []string{"log:3:", "details:1:"}, presses(message))
	details := f.render(digest.RenderDetails, report).Text()
	assert.Contains(t, details, "audit › scout · done in 10 min · “Found three”")
	assert.Contains(t, details, "audit › scout · npm test · allowed by its parent")
	assert.Equal(t, [2]int{3, 1}, [2]int{report.Runs, report.Squads})
}

func TestTroublesAreListedOnce(t *testing.T) {
	f := newFixture(t)
	blocked, slow := core.Say("telegram.blocked").With("Chat", "7"), core.Say("telegram.webhook")
	f.input.Troubles = []core.Phrase{blocked}
	f.input.Backlog = core.Backlog{Waiting: 2, Oldest: f.input.Now.Add(-time.Second)}
	f.event("01:00", core.Event{Kind: core.Trouble, Text: blocked})
	f.event("02:00", core.Event{Kind: core.Trouble, Text: slow})
	f.event("03:00", core.Event{Kind: core.Trouble, Text: slow})
	text := f.text()
	lines := strings.Split(section(text, "Failed"), "\n")
	require.Len(t, lines, 2, "notices that were posted a second ago are no problem")
	assert.Contains(t, lines[0], "has blocked the bot")
	assert.Contains(t, lines[1], "2 times · 03:00")
	assert.Contains(t, text, "🔴 Morning report, Tue 9 Mar: 2 problems.")
}

func TestTokensWithoutAPriceAreNeverFree(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:10", core.Run{Job: "codex", Cost: core.Cost{Tokens: core.Tokens{Input: 5000}, Unpriced: 5000}})
	assert.Equal(t, "• 5,000 tokens", section(f.text(), "Cost"))
}

// fill adds finished runs with a message and a cost, spread over some jobs and the last ten hours.
func fill(f *fixture, runs, jobs int, status core.RunStatus) {
	const batch = 250
	summary := strings.Repeat("I looked at **the tests** and changed `one` thing. ", 15)
	for first := 0; first < runs; first += batch {
		f.write(func(tx *core.Tx) {
			for i := first; i < min(first+batch, runs); i++ {
				at := f.input.Now.Add(-10*time.Hour + 10*time.Hour/time.Duration(runs)*time.Duration(i))
				addRun(tx, core.Run{
					Job: fmt.Sprint("job-", i%jobs), Status: status, Started: at, Ended: at.Add(20 * time.Second),
					Summary: summary, Cost: spent(0.01, "opus"),
				})
			}
		})
	}
}

func TestAHugeRangeIsStoredAndSaysWhatItLeftOut(t *testing.T) {
	f := newFixture(t)
	fill(f, 5000, 5000, core.RunFailed)
	report := f.report()
	assert.Equal(t, 5000, report.Runs)
	assert.Equal(t, "report.too_much", report.Facts[0].Statement.ID)
	assert.InDelta(t, 50, float64(report.Cost.Dollars), 0.001)
	assert.Equal(t, [2]int{40, 4960}, [2]int{len(report.Timeline.Rows), report.Timeline.More})
	assert.Less(t, len(digest.ProsePrompt(report, f.input.Preferences)), 20_000)
}

// BenchmarkReport writes and draws a report over 1,000 runs, and rolls it back for the next round.
func BenchmarkReport(b *testing.B) {
	for _, size := range []struct{ history, jobs int }{{0, 40}, {20_000, 40}, {0, 1000}} {
		b.Run(fmt.Sprintf("history=%d/jobs=%d", size.history, size.jobs), func(b *testing.B) {
			f := newFixture(b)
			fill(f, size.history, size.jobs, core.RunDone)
			f.report()
			f.nextDay()
			fill(f, 1000, size.jobs, core.RunDone)
			for b.Loop() {
				require.ErrorIs(b, f.store.Update(func(tx *core.Tx) error {
					report, _ := digest.Build(tx, f.input).Commit(tx)
					require.Equal(b, 1000, report.Runs)
					digest.RenderText(tx, report, f.input.Preferences)
					return assert.AnError
				}), assert.AnError)
			}
		})
	}
}
