package control

import (
	"context"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/locales"
)

// Report is a morning report as plain text.
type Report struct {
	ID      core.ReportID `json:"id,string"`
	At      time.Time     `json:"at"`
	Text    string        `json:"text"`
	Details string        `json:"details"`
}

// DiaryLine sums up one report.
type DiaryLine struct {
	Report core.ReportID `json:"report,string"`
	At     time.Time     `json:"at"`
	Text   string        `json:"text"`
}

// Spending is what one job cost on one day.
type Spending struct {
	Day   core.Day     `json:"day"`
	Job   string       `json:"job"`
	Runs  int          `json:"runs"`
	Cost  core.Dollars `json:"cost"`
	Spent core.Cost    `json:"spent,omitzero"`
}

var (
	opReport      = operation[core.ReportID, Report]{"report", ownerAndAssistant}
	opWriteReport = operation[nothing, Report]{"report.write", ownerAndAssistant}
	opDiary       = operation[listing, []DiaryLine]{"diary", ownerAndAssistant}
	opCost        = operation[listing, []Spending]{"cost", ownerAndAssistant}
)

// ErrNoReport means that the report was never written, or has expired.
var ErrNoReport = core.Say("control.no_report")

// Report gives a stored report, or the latest when id is zero. It writes none.
func (c *Client) Report(ctx context.Context, id core.ReportID) (Report, error) {
	return ask(ctx, c, opReport, id)
}

// WriteReport writes and sends a report at once. It does not wait for the prose.
func (c *Client) WriteReport(ctx context.Context) (Report, error) {
	return ask(ctx, c, opWriteReport, nothing{})
}

// Diary lists one line for each report, newest first. A limit of zero is all.
func (c *Client) Diary(ctx context.Context, limit int) ([]DiaryLine, error) {
	return ask(ctx, c, opDiary, listing{Limit: limit})
}

// Cost lists what one job, or each when job is empty, spent on the last days that had any spending.
// Zero days is all.
func (c *Client) Cost(ctx context.Context, job string, days int) ([]Spending, error) {
	return ask(ctx, c, opCost, listing{job, days})
}

func (s *Server) handleReports(d *Daemon) {
	handle(s, opReport, func(_ *call, id core.ReportID) (Report, error) { return d.drawReport(id) })
	handle(s, opWriteReport, func(c *call, _ nothing) (Report, error) {
		report, err := d.Engine.ReportNow(c.actor)
		if err != nil {
			return Report{}, err
		}
		return d.drawReport(report.ID)
	})
	handleList(s, opDiary, func(printer locales.Printer, line core.DiaryLine) DiaryLine {
		return DiaryLine{line.Report, line.At, printer.Say(line.Text)}
	}, func(l listing) ([]core.DiaryLine, error) { return d.Engine.Diary(l.page()) })
	handleList(s, opCost, func(_ locales.Printer, spending core.Spending) Spending {
		return Spending{spending.Day, spending.Job, spending.Runs, spending.Cost.Dollars, spending.Cost}
	}, d.spendings)
}

func (d *Daemon) drawReport(id core.ReportID) (record Report, _ error) {
	err := d.Store.View(func(tx *core.Tx) error {
		report, found := tx.Reports().Get(id)
		if id == 0 {
			report, found = core.First(tx.Reports().Newest())
		}
		if !found {
			return ErrNoReport
		}
		preferences := d.Live.Preferences(tx)
		record = Report{
			ID: report.ID, At: report.At,
			Text:    digest.RenderText(tx, report, preferences).Text(),
			Details: digest.RenderDetails(tx, report, preferences).Text(),
		}
		return nil
	})
	return record, err
}

func (d *Daemon) spendings(l listing) (spendings []core.Spending, _ error) {
	wanted, err := d.jobFilter(l)
	if err != nil {
		return nil, err
	}
	days, err := d.Engine.Costs(l.page())
	for _, day := range days {
		for _, spending := range day.Jobs {
			if wanted(spending.Job) {
				spendings = append(spendings, spending)
			}
		}
	}
	return spendings, err
}
