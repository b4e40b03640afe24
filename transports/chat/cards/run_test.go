package cards_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestAResultSaysWhatTheRunLackedAndCountsAllThatItLeft(t *testing.T) {
	text := newFixture(t, "en").about(core.ResultNotice, core.Run{
		Job: "lint", Status: core.RunDone, Troubles: []core.Phrase{core.Say("runner.failure_session")},
		Git: &core.GitFacts{
			Commits: make([]core.Commit, 100), EarlierCommits: 50,
			Modified: make([]string, 100), FileCounts: &core.FileCounts{Modified: 500},
		},
	}).Text()
	assert.Contains(t, text, "⚠️ the conversation to resume no longer exists")
	assert.NotContains(t, text, "✅")
	assert.Contains(t, text, "140 more commits")
	assert.Contains(t, text, "500 files")
}

func TestAResultSaysThatAStreakOfFailuresIsOver(t *testing.T) {
	recovery := core.Run{Job: "lint", Status: core.RunDone, EndsStreak: 3}
	text := newFixture(t, "en").about(core.ResultNotice, recovery).Text()
	assert.Contains(t, text, "It works again, after 3 failures in a row.")
}

func TestALastStepThatWentWellHidesNoTroubleOfAnEarlierOne(t *testing.T) {
	f := newFixture(t, "en")
	var last core.Run
	storagetest.Write(t, f.store, func(tx *core.Tx) {
		step := core.Run{Job: "bugs", Status: core.RunDone, Troubles: []core.Phrase{core.Say("runner.failure_session")}}
		step.Squad = tx.AddRun(step).ID
		tx.AddRun(step)
		last = tx.AddRun(core.Run{Job: "bugs", Status: core.RunDone, Squad: step.Squad})
	})
	text := f.render(core.Notice{Kind: core.ResultNotice, Run: last.ID}).Text()
	assert.Contains(t, text, "⚠️ Run 1: the conversation to resume no longer exists")
	assert.Equal(t, 1, strings.Count(text, "no longer exists"))
	assert.NotContains(t, text, "✅")
}
