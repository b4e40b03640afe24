package core

import "time"

// ReportID numbers reports.
type ReportID uint64

// Report is one morning report, kept as facts so that it can be shown in any language.
type Report struct {
	ID ReportID  `json:"id"`
	At time.Time `json:"at"`
	// Since is when the report before it was written.
	Since time.Time `json:"since,omitzero"`
	// LastEvent and LastCharge end the ranges of the journal and the ledger that it covers.
	// Each range begins where the previous report's ended.
	LastEvent  EventID  `json:"last_event,omitempty"`
	LastCharge LedgerID `json:"last_charge,omitempty"`
	// Prose is a model's few sentences about the facts. It may be empty.
	Prose string `json:"prose,omitempty"`
}

var reports = &schema[ReportID, Report]{
	name: "report",
	id:   func(r Report) ReportID { return r.ID },
	key:  numberKey[ReportID],
}

// Reports holds the reports that have not expired. The newest always stays.
func (tx *Tx) Reports() Table[ReportID, Report] { return Table[ReportID, Report]{tx, reports} }

// AddReport numbers and stores a report.
func (tx *Tx) AddReport(report Report) Report {
	report.ID = nextNumber[ReportID](tx, reports.name)
	tx.Reports().Put(report)
	return report
}

// DiaryLine sums up one report. The diary never expires.
type DiaryLine struct {
	Report ReportID  `json:"report"`
	At     time.Time `json:"at"`
	Text   Phrase    `json:"text"`
}

var diary = &schema[ReportID, DiaryLine]{
	name: "diary",
	id:   func(l DiaryLine) ReportID { return l.Report },
	key:  numberKey[ReportID],
}

// Diary holds a line for every report.
func (tx *Tx) Diary() Table[ReportID, DiaryLine] { return Table[ReportID, DiaryLine]{tx, diary} }

// ReportDuty is where the writing of reports stands.
type ReportDuty struct {
	// Claimed is the instant up to which every report time has been dealt with.
	Claimed time.Time `json:"claimed,omitzero"`
	// Unsent is a report that waits for ProseRun, until ProseUntil.
	Unsent     ReportID  `json:"unsent,omitempty"`
	ProseRun   RunID     `json:"prose_run,omitempty"`
	ProseUntil time.Time `json:"prose_until,omitzero"`
}

// ReportDuty is the stored state of report writing.
func (tx *Tx) ReportDuty() Cell[ReportDuty] { return Cell[ReportDuty]{tx, "report-duty"} }
