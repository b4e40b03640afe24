package digest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
)

func verifyFailure() core.Phrase {
	return core.Say("landing.verify_failed").With("Command", "npm test")
}

func failingChange() core.Change {
	return core.Change{
		Subject: "Ignore accents in search", Revision: touching(12, 3, "search.js"), Reason: verifyFailure(),
		Verification: &core.Verification{Failing: "FAIL search.test.js › finds café\n    Expected 1, got 0"},
	}
}

func (f *fixture) waitingChange() core.Change {
	return f.change(f.run("20:00-20:10", core.Run{Job: "fixer"}), core.Change{
		Subject: "Mend it", Revision: touching(2, 1, "a.go"), Verification: verified(),
	})
}

func (f *fixture) alter(change core.Change, alter func(*core.Change)) {
	alter(&change)
	f.write(func(tx *core.Tx) { tx.Changes().Put(change) })
}

func TestAChangesLineAndButtonsFollowWhatTheOwnerDoes(t *testing.T) {
	f := newFixture(t)
	change := f.waitingChange()
	run := core.Run{ID: change.Run, Job: "fixer"}
	f.notes(run, core.NoteParts{Fixed: []core.Fix{{Symptom: "It crashed", Commit: "0123abc"}}})
	report := f.report()
	const line = "1. fixer · change 1 for main · “Mend it” · 1 file, +2 −1 (a.go) · verified · ref veglia/1"
	const fix = "• fixer · “It crashed” · change 1: verified, waiting"
	for _, c := range []struct {
		alter        func(*core.Change)
		since, verbs string
	}{
		{func(*core.Change) {}, "", "diff merge discard change"},
		{func(c *core.Change) {
			c.Pending = &core.PendingAction{Action: core.ActionMerge}
		}, "being merged", "diff change"},
		{func(c *core.Change) { c.Status = core.ChangeMerged }, "merged", "diff undo change"},
		{func(c *core.Change) { c.Status = core.ChangeDiscarded }, "discarded", "diff undo change"},
		{func(c *core.Change) { c.Status = core.ChangeUndone }, "undone", "diff change"},
		{func(c *core.Change) { c.InUse = true }, "the agent is at work on it", ""},
		{func(c *core.Change) { c.Revision.Head = "another" }, "revised since", "change"},
		{func(c *core.Change) {
			c.Actions, c.Reason, c.Verification = 1, verifyFailure(), &core.Verification{}
		}, "npm test fails on it", "diff revise discard change"},
	} {
		f.alter(change, c.alter)
		message := f.render(digest.RenderText, report)
		assert.Equal(t, strings.TrimSuffix(line+" → "+c.since, " → "), section(message.Text(), "Waiting for you"))
		assert.Equal(t, strings.TrimSuffix(fix+" → "+c.since, " → "), section(message.Text(), "Fixed"))
		var verbs []string
		for _, data := range presses(message) {
			if press := core.ParsePress(data); press.Verb != core.PressDetails {
				verbs = append(verbs, string(press.Verb))
				assert.True(t, press.Verb == core.PressShowChange ||
					strings.HasPrefix(press.Detail, "c0ffee000001"), data)
			}
		}
		assert.Equal(t, c.verbs, strings.Join(verbs, " "), c.since)
	}
}

func TestAWaitingChangeIsInEveryReportAndShortAfterThree(t *testing.T) {
	f := newFixture(t)
	f.waitingChange()
	for night := range 5 {
		message := f.render(digest.RenderText, f.report())
		assert.Contains(t, message.Text(), "1 waiting for you")
		isShort := night >= 3
		assert.Equal(t, isShort, strings.Contains(message.Text(), "waiting since Mon 8 Mar 20:10 · “Mend it”"))
		assert.Equal(t, !isShort, strings.Contains(strings.Join(presses(message), " "), "merge:1:"), night)
		f.nextDay()
	}
}

func TestManyWaitingChangesAreAllCountedAndFewShown(t *testing.T) {
	f := newFixture(t)
	for range 130 {
		f.waitingChange()
	}
	report := f.report()
	text := f.render(digest.RenderText, report).Text()
	assert.Contains(t, text, "130 waiting for you")
	assert.Contains(t, text, "30 more changes are in /changes")
	assert.Contains(t, text, "1. fixer · change 130 for main")
	assert.Less(t, strings.Count(text, "\n"), 32)
	details := f.render(digest.RenderDetails, report).Text()
	assert.Contains(t, details, "change 31 for main")
	assert.NotContains(t, details, "change 30 for main")
}

