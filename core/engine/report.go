package engine

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/squad"
	"github.com/veglia-bot/veglia/core/txn"
)

// ReportNow writes a report of everything since the last. It is sent as soon as it has its prose.
func (e *Engine) ReportNow(by core.Actor) (core.Report, error) {
	return obeyFor(e, by, func(tx *txn.Tx) (core.Report, error) { return e.writeReport(tx), nil })
}

// keepReports writes the report when its time has come, once however many mornings went by, and
// sends one that has waited for its prose.
func (e *Engine) keepReports(tx *txn.Tx) time.Time {
	duty := tx.ReportState().Get()
	// A claim more than a day ahead was made on a wrong clock, and would hold back every report.
	isNew := duty.Claimed.IsZero() || duty.At != tx.Preferences.ReportAt || duty.Claimed.Sub(tx.Now) > 24*time.Hour
	isDue := isReportDue(tx, duty)
	if isNew || isDue {
		duty.Claimed, duty.At = tx.Now, tx.Preferences.ReportAt
		tx.ReportState().Put(duty)
	}
	if isDue {
		e.writeReport(tx)
		return tx.Now
	}
	if prose, _ := tx.Runs().Get(duty.ProseRun); prose.Status.HasEnded() || !tx.Now.Before(duty.ProseUntil) {
		sendReport(tx)
		duty.ProseUntil = time.Time{}
	}
	return core.Earliest(duty.At.Next(duty.Claimed.In(tx.Preferences.Zone)), duty.ProseUntil)
}

// isReportDue goes by the old time too, so that moving it never leaves a day without its report.
func isReportDue(tx *txn.Tx, duty core.ReportState) bool {
	claimed := duty.Claimed.In(tx.Preferences.Zone)
	switch {
	case claimed.IsZero():
		return false
	case duty.At != tx.Preferences.ReportAt && core.DayOf(claimed) < core.DayOf(tx.Now) && !tx.Now.Before(tx.Preferences.ReportAt.On(tx.Now)):
		return true
	}
	return !tx.Now.Before(duty.At.Next(claimed))
}

func (e *Engine) writeReport(tx *txn.Tx) core.Report {
	sendReport(tx)
	report := digest.Write(tx.Tx, digest.Input{
		Now: tx.Now, Preferences: tx.Preferences, Backlog: tx.Outbox.Backlog(tx.Tx), Troubles: e.troubles(tx),
	})
	duty := tx.ReportState().Get()
	duty.Unsent = report.ID
	if prose := tx.Config.Prose; prose != nil && !digest.IsEmpty(report) && !e.IsBlocked() {
		duty.ProseUntil = tx.Now.Add(prose.Wait)
		duty.ProseRun = tx.AddRun(core.Run{
			Cause: core.ByReport, Status: core.RunQueued, Created: tx.Now, NotAfter: duty.ProseUntil,
			Agent: prose.Agent, Model: prose.Model,
			Params: core.RunParams{Prompt: digest.ProsePrompt(report, tx.Preferences), MaxCost: prose.MaxCost},
		}).ID
	}
	tx.ReportState().Put(duty)
	if duty.ProseRun == 0 {
		sendReport(tx)
	}
	return report
}

// sendReport posts the report that is unsent, if there is one, with its prose if that has come.
func sendReport(tx *txn.Tx) {
	duty := tx.ReportState().Get()
	report, found := tx.Reports().Get(duty.Unsent)
	if !found {
		return
	}
	if prose, found := tx.Runs().Get(duty.ProseRun); prose.Status == core.RunDone {
		report.Prose = prose.Summary
		tx.Reports().Put(report)
	} else if found {
		squad.Stop(tx, prose, core.Say("stop.prose_late"))
	}
	tx.Post(core.Notice{Kind: core.ReportNotice, Urgency: core.Awaited, Report: report.ID})
	tx.ReportState().Put(core.ReportState{Claimed: duty.Claimed, At: duty.At})
}
