package engine_test

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/engine"
	"github.com/veglia-bot/veglia/core/outbox"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

const withProse = "jobs: {fixer: {dir: ., prompt: Fix.}}"

func (r *rig) latestReport() core.Report {
	r.t.Helper()
	reports := storagetest.Read(r.t, r.store, func(tx *core.Tx) []core.Report {
		return slices.Collect(tx.Reports().Newest())
	})
	require.NotEmpty(r.t, reports)
	return reports[0]
}

func TestMorningsThatWentByGiveOneReport(t *testing.T) {
	withEngine(t, withProse, func(t *testing.T, r *rig) {
		r.restartAfter(72 * time.Hour)
		r.restartAfter(0)
		assert.Len(t, r.posted(core.ReportNotice), 1)
		assert.Empty(t, r.starts(), "an empty night calls no model")
	})
}

func TestTheReportHasWhatFellDueAtTheSameMoment(t *testing.T) {
	sections := func(r *rig) (found []core.Section) {
		require.Len(r.t, r.posted(core.ReportNotice), 1)
		for _, fact := range r.latestReport().Facts {
			found = append(found, fact.Section)
		}
		return found
	}
	t.Run("a request expires", func(t *testing.T) {
		withEngine(t, byHand, func(t *testing.T, r *rig) {
			r.waitUntil("07:00")
			r.begin("fixer").ask("make")
			r.waitUntil("07:30")
			assert.Contains(t, sections(r), core.SkippedSection)
			assert.NotContains(t, sections(r), core.WaitingSection)
		})
	})
	t.Run("mail stalled while the daemon was down", func(t *testing.T) {
		withEngine(t, noProse, func(t *testing.T, r *rig) {
			r.mail("desk", "one")
			r.restartAfter(13 * time.Hour)
			assert.Equal(t, []core.Section{core.FailedSection}, sections(r))
		})
	})
}

func TestMovingTheReportsTimeSendsNoExtraOne(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		r.waitUntil("12:00")
		_, err := call(r, owner, api.ChangeSettings, api.SettingsChange{ReportAt: "09:00"})
		require.NoError(t, err)
		r.waitUntil("08:59")
		require.Len(t, r.posted(core.ReportNotice), 1)
		r.waitUntil("09:00")
		assert.Len(t, r.posted(core.ReportNotice), 2)
	})
}

func TestTheReportGoesOutOnceWhateverBecomesOfItsProse(t *testing.T) {
	for want, finish := range map[string]func(*rig, *liveRun){
		"written": func(_ *rig, prose *liveRun) { prose.done("written") },
		"failed":  func(_ *rig, prose *liveRun) { prose.fail(core.FailedProvider) },
		"late":    func(r *rig, _ *liveRun) { r.wait(15 * time.Minute) },
		"crashed": func(r *rig, _ *liveRun) { r.restartAfter(0) },
	} {
		withEngine(t, withProse, func(t *testing.T, r *rig) {
			r.begin("fixer").done("Fixed.")
			require.NoError(t, r.Pause(owner, ""))
			r.waitUntil("07:30")
			prose := r.started("")
			assert.True(t, prose.Bare)
			assert.InDelta(t, 0.5, float64(prose.MaxCost), 0.001)
			require.Empty(t, r.posted(core.ReportNotice))

			finish(r, prose)
			require.Len(t, r.posted(core.ReportNotice), 1, want)
			r.restartAfter(time.Hour)
			assert.Len(t, r.posted(core.ReportNotice), 1, want)
			assert.Equal(t, want == "written", r.latestReport().Prose == want)
		})
	}
}

// hookedStore lets a test act between the building of a report and its commit.
type hookedStore struct {
	core.Store
	// afterBuild is called once, after the next snapshot in which a report is built.
	afterBuild atomic.Pointer[func()]
	// building is the transaction in which a report was last built.
	building atomic.Pointer[core.Tx]
	// failing refuses every write, as if the daemon had crashed.
	failing atomic.Bool
}

func (s *hookedStore) View(read func(*core.Tx) error) error {
	built := false
	err := s.Store.View(func(tx *core.Tx) error {
		defer func() { built = s.building.Load() == tx }()
		return read(tx)
	})
	if built {
		if hook := s.afterBuild.Swap(nil); hook != nil {
			(*hook)()
		}
	}
	return err
}

