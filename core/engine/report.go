package engine

import (
	"errors"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/trouble"
	"github.com/veglia-bot/veglia/core/txn"
)

const (
	reportCondition = "report"
	// reportRetryPause is the wait after a report that failed. It is long since no run starts while one is built.
	reportRetryPause = time.Minute
)

// errStaleDraft rolls back the transaction of a report that another was stored ahead of.
var errStaleDraft = errors.New("another report was stored first")

// reportDraft is all of a report that is slow to make. It is built from a snapshot, so that no tap or update has
// to wait for the store's writer meanwhile.
type reportDraft struct {
	digest.Draft
	// prosePrompt asks a model for the report's opening sentences. It is empty when the report gets none.
	prosePrompt string
}

// ReportNow writes a report of everything since the last. It is sent as soon as it has its prose.
func (e *Engine) ReportNow(by core.Actor) (core.Report, error) {
	if err := e.StoreTroubles(); err != nil {
		return core.Report{}, err
	}
	for {
		draft, err := query(e, func(tx *txn.Tx) (*reportDraft, error) { return e.buildReport(tx), nil })
		if err != nil {
			return core.Report{}, err
		}
		var report core.Report
		err = e.Execute(by, func(tx *txn.Tx) error {
			var stored bool
			if report, stored = e.storeReport(tx, draft); !stored {
				return errStaleDraft
			}
			tx.LogAction(by, core.Event{Text: core.Say("acted.report")})
			return nil
		})
		if !errors.Is(err, errStaleDraft) {
			return report, err
		}
	}
}

// reportPhase builds the scheduled report if it is due, and then runs advanceReports. A report that cannot be built
// or stored is a trouble until one can.
func (l *loop) reportPhase() (next time.Time, err error) {
	now := l.parts.Clock.Now()
	if now.Sub(l.reportFailed).Abs() < reportRetryPause {
		return l.reportFailed.Add(reportRetryPause), nil
	}
	isDue := false
	draft, err := query(l.Engine, func(tx *txn.Tx) (*reportDraft, error) {
		if isDue = isReportDue(tx, tx.ReportState().Get()); !isDue {
			return nil, nil
		}
		return l.buildReport(tx), nil
	})
	if err == nil {
		err = l.commit(func(tx *txn.Tx) error {
			next = l.advanceReports(tx, draft)
			return nil
		})
	}
	switch {
	case err == nil:
		l.parts.Troubles.Clear(reportCondition)
	case isDue:
		l.reportFailed = l.parts.Clock.Now()
		l.parts.Troubles.Set(trouble.Condition{
			Name: reportCondition, Trouble: core.Say("report.not_made").Because(err), Alert: true,
		})
		return l.reportFailed.Add(reportRetryPause), nil
	}
	return next, err
}

// advanceReports stores the scheduled report when it is due, once however many mornings went by, and sends a
// report that has waited long enough for its prose. It returns when it next has something to do.
func (e *Engine) advanceReports(tx *txn.Tx, draft *reportDraft) time.Time {
	state := tx.ReportState().Get()
	if isReportDue(tx, state) {
		// With no draft, or a stale one, the report stays due and the next pass builds it.
		if draft != nil {
			if _, stored := e.storeReport(tx, draft); stored {
				claimReportTime(tx)
			}
		}
		return tx.Now
	}
	// A claim more than a day ahead was made on a wrong clock, and would hold back every report.
	isWrong := state.Claimed.Sub(tx.Now) > 24*time.Hour
	if state.Claimed.IsZero() || state.At != tx.Preferences.ReportAt || isWrong {
		state = claimReportTime(tx)
	}
	prose, _ := tx.Runs().Get(state.ProseRun)
	if prose.Status.HasEnded() || !tx.Now.Before(state.ProseUntil) {
		sendReport(tx)
		state.ProseUntil = time.Time{}
	}
	return core.Earliest(state.At.Next(state.Claimed.In(tx.Preferences.Zone)), state.ProseUntil)
}

