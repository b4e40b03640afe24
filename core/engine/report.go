package engine

import (
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/scene"
	"github.com/veglia-bot/veglia/core/squad"
)

// ReportNow writes a report of everything since the last. It is sent as soon as it has its prose.
func (e *Engine) ReportNow(by core.Actor) (core.Report, error) {
	return obeyFor(e, by, func(s *scene.Scene) (core.Report, error) { return e.writeReport(s), nil })
}

// Reports lists the stored reports, newest first. The digest package draws them.
func (e *Engine) Reports(page Range) ([]core.Report, error) {
	return core.Read(e.parts.Store, func(tx *core.Tx) []core.Report {
		return core.Page(tx.Reports().Newest(), page.Skip, page.Limit)
	})
}

// keepReports writes the report when its time has come, once however many mornings went by, and
// sends one that has waited for its prose.
func (e *Engine) keepReports(s *scene.Scene) time.Time {
	duty := s.ReportDuty().Get()
	// A claim more than a day ahead was made on a wrong clock, and would hold back every report.
	isNew := duty.Claimed.IsZero() || duty.At != s.Preferences.ReportAt || duty.Claimed.Sub(s.Now) > 24*time.Hour
	isDue := isReportDue(s, duty)
	if isNew || isDue {
		duty.Claimed, duty.At = s.Now, s.Preferences.ReportAt
		s.ReportDuty().Put(duty)
	}
	if isDue {
		e.writeReport(s)
		return s.Now
	}
	if prose, _ := s.Runs().Get(duty.ProseRun); prose.Status.HasEnded() || !s.Now.Before(duty.ProseUntil) {
		sendReport(s)
		duty.ProseUntil = time.Time{}
	}
	return core.Earliest(duty.At.Next(duty.Claimed.In(s.Preferences.Zone)), duty.ProseUntil)
}

// isReportDue goes by the old time too, so that moving it never leaves a day without its report.
func isReportDue(s *scene.Scene, duty core.ReportDuty) bool {
	claimed := duty.Claimed.In(s.Preferences.Zone)
	switch {
	case claimed.IsZero():
		return false
	case duty.At != s.Preferences.ReportAt && core.DayOf(claimed) < core.DayOf(s.Now) && !s.Now.Before(s.Preferences.ReportAt.On(s.Now)):
		return true
	}
	return !s.Now.Before(duty.At.Next(claimed))
}

func (e *Engine) writeReport(s *scene.Scene) core.Report {
	sendReport(s)
	report := digest.Write(s.Tx, digest.Input{
		Now: s.Now, Preferences: s.Preferences, Backlog: s.Outbox.Backlog(s.Tx), Troubles: e.troubles(s),
	})
	duty := s.ReportDuty().Get()
	duty.Unsent = report.ID
	if prose := s.Config.Prose; prose != nil && !digest.IsEmpty(report) && !e.IsBlocked() {
		duty.ProseUntil = s.Now.Add(prose.Wait)
		duty.ProseRun = s.AddRun(core.Run{
			Cause: core.ByReport, Status: core.RunQueued, Created: s.Now, NotAfter: duty.ProseUntil,
			Agent: prose.Agent, Model: prose.Model,
			Errand: core.Errand{Prompt: digest.ProsePrompt(report, s.Preferences), MaxCost: prose.MaxCost},
		}).ID
	}
	s.ReportDuty().Put(duty)
	if duty.ProseRun == 0 {
		sendReport(s)
	}
	return report
}

// sendReport posts the report that is unsent, if there is one, with its prose if that has come.
func sendReport(s *scene.Scene) {
	duty := s.ReportDuty().Get()
	report, found := s.Reports().Get(duty.Unsent)
	if !found {
		return
	}
	if prose, found := s.Runs().Get(duty.ProseRun); prose.Status == core.RunDone {
		report.Prose = prose.Summary
		s.Reports().Put(report)
	} else if found {
		squad.Stop(s, prose, core.Say("stop.prose_late"))
	}
	s.Post(core.Notice{Kind: core.ReportNotice, Urgency: core.Awaited, Report: report.ID})
	s.ReportDuty().Put(core.ReportDuty{Claimed: duty.Claimed, At: duty.At})
}
