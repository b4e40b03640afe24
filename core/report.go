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
	// LastTask is the newest task that it saw.
	LastTask TaskID `json:"last_task,omitempty"`
	// Decisions are the decisions whose night was counted on this report's day, by it or an earlier one.
	Decisions []TaskID `json:"aged,omitempty"`
	// Prose is a model's few sentences about the facts. It may be empty.
	Prose string `json:"prose,omitempty"`

	// Runs counts the runs that ended, and Squads their squads. Missed and skipped slots are neither.
	Runs   int  `json:"runs"`
	Squads int  `json:"squads"`
	Cost   Cost `json:"cost,omitzero"`
	// Facts are in the order in which they are shown.
	Facts    []Fact   `json:"facts,omitempty"`
	Timeline Timeline `json:"timeline,omitzero"`
}

// Section is a part of the report.
type Section string

// The sections.
const (
	WaitingSection   Section = "waiting"
	FailedSection    Section = "failed"
	SkippedSection   Section = "skipped"
	FixedSection     Section = "fixed"
	JobsSection      Section = "jobs"
	CheckSection     Section = "check"
	SquadsSection    Section = "squads"
	ScheduledSection Section = "scheduled"
	HeldSection      Section = "held"
	CostSection      Section = "cost"
)

// Weight says when a fact is in the report itself, and not only behind Details.
type Weight string

// The weights.
const (
	Always     Weight = "always"
	IfRoom     Weight = ""
	DetailOnly Weight = "detail"
)

// Fact is one line of a report. Its parts are shown in the order of these fields.
type Fact struct {
	Section Section `json:"section"`
	Weight  Weight  `json:"weight,omitempty"`
	// Job is whom it is about, and Member which step or child.
	Job       string `json:"job,omitempty"`
	Member    string `json:"member,omitempty"`
	Statement Phrase `json:"lead,omitzero"`
	// Foreign says that Statement was made by another part of Veglia, so the report shows its times as they are.
	Foreign bool `json:"foreign,omitempty"`
	// Action is what a request asked for, and Words what an agent said, as plain text.
	Action  string   `json:"action,omitempty"`
	Quote   string   `json:"words,omitempty"`
	Remarks []Phrase `json:"remarks,omitempty"`
	// CommitsLabel introduces the commits.
	CommitsLabel Phrase   `json:"tally,omitzero"`
	Commits      []Commit `json:"commits,omitempty"`
	// Links are the addresses that an agent gave.
	Links []string `json:"links,omitempty"`

	// At most one of these is set: what the line's buttons act on.
	Run     RunID     `json:"run,omitempty"`
	Request RequestID `json:"request,omitempty"`
	Task    TaskID    `json:"task,omitempty"`
	Pause   bool      `json:"pause,omitempty"`
}

// Timeline is what the picture of the night shows.
type Timeline struct {
	Period
	Quiet Hours `json:"quiet"`
	Rows  []Row `json:"rows"`
	// More counts the jobs for which there was no room.
	More int `json:"more,omitempty"`
}

// Row is one job's night.
type Row struct {
	Job   string   `json:"job"`
	Bars  []Bar    `json:"bars"`
	Waits []Period `json:"waits,omitempty"`
}

// Bar is a run, or several alike that are too close to tell apart. One that never began has no length.
type Bar struct {
	Period
	Status RunStatus `json:"status"`
}

var reports = &Schema[ReportID, Report]{
	Name: "report",
	ID:   func(r Report) ReportID { return r.ID },
	Key:  NumberKey[ReportID],
}

// Reports holds the reports that have not expired. The newest always stays.
func (tx *Tx) Reports() Table[ReportID, Report] { return reports.In(tx) }

// AddReport numbers and stores a report.
func (tx *Tx) AddReport(report Report) Report {
	report.ID = NextNumber[ReportID](tx, reports.Name)
	tx.Reports().Put(report)
	return report
}

// DiaryLine sums up one report. The diary never expires.
type DiaryLine struct {
	Report ReportID  `json:"report"`
	At     time.Time `json:"at"`
	Text   Phrase    `json:"text"`
}

var diary = &Schema[ReportID, DiaryLine]{
	Name: "diary",
	ID:   func(l DiaryLine) ReportID { return l.Report },
	Key:  NumberKey[ReportID],
}

// Diary holds a line for every report.
func (tx *Tx) Diary() Table[ReportID, DiaryLine] { return diary.In(tx) }

// ReportState is where the writing of reports stands.
type ReportState struct {
	// Claimed is the instant up to which every report time has been dealt with.
	Claimed time.Time `json:"claimed,omitzero"`
	// At is the report time under which Claimed was counted.
	At TimeOfDay `json:"at"`
	// Unsent is a report that waits for ProseRun, until ProseUntil.
	Unsent     ReportID  `json:"unsent,omitempty"`
	ProseRun   RunID     `json:"prose_run,omitempty"`
	ProseUntil time.Time `json:"prose_until,omitzero"`
}

// ReportState is the stored state of report writing.
func (tx *Tx) ReportState() Cell[ReportState] { return CellIn[ReportState](tx, "report-duty") }