func TestAChangeThatFailedVerifyIsOneProblemAndThenOnlyWaits(t *testing.T) {
	f := newFixture(t)
	failed := core.Run{Job: "search", Status: core.RunFailed, Failure: core.FailedVerify, Reason: verifyFailure()}
	first := f.run("20:00-20:10", failed)
	failed.Cause, failed.Continues = core.ByVerify, first.ID
	f.change(f.run("20:10-20:20", failed), failingChange())

	const line = "1. search · change 1 for main failed verify · " +
		"FAIL search.test.js › finds café ⏎ Expected 1, got 0 · " +
		"“Ignore accents in search” · 1 file, +12 −3 (search.js) · ⚠️ npm test fails on it · ref veglia/1"
	text := f.text()
	assert.Contains(t, text, "1 problem (search)")
	assert.Equal(t, line, section(text, "Failed"))
	f.nextDay()
	text = f.text()
	assert.Contains(t, text, "nothing is broken, 1 waiting for you")
	assert.Equal(t, line, section(text, "Waiting for you"))
}

func TestTurnsThatEndWellAreNoProblemAndACopyLeavesNothingBehind(t *testing.T) {
	f := newFixture(t)
	left := &core.GitFacts{Commits: []core.Commit{{Hash: "abc1234", Unpushed: true}}, Modified: []string{"a.go"}}
	writer := f.run("20:00-20:10", core.Run{Job: "docs", Name: "writer", Steps: 2, Git: left})
	f.notes(writer, core.NoteParts{Fixed: []core.Fix{{Symptom: "A dead link", Commit: "0000000"}}})
	reviewer := f.run("20:10-20:20", core.Run{
		Job: "docs", Name: "reviewer", Squad: writer.ID, Cause: core.ByStep, Step: 1, Steps: 2, Git: made(),
		Status: core.RunFailed, Failure: core.FailedVerify, Reason: verifyFailure(),
	})
	last := f.run("20:20-20:30", core.Run{
		Job: "docs", Name: "writer", Steps: 2, Cause: core.ByVerify, Continues: reviewer.ID, Git: made(),
	})
	revision := touching(2, 1, "a.go")
	revision.Uncommitted = 1
	f.change(last, core.Change{Status: core.ChangeMerged, Revision: revision, Verification: verified()})

	text := f.text()
	assert.Contains(t, text, "🟢")
	assert.Equal(t, "• docs › writer · “A dead link” · change 1: verified, merged", section(text, "Fixed"))
	assert.Equal(t, "1. docs · change 1 for main: merged · 1 file, +2 −1 (a.go) · verified · 1 file not committed",
		section(text, "Changes"))
	assert.Equal(t, "• docs › writer · 2 runs done · went back to the agent after verify failed", section(text, "Jobs"))
	assert.Equal(t, "• docs · writer → reviewer · 2 of 2 steps done", section(text, "Squads"))
}

func TestWhatTheOwnerDidSinceTheLastReportIsOnlyInTheDetails(t *testing.T) {
	f := newFixture(t)
	change := f.waitingChange()
	f.report()
	f.nextDay()
	f.alter(change, func(c *core.Change) { c.Status = core.ChangeMerged })
	f.event("08:00", core.Event{Kind: core.ChangeSettled, Change: change.ID, By: core.Actor{Via: "telegram"}})
	report := f.report()
	assert.NotContains(t, f.render(digest.RenderText, report).Text(), "change 1")
	assert.Contains(t, f.render(digest.RenderDetails, report).Text(), "change 1 for main: merged")
}

func TestAnUndoThatFailedIsNotGreen(t *testing.T) {
	f := newFixture(t)
	change := f.waitingChange()
	f.report()
	f.nextDay()
	f.alter(change, func(c *core.Change) {
		c.Status, c.Reason = core.ChangePushed, core.Say("landing.stopped")
	})
	f.event("08:00", core.Event{Kind: core.ChangeSettled, Change: change.ID, By: core.Actor{Via: "telegram"}})
	text := f.text()
	assert.Contains(t, text, "nothing is broken, 1 to check")
	assert.Regexp(t, "^1. fixer · change 1 for .*main: pushed .* ⚠️ It was stopped", section(text, "To check"))
}

func TestHarmInASharedCheckoutIsNotGreen(t *testing.T) {
	f := newFixture(t)
	f.run("20:00-20:10", core.Run{Job: "lint", Git: &core.GitFacts{
		Taken: []string{"draft\n.go"}, TakenCount: 2, LeftBranch: "main", Branch: "fix",
	}})
	text := f.text()
	assert.Contains(t, text, "nothing is broken, 2 to check")
	assert.Equal(t, "• lint · committed work that was there before the run, in 2 files (draft⟨U+000A⟩.go, …)\n"+
		"• lint · found the checkout on main, and left it on fix", section(text, "To check"))
}