func (s *hookedStore) Update(change func(*core.Tx) error) error {
	if s.failing.Load() {
		return errors.New("the daemon is gone")
	}
	return s.Store.Update(change)
}

// buildWatcher knows that a report is being built from its call of Backlog.
type buildWatcher struct {
	*outbox.Outbox
	store *hookedStore
}

func (w buildWatcher) Backlog(tx *core.Tx) core.Backlog {
	w.store.building.Store(tx)
	return w.Outbox.Backlog(tx)
}

// hookedEngine stops the rig's engine, and gives another on the same data whose loop is not running.
func (r *rig) hookedEngine() (*engine.Engine, *hookedStore) {
	r.crash()
	store := &hookedStore{Store: r.store}
	notices := buildWatcher{outbox.New(store, r.live, r.clock, r.troubles), store}
	parts := engine.Parts{
		Store: store, Live: r.live, Clock: r.clock, Outbox: notices, Local: r.recordOrder,
		Troubles: trouble.New(r.clock, r.live.Mask),
	}
	return engine.New(parts), store
}

// loopUntilIdle runs an engine's loop until it has nothing to do without time passing.
func loopUntilIdle(t *testing.T, e *engine.Engine) {
	ctx, cancel := context.WithCancel(t.Context())
	go e.Loop(ctx)
	synctest.Wait()
	cancel()
	synctest.Wait()
}

// addEndedRun writes a run straight to the store, and may be called from any goroutine.
func (r *rig) addEndedRun() {
	assert.NoError(r.t, r.store.Update(func(tx *core.Tx) error {
		now := r.clock.Now()
		run := tx.AddRun(core.Run{Job: "fixer", Status: core.RunDone, Created: now, Started: now, Ended: now})
		tx.Record(core.Event{Kind: core.RunEnded, At: now, Job: run.Job, Run: run.ID})
		return nil
	}))
}

// runsByReport gives the number of runs in each stored report, oldest first.
func (r *rig) runsByReport() []int {
	return storagetest.Read(r.t, r.store, func(tx *core.Tx) (counts []int) {
		for report := range tx.Reports().All() {
			counts = append(counts, report.Runs)
		}
		return counts
	})
}

func TestEachRunIsInOneReportWhateverComesBetweenBuildAndCommit(t *testing.T) {
	writers := map[string]func(*rig, *engine.Engine){
		"asked for": func(r *rig, e *engine.Engine) {
			_, err := e.ReportNow(owner)
			assert.NoError(r.t, err)
		},
		"scheduled": func(r *rig, e *engine.Engine) {
			r.clock.Set(r.clock.Now().Add(13 * time.Hour))
			loopUntilIdle(r.t, e)
		},
	}
	for name, writeReport := range writers {
		t.Run(name+", and a run ends", func(t *testing.T) {
			withEngine(t, byHand, func(t *testing.T, r *rig) {
				e, store := r.hookedEngine()
				r.addEndedRun()
				store.afterBuild.Store(new(func() {
					r.addEndedRun()
					r.addEndedRun()
				}))
				writeReport(r, e)
				_, err := e.ReportNow(owner)
				require.NoError(t, err)
				assert.Equal(t, []int{1, 2}, r.runsByReport())
			})
		})
		t.Run(name+", and another report is stored", func(t *testing.T) {
			withEngine(t, byHand, func(t *testing.T, r *rig) {
				e, store := r.hookedEngine()
				r.addEndedRun()
				store.afterBuild.Store(new(func() {
					_, err := e.ReportNow(owner)
					assert.NoError(t, err)
					r.addEndedRun()
					r.addEndedRun()
				}))
				writeReport(r, e)
				assert.Equal(t, []int{1, 2}, r.runsByReport())
			})
		})
	}
}

