package api

import (
	"iter"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
)

var (
	// FindReport finds a stored report by its number, or the latest with no text, and those beside it.
	FindReport = query("report.find", OwnerOnly, findReport)
	// GetReport gives the text of the report that FindReport finds. It writes none.
	GetReport = query("report", OwnerAndAssistant, getReport)
	// WriteReport writes a report of everything since the last. It is sent as soon as it has its prose,
	// which the call does not wait for.
	WriteReport = compound("report.write", OwnerAndAssistant, writeReport)
	// ListDiary lists one line for each report, newest first.
	ListDiary = query("diary", OwnerAndAssistant, listDiary)

	reportOps = []Operation{FindReport, GetReport, WriteReport, ListDiary}
)

// ErrNoReport means that the report was never written, or has expired.
var ErrNoReport = core.Say("control.no_report")

// ReportRef names a report.
type ReportRef struct {
	ID core.ReportID `json:"id,string"`
	At time.Time     `json:"at"`
}

// FoundReport is a report and its neighbours. Each of those is zero when none is kept.
type FoundReport struct {
	ReportRef
	Earlier ReportRef `json:"earlier,omitzero"`
	Later   ReportRef `json:"later,omitzero"`
}

// Report is a morning report as plain text.
type Report struct {
	ReportRef
	Text    string `json:"text"`
	Details string `json:"details"`
	// Buttons are those that the report has in a chat now: what can still be done about its lines.
	Buttons []core.Button `json:"buttons,omitempty"`
	// Unsent says that it waits for its prose.
	Unsent bool `json:"unsent,omitempty"`
}

// DiaryLine sums up one report.
type DiaryLine struct {
	Report core.ReportID `json:"report,string"`
	At     time.Time     `json:"at"`
	Text   string        `json:"text"`
}

func refOf(report core.Report) ReportRef { return ReportRef{report.ID, report.At} }

func (tx *opTx) findReport(typed string) (core.Report, error) {
	var report core.Report
	if typed == "" {
		report, _ = core.First(tx.Reports().Newest())
	} else {
		id, err := parseID[core.ReportID](typed)
		if err != nil {
			return report, err
		}
		report, _ = tx.Reports().Get(id)
	}
	if report.ID == 0 {
		return report, ErrNoReport
	}
	return report, nil
}

// findReport goes by the diary, since a report is large to decode.
func findReport(tx *opTx, typed string) (FoundReport, error) {
	var found ReportRef
	if typed == "" {
		found = tx.latestReport()
	} else {
		id, err := parseID[core.ReportID](typed)
		if err != nil {
			return FoundReport{}, err
		}
		line, _ := tx.Diary().Get(id)
		found = tx.nextKept(slices.Values([]core.DiaryLine{line}))
	}
	if found.ID == 0 {
		// A damaged line of the diary must not hide its report.
		report, err := tx.findReport(typed)
		if err != nil {
			return FoundReport{}, err
		}
		found = refOf(report)
	}
	return FoundReport{found, tx.nextKept(tx.Diary().Before(found.ID)), tx.nextKept(tx.Diary().After(found.ID))}, nil
}

// latestReport decodes only the reports that are newer than the diary's last readable line.
func (tx *opTx) latestReport() ReportRef {
	latest := tx.nextKept(tx.Diary().Newest())
	for report := range tx.Reports().After(latest.ID) {
		latest = refOf(report)
	}
	return latest
}

// nextKept names the report of a listing's first line, unless that has expired. It decodes no report, as those are
// large.
func (tx *opTx) nextKept(diary iter.Seq[core.DiaryLine]) ReportRef {
	if line, found := core.First(diary); found && tx.Reports().Encoded(line.Report) != nil {
		return ReportRef{line.Report, line.At}
	}
	return ReportRef{}
}

func getReport(tx *opTx, typed string) (Report, error) {
	report, err := tx.findReport(typed)
	if err != nil {
		return Report{}, err
	}
	return tx.reportRecord(report), nil
}

func (tx *opTx) reportRecord(report core.Report) Report {
	message := digest.RenderText(tx.records(), report, tx.Preferences)
	buttons := slices.Concat(message.Buttons...)
	for i, button := range buttons {
		if button.Press.Verb == core.PressAllowAll {
			// Only a chat needs the short form. A terminal shows the ids.
			ids := tx.allowedTogether(report, button.Press.Detail)
			buttons[i].Press = core.Press{Verb: core.PressAllowContinue, Target: ids}
		}
	}
	return Report{
		ReportRef: refOf(report), Text: message.Text(), Buttons: buttons,
		Details: digest.RenderDetails(tx.records(), report, tx.Preferences).Text(),
		Unsent:  tx.ReportState().Get().Unsent == report.ID,
	}
}

func writeReport(c *call, _ None) (Report, error) {
	report, err := c.Engine.ReportNow(c.caller.Actor)
	if err != nil {
		return Report{}, err
	}
	return read(c, func(tx *opTx) (Report, error) { return tx.reportRecord(report), nil })
}

func listDiary(tx *opTx, listing Listing) ([]DiaryLine, error) {
	return page(listing, tx.Diary().Newest(), func(line core.DiaryLine) DiaryLine {
		return DiaryLine{line.Report, line.At, tx.printer.Say(line.Text)}
	}), nil
}
