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
	// LastComment is the newest comment on a ticket that it saw.
	LastComment CommentID `json:"last_comment,omitempty"`
	// Decisions are the decision tasks that the report shows. Another report on the same day shows them again
	// without counting another night.
	Decisions []TaskID `json:"aged,omitempty"`
	// Prose is a model's few sentences about the facts. It may be empty.
	Prose string `json:"prose,omitempty"`

	// Runs counts the runs that ended, and Squads their squads. Missed and skipped slots are neither.
	Runs   int  `json:"runs"`
	Squads int  `json:"squads"`
	Cost   Cost `json:"cost,omitzero"`
	// Totals are what the headline counts. A report that has none is counted by its facts.
	Totals *Totals `json:"totals,omitempty"`
	// Facts are in the order in which they are shown.
	Facts    []Fact   `json:"facts,omitempty"`
	Timeline Timeline `json:"timeline,omitzero"`
}

// Totals count all that a report covers, also what had no room among its facts.
type Totals struct {
	// Problems counts the different causes behind the Failed section.
	Problems int `json:"problems,omitempty"`
	// Skipped counts the actions that nobody answered for, but for those of a squad that is a problem.
	Skipped int `json:"skipped,omitempty"`
	Waiting int `json:"waiting,omitempty"`
	ToCheck int `json:"to_check,omitempty"`
	// Unfinished counts the jobs with work that was skipped, stopped or cut short, or is overdue. UnfinishedJobs names
	// the first few.
	Unfinished     int      `json:"unfinished,omitempty"`
	UnfinishedJobs []string `json:"unfinished_jobs,omitempty"`
	// Running counts the live runs that are not overdue.
	Running int `json:"running,omitempty"`
}

// Section is a part of the report.
type Section string

// The sections.
const (
	WaitingSection   Section = "waiting"
	FailedSection    Section = "failed"
	SkippedSection   Section = "skipped"
	FixedSection     Section = "fixed"
	ChangesSection   Section = "changes"
	TicketsSection   Section = "tickets"
	JobsSection      Section = "jobs"
	CheckSection     Section = "check"
	OutsideSection   Section = "outside"
	JudgedSection    Section = "judged"
	SquadsSection    Section = "squads"
	ScheduledSection Section = "scheduled"
	HeldSection      Section = "held"
	CostSection      Section = "cost"
)

// Weight says whether a fact is in the report's main message, or only behind its Details button.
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
	// Job is the job that it is about, and Member the step or child of that job.
	Job    string `json:"job,omitempty"`
	Member string `json:"member,omitempty"`
	// Statement is what Veglia itself says happened.
	Statement Phrase `json:"lead,omitzero"`
	// Foreign says that Statement was made by another part of Veglia, so the report shows its times as they are.
	Foreign bool `json:"foreign,omitempty"`
	// Action is what a request asked for, and Quote what an agent said, as plain text.
	Action  string   `json:"action,omitempty"`
	Quote   string   `json:"words,omitempty"`
	Remarks []Phrase `json:"remarks,omitempty"`
	// CommitsLabel comes before the commits, and gives their full number.
	CommitsLabel Phrase   `json:"tally,omitzero"`
	Commits      []Commit `json:"commits,omitempty"`
	// Links are the web addresses that an agent gave.
	Links []string `json:"links,omitempty"`

	// At most one of these is set: what the line's buttons act on.
	Run     RunID         `json:"run,omitempty"`
	Request RequestID     `json:"request,omitempty"`
	Task    TaskID        `json:"task,omitempty"`
	Change  *ChangeAsSeen `json:"change,omitempty"`
	Pause   bool          `json:"pause,omitempty"`
	// Together are expired requests of one run, which earlier lines show whole.
	Together []RequestID `json:"together,omitempty"`

	// Covers makes the line the suggestion of a rule. Action is then one of the Rules of Request, and these are some of
	// the refused actions that it would allow.
	Covers []string `json:"covers,omitempty"`
}

// ChangeAsSeen is how a change stood when a report was written, so that its line can say what has happened since.
type ChangeAsSeen struct {
	ID ChangeID `json:"id"`
	// Tip is the ShortTip of the revision that the line describes.
	Tip     string       `json:"tip"`
	Status  ChangeStatus `json:"status"`
	Actions int          `json:"actions,omitempty"`
	// IsShort says that the line has too little to land the change from.
	IsShort bool `json:"short,omitempty"`
}

// Timeline is what the picture of the night shows.
type Timeline struct {
	Period
	Quiet Hours `json:"quiet"`
	Rows  []Row `json:"rows"`
	// More counts the jobs for which there was no room.
	More int `json:"more,omitempty"`
}

// Row is the runs of one job.
type Row struct {
	Job   string   `json:"job"`
	Bars  []Bar    `json:"bars"`
	Waits []Period `json:"waits,omitempty"`
}

// Bar is a run, or several with the same status that are too close to tell apart. A run that never started has
// no length.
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
	// Claimed is the instant up to which no scheduled report is owed.
	Claimed time.Time `json:"claimed,omitzero"`
	// At is the time of day that reports were set for when Claimed was recorded.
	At TimeOfDay `json:"at"`
	// Unsent is a stored report that is not sent until ProseRun has ended, or at the latest ProseUntil.
	Unsent     ReportID  `json:"unsent,omitempty"`
	ProseRun   RunID     `json:"prose_run,omitempty"`
	ProseUntil time.Time `json:"prose_until,omitzero"`
}

// ReportState is the stored state of report writing.
func (tx *Tx) ReportState() Cell[ReportState] {
	return CellIn[ReportState](tx, "report-duty").ifDamaged(claimedAtLastReport, Phrase{})
}
