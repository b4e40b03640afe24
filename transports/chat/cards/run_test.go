package cards_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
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
