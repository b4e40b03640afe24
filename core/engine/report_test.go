package engine_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/engine"
)

const withProse = "jobs: {fixer: {dir: ., prompt: Fix.}}"

func (r *rig) latestReport() core.Report {
	r.t.Helper()
	reports, err := r.Reports(engine.Range{Limit: 1})
	require.NoError(r.t, err)
	require.NotEmpty(r.t, reports)
	return reports[0]
}

func TestMorningsThatWentByGiveOneReport(t *testing.T) {
	play(t, withProse, func(t *testing.T, r *rig) {
		r.restartAfter(72 * time.Hour)
		r.restartAfter(0)
		assert.Len(t, r.posted(core.ReportNotice), 1)
		assert.Empty(t, r.starts(), "an empty night calls no model")
	})
}

func TestMovingTheReportsTimeSendsNoExtraOne(t *testing.T) {
	play(t, byHand, func(t *testing.T, r *rig) {
		r.waitUntil("12:00")
		_, err := r.ChangeSettings(owner, func(o *core.Overrides) { o.ReportAt = new(core.TimeOfDay(9 * 60)) })
		require.NoError(t, err)
		r.waitUntil("08:59")
		require.Len(t, r.posted(core.ReportNotice), 1)
		r.waitUntil("09:00")
		assert.Len(t, r.posted(core.ReportNotice), 2)
	})
}

func TestTheReportGoesOutOnceWhateverBecomesOfItsProse(t *testing.T) {
	for want, fate := range map[string]func(*rig, *liveRun){
		"written": func(_ *rig, prose *liveRun) { prose.done("written") },
		"failed":  func(_ *rig, prose *liveRun) { prose.fail(core.FailedProvider) },
		"late":    func(r *rig, _ *liveRun) { r.wait(15 * time.Minute) },
		"crashed": func(r *rig, _ *liveRun) { r.restartAfter(0) },
	} {
		play(t, withProse, func(t *testing.T, r *rig) {
			r.begin("fixer").done("Fixed.")
			require.NoError(t, r.Pause(owner, ""))
			r.waitUntil("07:30")
			prose := r.started("")
			assert.True(t, prose.Bare)
			assert.InDelta(t, 0.5, float64(prose.MaxCost), 0.001)
			require.Empty(t, r.posted(core.ReportNotice))

			fate(r, prose)
			require.Len(t, r.posted(core.ReportNotice), 1, want)
			r.restartAfter(time.Hour)
			assert.Len(t, r.posted(core.ReportNotice), 1, want)
			assert.Equal(t, want == "written", r.latestReport().Prose == want)
		})
	}
}

func TestADecisionReachesTheNextBriefOnce(t *testing.T) {
	play(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.use(core.ToolCall{Notes: &core.NoteParts{ToDecide: []string{"Drop v1?", "Second thoughts"}}})
		run.use(core.ToolCall{Notes: &core.NoteParts{InBrief: "Looked.", ToDecide: []string{"Drop v1?"}, Details: "long"}})
		run.end(core.Ending{Status: done, Git: &core.GitFacts{Head: "abc"}})
		tasks, err := r.Tasks()
		require.NoError(t, err)
		require.Len(t, tasks, 1)

		r.wait(time.Hour)
		_, err = r.Decide(owner, tasks[0].ID, core.No, "")
		require.NoError(t, err)
		_, err = r.Decide(owner, tasks[0].ID, core.No, "a customer uses it")
		require.NoError(t, err)
		r.wait(time.Hour)

		run = r.begin("fixer")
		assert.Equal(t, core.NoteParts{InBrief: "Looked.", ToDecide: []string{"Drop v1?"}}, run.Brief.Previous.NoteParts)
		assert.Equal(t, "abc", run.Brief.LastCommit)
		require.Len(t, run.Brief.Tasks, 1)
		assert.Equal(t, "a customer uses it", run.Brief.Tasks[0].Note)
		assert.Contains(t, run.use(core.ToolCall{History: &core.HistoryCall{Query: "V1 drop"}}), "Drop v1?")
		run.done("")
		assert.Empty(t, r.begin("fixer").Brief.Tasks)
	})
}

func TestATicketReachesItsJobAndIsNotDuplicated(t *testing.T) {
	play(t, pair, func(t *testing.T, r *rig) {
		a := r.begin("a")
		a.use(core.ToolCall{Ticket: &core.TicketCall{Title: "Docs are stale", For: "b"}})
		assert.Contains(t, a.use(core.ToolCall{Ticket: &core.TicketCall{Title: "docs  are stale", For: "b"}}), "already open")
		a.use(core.ToolCall{Ticket: &core.TicketCall{Title: "Renew the domain"}})

		b := r.begin("b")
		require.Len(t, b.Brief.Tasks, 1)
		b.use(core.ToolCall{Ticket: &core.TicketCall{Close: b.Brief.Tasks[0].ID}})
		assert.True(t, b.call(core.ToolCall{Ticket: &core.TicketCall{Close: b.Brief.Tasks[0].ID + 1}}).Failed)
	})
}

func TestARunCanSendTheOwnerOnlySoMuch(t *testing.T) {
	play(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		message := core.ToolCall{Notify: &core.NotifyCall{Text: "Look", File: &core.File{Name: "plot.png", Data: []byte("x")}}}
		for range 5 {
			run.use(message)
		}
		assert.True(t, run.call(message).Failed)
		assert.FileExists(t, r.posted(core.MessageNotice)[4].Attachment)
	})
}
