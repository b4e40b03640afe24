package engine_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

// withRespelling runs a scenario twice. Its respell renames the job Fixer to fixer: by a reload, and then while the
// daemon is down.
func withRespelling(t *testing.T, job string, scenario func(t *testing.T, r *rig, respell func())) {
	before := noProse + "jobs:\n  Fixer: " + job
	after := strings.Replace(before, "Fixer", "fixer", 1)
	t.Run("by a reload", func(t *testing.T) {
		withEngine(t, before, func(t *testing.T, r *rig) { scenario(t, r, func() { r.reload(after) }) })
	})
	t.Run("while down", func(t *testing.T) {
		withEngine(t, before, func(t *testing.T, r *rig) {
			scenario(t, r, func() {
				r.crash()
				r.live.Replace(r.parse(after))
				r.boot()
			})
		})
	})
}

func TestAPauseFollowsAJobsNameInAnyCase(t *testing.T) {
	withRespelling(t, "{schedule: daily 20:00, dir: ., prompt: Fix.}", func(t *testing.T, r *rig, respell func()) {
		require.NoError(t, r.Pause(owner, "Fixer"))
		respell()
		r.waitUntil("20:00")
		require.Empty(t, r.starts())
		require.NoError(t, r.Resume(owner, "fixer"))
		r.waitUntil("20:00")
		r.started("fixer")
	})
}

func TestAJobsMemoryFollowsItsNameInAnyCase(t *testing.T) {
	withRespelling(t, "{dir: ., prompt: Fix.}", func(t *testing.T, r *rig, respell func()) {
		_, err := call(r, owner, api.AddGrant, api.NewGrant{Job: "Fixer", Rule: "Bash(make:*)"})
		require.NoError(t, err)
		failure := core.Ending{Status: failed, Cost: core.Cost{Dollars: 1}}
		run := r.begin("Fixer")
		run.use(core.ToolCall{Notes: &core.NoteParts{InBrief: "Half done."}})
		run.use(core.ToolCall{Ticket: &core.TicketCall{Title: "Finish"}})
		run.end(failure)

		respell()
		run = r.begin("fixer")
		assert.Len(t, run.Grants, 1)
		require.NotNil(t, run.Brief.Previous)
		assert.Equal(t, "Half done.", run.Brief.Previous.InBrief)
		require.Len(t, run.Brief.Tasks, 1)
		search := core.HistoryCall{Job: "fixer", Query: "half"}
		assert.Contains(t, run.use(core.ToolCall{History: &search}), "Half done.")
		run.use(core.ToolCall{Ticket: &core.TicketCall{Close: run.Brief.Tasks[0].ID}})
		run.end(failure)

		assert.Equal(t, statuses(failed, failed), r.statuses("fixer"))
		assert.Len(t, r.posted(core.ResultNotice), 1, "the streak of failures goes on")
		tasks, err := r.Tasks()
		require.NoError(t, err)
		require.Len(t, tasks, 1)
		assert.Equal(t, 2, tasks[0].Count)
		costs, err := call(r, owner, api.ListCosts, api.Listing{Job: "fixer"})
		require.NoError(t, err)
		require.Len(t, costs, 1)
		assert.Equal(t, 2, costs[0].Runs)
	})
}

func TestARunUnderAnOldSpellingExcludesANewOneAndGoesOn(t *testing.T) {
	withRespelling(t, "{dir: ., steps: [{prompt: Find.}, {prompt: Fix.}]}", func(t *testing.T, r *rig, respell func()) {
		run := r.begin("Fixer")
		respell()
		_, err := r.RunJob(owner, "fixer")
		require.ErrorIs(t, err, core.Say("error.still_running"))
		if resumed := r.starts(); len(resumed) > 0 {
			run = resumed[0]
		}
		run.done("")
		next := r.starts()
		require.Len(t, next, 1)
		assert.Equal(t, "Fix.", next[0].Prompt)
	})
}

func TestAResidentsConversationAndMailFollowItsNameInAnyCase(t *testing.T) {
	withRespelling(t, "{mailbox: true, dir: ., prompt: Fix.}", func(t *testing.T, r *rig, respell func()) {
		r.mail("Fixer", "one")
		r.started("Fixer").done("")
		require.NoError(t, r.Pause(owner, ""))
		r.mail("Fixer", "two")
		respell()
		require.NoError(t, r.Resume(owner, ""))
		run := r.started("fixer")
		assert.Equal(t, "talk-1", run.Session)
		assert.Equal(t, []string{"two"}, textsOf(run.Brief.Mail))
		run.done("")
		r.wait(time.Hour)
		assert.Empty(t, r.starts())
	})
}

func TestASlotThatPassedWhileItsJobWasRespelledIsCaughtUp(t *testing.T) {
	const job = ": {schedule: daily 20:00, catch_up: true, dir: ., prompt: Fix.}}"
	withEngine(t, noProse+"jobs: {Fixer"+job, func(t *testing.T, r *rig) {
		r.crash()
		r.live.Replace(r.parse(noProse + "jobs: {fixer" + job))
		r.restartAfter(3 * time.Hour)
		r.wait(time.Minute)
		r.started("fixer")
		assert.Equal(t, core.ByCatchUp, r.runs("fixer")[0].Cause)
	})
}

func TestLocksAwaitedJobsAndMailboxesAreNamedInAnyCase(t *testing.T) {
	withEngine(t, noProse+`jobs:
  build: {lock: Checkout, dir: ., prompt: Build.}
  docs: {lock: checkout, dir: ., prompt: Write.}
  ship: {after: [BUILD, Build], dir: ., prompt: Ship.}`, func(t *testing.T, r *rig) {
		docs := r.begin("docs")
		_, err := r.RunJob(owner, "build")
		require.NoError(t, err)
		require.Empty(t, r.starts())
		docs.done("")
		r.started("build").done("Built.")
		assert.Len(t, r.started("ship").Brief.After, 1)

		r.mail("Office", "one")
		r.mail("office", "two")
		var read []string
		require.NoError(t, r.ReadMail(t.Context(), "OFFICE", collect(&read, 9)))
		assert.Equal(t, []string{"one", "two"}, read)
	})
}