func TestAReportThatWasBuiltButNotStoredIsWrittenAfterTheCrash(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		e, store := r.hookedEngine()
		r.addEndedRun()
		store.afterBuild.Store(new(func() { store.failing.Store(true) }))
		r.clock.Set(r.clock.Now().Add(13 * time.Hour))
		loopUntilIdle(t, e)
		require.True(t, store.failing.Load())
		require.Empty(t, r.runsByReport())

		r.restartAfter(0)
		r.restartAfter(0)
		assert.Equal(t, []int{1}, r.runsByReport())
		assert.Len(t, r.posted(core.ReportNotice), 1)
	})
}

func TestReportsAskedForAtOnceShareNoRun(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		const askers = 8
		var asking sync.WaitGroup
		for range askers {
			asking.Go(func() {
				r.addEndedRun()
				_, err := r.ReportNow(owner)
				assert.NoError(t, err)
			})
		}
		asking.Wait()
		total := 0
		for _, runs := range r.runsByReport() {
			total += runs
		}
		assert.Equal(t, askers, total)
		assert.Len(t, r.posted(core.ReportNotice), askers)
	})
}

func TestAShellProfileOfAnyNameKeepsItsErrorLineInTheReport(t *testing.T) {
	const yaml = noProse + "agents: {ci: {type: shell}}\njobs: {build: {agent: ci, run: [make]}}"
	withEngine(t, yaml, func(t *testing.T, r *rig) {
		output := "downloading https://mirror.example/a.tgz\nerror: undefined symbol foo\ncompiling one more module"
		r.begin("build").end(core.Ending{Status: core.RunFailed, Summary: output})
		report, err := r.ReportNow(owner)
		require.NoError(t, err)
		require.Len(t, report.Facts, 1)
		assert.Equal(t, "error: undefined symbol foo", report.Facts[0].Quote)
		assert.Empty(t, report.Facts[0].Links)
	})
}

func TestADecisionReachesTheNextBriefOnce(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		run.use(core.ToolCall{Notes: &core.NoteParts{ToDecide: []string{"Drop v1?", "Second thoughts"}}})
		notes := core.NoteParts{InBrief: "Looked.", ToDecide: []string{"Drop v1?"}, Details: "long"}
		run.use(core.ToolCall{Notes: &notes})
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
		assert.Equal(t, core.NoteParts{InBrief: "Looked.", ToDecide: []string{"Drop v1?"}},
			run.Brief.Previous.NoteParts)
		assert.Equal(t, "abc", run.Brief.LastCommit)
		require.Len(t, run.Brief.Tasks, 1)
		assert.Equal(t, "a customer uses it", run.Brief.Tasks[0].Note)
		assert.Contains(t, run.use(core.ToolCall{History: &core.HistoryCall{Query: "V1 drop"}}), "Drop v1?")
		run.done("")
		assert.Empty(t, r.begin("fixer").Brief.Tasks)
	})
}

func TestATicketReachesItsJobAndIsNotDuplicated(t *testing.T) {
	withEngine(t, costedJobs, func(t *testing.T, r *rig) {
		a := r.begin("a")
		a.use(core.ToolCall{Ticket: &core.TicketCall{Title: "Docs are stale", For: "b"}})
		repeat := core.TicketCall{Title: "docs  are stale", For: "b"}
		assert.Contains(t, a.use(core.ToolCall{Ticket: &repeat}), "already open")
		a.use(core.ToolCall{Ticket: &core.TicketCall{Title: "Renew the domain"}})

		b := r.begin("b")
		require.Len(t, b.Brief.Tasks, 1)
		b.use(core.ToolCall{Ticket: &core.TicketCall{Close: b.Brief.Tasks[0].ID}})
		assert.True(t, b.call(core.ToolCall{Ticket: &core.TicketCall{Close: b.Brief.Tasks[0].ID + 1}}).Failed)
	})
}

func TestARunCanSendTheOwnerOnlySoMuch(t *testing.T) {
	withEngine(t, byHand, func(t *testing.T, r *rig) {
		run := r.begin("fixer")
		file := core.File{Name: "plot.png", Data: []byte("x")}
		message := core.ToolCall{Notify: &core.NotifyCall{Text: "Look", File: &file}}
		for range 5 {
			run.use(message)
		}
		assert.True(t, run.call(message).Failed)
		assert.FileExists(t, r.posted(core.MessageNotice)[4].Attachment)
	})
}