// claimReportTime records that no scheduled report is owed for any time up to now.
func claimReportTime(tx *txn.Tx) core.ReportState {
	state := tx.ReportState().Get()
	state.Claimed, state.At = tx.Now, tx.Preferences.ReportAt
	tx.ReportState().Put(state)
	return state
}

// isReportDue reports whether a report time has passed since the last claim. When the owner has moved the time,
// both the old and the new one count, so that moving it never leaves a day without its report.
func isReportDue(tx *txn.Tx, state core.ReportState) bool {
	claimed := state.Claimed.In(tx.Preferences.Zone)
	if claimed.IsZero() {
		return false
	}
	wasMoved := state.At != tx.Preferences.ReportAt
	noneToday := core.DayOf(claimed) < core.DayOf(tx.Now)
	if wasMoved && noneToday && !tx.Now.Before(tx.Preferences.ReportAt.On(tx.Now)) {
		return true
	}
	return !tx.Now.Before(state.At.Next(claimed))
}

func (e *Engine) buildReport(tx *txn.Tx) *reportDraft {
	e.buildingReport.Lock()
	defer e.buildingReport.Unlock()

	conditions := e.parts.Troubles.Conditions()
	var names []string
	for _, condition := range conditions {
		names = append(names, condition.Name)
	}
	draft := &reportDraft{Draft: digest.Build(tx.Tx, digest.Input{
		Now:          tx.Now,
		Preferences:  tx.Preferences,
		Backlog:      tx.Outbox.Backlog(tx.Tx),
		Troubles:     e.troublesWith(tx, conditions),
		Conditions:   names,
		RunsCommands: tx.Config.RunsCommands,
		TakesTickets: func(job string) bool { return squad.TakesTickets(tx.Config, job) },
	})}
	if tx.Config.Prose != nil && !digest.IsEmpty(draft.Report) {
		draft.prosePrompt = digest.ProsePrompt(draft.Report, tx.Preferences)
	}
	return draft
}

// storeReport stores a draft, and either queues the run that writes its prose or sends it at once. If the draft
// is stale, it changes nothing and returns false.
func (e *Engine) storeReport(tx *txn.Tx, draft *reportDraft) (core.Report, bool) {
	report, stored := draft.Commit(tx.Tx)
	if !stored {
		return report, false
	}
	// Only one report can wait for its prose, so an earlier one that still does goes out now.
	sendReport(tx)
	state := tx.ReportState().Get()
	state.Unsent = report.ID
	prose := tx.Config.Prose
	if prose != nil && draft.prosePrompt != "" && !e.IsBlocked() {
		state.ProseUntil = tx.Now.Add(prose.Wait)
		state.ProseRun = squad.Begin(tx, squad.Trigger{
			Cause: core.ByReport, NotAfter: state.ProseUntil,
			Conversation: &squad.Conversation{Agent: prose.Agent, Model: prose.Model},
			Params:       core.RunParams{Prompt: draft.prosePrompt, MaxCost: prose.MaxCost},
		}).ID
	}
	tx.ReportState().Put(state)
	if state.ProseRun == 0 {
		sendReport(tx)
	}
	return report, true
}

// sendReport posts the report that is unsent, if there is one, with its prose if that has come.
func sendReport(tx *txn.Tx) {
	state := tx.ReportState().Get()
	if state.Unsent == 0 {
		return
	}
	if prose, found := tx.Runs().Get(state.ProseRun); found {
		squad.Stop(tx, prose, core.Say("stop.prose_late"))
		addProse(tx, state.Unsent, state.ProseRun)
	}
	tx.Post(core.Notice{Kind: core.ReportNotice, Urgency: core.Awaited, Report: state.Unsent})
	tx.ReportState().Put(core.ReportState{Claimed: state.Claimed, At: state.At})
}

func addProse(tx *txn.Tx, id core.ReportID, run core.RunID) {
	prose, _ := tx.Runs().Get(run)
	if report, found := tx.Reports().Get(id); found {
		digest.AddProse(&report, prose)
		tx.Reports().Put(report)
	}
}
