package api_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/runlog"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestATranscriptSaysWhoAnsweredAndWhen(t *testing.T) {
	r, asked, answered := newRig(t, jobs), utc(time.March, 1, 2), utc(time.March, 1, 7)
	id := r.addRun(core.Run{Job: "fixer", Status: core.RunRunning, Started: asked})
	child := r.addRun(core.Run{Job: "fixer", Squad: id, Parent: id})
	r.addRun(core.Run{Job: "fixer", Squad: id, Parent: child})
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		tx.Requests().Put(core.Request{
			ID: "abc", Run: id, Call: 2, Why: core.Say("runner.question"),
			Outcome: core.AllowedAlways, Settled: answered, By: core.Actor{Name: "owner", Via: "telegram"},
		})
	})
	log, err := runlog.Create(r.service.Live.Current().LogFile(id))
	require.NoError(t, err)
	defer log.Close()
	push := core.Action{Tool: core.ToolBash, Command: "git push"}
	require.NoError(t, log.Append(asked, runlog.ActionRecord(runlog.Asked, push, runlog.Request(2))))

	first := must(r, api.GetTranscript, api.TranscriptPart{Run: "fixer"})
	require.Len(t, first.Entries, 1)
	assert.Equal(t, "the agent has a question", first.Entries[0].Reason)
	assert.Equal(t, answered, first.Entries[0].Until)
	require.Len(t, first.Children, 1)
	assert.Equal(t, child, first.Children[0].ID)

	require.NoError(t, log.Append(answered, runlog.ActionRecord(runlog.Allowed, push, runlog.Request(2))))
	require.NoError(t, log.Append(answered, runlog.ActionRecord(runlog.Allowed, push)))
	next := must(r, api.GetTranscript, api.TranscriptPart{Run: "fixer", Range: runlog.Range{From: first.Next}}).Entries
	require.Len(t, next, 2)
	assert.Equal(t, api.Person{Name: "owner", Via: "telegram"}, next[0].Person)
	assert.Equal(t, core.AllowedAlways, next[0].Outcome)
	assert.Zero(t, next[1].Person)
}

func TestATranscriptSaysWhyThereIsNoLog(t *testing.T) {
	r, old, now := newRig(t, jobs), utc(time.March, 1, 0), time.Now()
	for why, run := range map[string]core.Run{
		"has expired":   {Status: core.RunDone, Started: old, Ended: old},
		"was removed":   {Status: core.RunDone, Started: now, Ended: now},
		"never started": {Status: core.RunMissed, Ended: old},
		"no log yet":    {Status: core.RunQueued},
	} {
		transcript := must(r, api.GetTranscript, api.TranscriptPart{Run: r.addRun(run).String()})
		assert.Contains(t, transcript.Missing, why)
		assert.Equal(t, why == "has expired", transcript.Expired, why)
		assert.Equal(t, []api.TranscriptEntry{}, transcript.Entries)
	}
}
