package core

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// RunID numbers runs in the order of their creation. Zero is no run.
type RunID uint64

// ParseNumber reads a record's number as people type it, with or without a leading #.
func ParseNumber[ID ~uint64](text string) (ID, bool) {
	id, err := strconv.ParseUint(strings.TrimPrefix(strings.TrimSpace(text), "#"), 10, 64)
	return ID(id), err == nil
}

func (id RunID) String() string { return strconv.FormatUint(uint64(id), 10) }

// RunStatus is where a run stands.
type RunStatus string

// A run is queued, then running or waiting, and ends in one of the others.
const (
	RunQueued      RunStatus = "queued"
	RunRunning     RunStatus = "running"
	RunWaiting     RunStatus = "waiting"
	RunDone        RunStatus = "done"
	RunFailed      RunStatus = "failed"
	RunMissed      RunStatus = "missed"
	RunSkipped     RunStatus = "skipped"
	RunStopped     RunStatus = "stopped"
	RunInterrupted RunStatus = "interrupted"
	RunLimited     RunStatus = "limited"
)

// IsLive reports whether the run has processes.
func (s RunStatus) IsLive() bool { return s == RunRunning || s == RunWaiting }

// HasEnded reports whether the status is final.
func (s RunStatus) HasEnded() bool { return s != RunQueued && !s.IsLive() }

// Run is one execution of one agent. It starts at most once: whatever resumes or retries it is a
// new run of the same squad.
type Run struct {
	ID RunID `json:"id"`
	// Job is empty only for a run whose cause has the rule NoJob.
	Job   string `json:"job,omitempty"`
	Cause Cause  `json:"cause"`
	// Definition is the job as it stood when the squad began. A run that never waited or worked may have none, and
	// so has one from a release that stored no definitions.
	Definition DefinitionID `json:"definition,omitempty"`
	// Squad is the id of the squad's first run.
	Squad  RunID `json:"squad"`
	Parent RunID `json:"parent,omitempty"`
	Depth  int   `json:"depth,omitempty"`
	// Step counts from 0 among the job's Steps. A queued run past the first is between steps.
	Step  int `json:"step,omitempty"`
	Steps int `json:"steps,omitempty"`
	// Name is the step's name, or the one that a parent gave its child.
	Name        string `json:"name,omitempty"`
	Continues   RunID  `json:"continues,omitempty"`
	ContinuedBy RunID  `json:"continued_by,omitempty"`
	// Change is what the run's private copy holds. It is set when the run starts, and has a record only once some run
	// has left something. Before the start it is the change to go on with, if that is still open.
	Change ChangeID `json:"change,omitempty"`

	Attended bool `json:"attended,omitempty"`
	// Origin is the chat that started the squad. Its cards and result go there and are never held.
	Origin Address `json:"origin,omitzero"`

	Agent string `json:"agent,omitempty"`
	Model string `json:"model,omitempty"`
	// Host is empty for the daemon's own machine.
	Host string `json:"host,omitempty"`
	// Session is the agent's conversation: before the start, the one to resume.
	Session string `json:"session,omitempty"`
	// Params is what the run was given in place of, or on top of, its step's prompt.
	Params RunParams `json:"errand,omitzero"`

	Status RunStatus `json:"status"`
	// Reason says why a queued run waits, or why a run ended as it did.
	Reason Phrase `json:"reason,omitzero"`
	// Failure is the kind of failure that ended it, if one did.
	Failure FailureKind `json:"failure,omitempty"`
	// Summary is the agent's last message.
	Summary string `json:"summary,omitempty"`
	// RanCommands says that the run was given commands and no prompt, so that Summary is their output and not Markdown.
	RanCommands bool `json:"ran_commands,omitempty"`
	// Troubles are what the run lacked or lost, whatever its status: a tool server, its log, part of its notes.
	Troubles []Phrase `json:"troubles,omitempty"`
	// Activity is what a live run last did.
	Activity string `json:"activity,omitempty"`
	// Slots counts the slots that a missed or skipped run stands for, when there are several.
	Slots int `json:"slots,omitempty"`

	Slot    time.Time `json:"slot,omitzero"`
	Created time.Time `json:"created"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// EndUnknown says that the daemon crashed during the run, so Ended is only when that was noticed.
	EndUnknown bool `json:"end_unknown,omitempty"`
	// NotBefore and NotAfter bound when a queued run may start.
	NotBefore time.Time `json:"not_before,omitzero"`
	NotAfter  time.Time `json:"not_after,omitzero"`
	// Waits are the stretches spent waiting on requests.
	Waits []Period `json:"waits,omitempty"`
	// Time is where the run's time has gone. It is zero in a run from a release that did not count it.
	Time RunTime `json:"time,omitzero"`
	// Awaits are the tool calls in which a live run is blocked on its children.
	Awaits []Await `json:"awaits,omitempty"`
	// LastSeq is the number of the last update from a worker, which may send one twice.
	LastSeq uint64 `json:"heard,omitempty"`
	// Stopping is why the run was told to stop, from then until it has.
	Stopping Phrase `json:"stopping,omitzero"`

	// NeededBy names the job for which an attended run was stopped, since its requests had no answer.
	NeededBy string `json:"needed_by,omitempty"`
	// EndsStreak counts the failed squads in a row that this run, by ending well, came after.
	EndsStreak int `json:"ends_streak,omitempty"`
	// OverAllowance says that it is being stopped because it and its children together spent its Allowance.
	OverAllowance bool `json:"over_allowance,omitempty"`
	// Resumptions, Retries and FollowUps count the restarts, retries and follow-ups that led here.
	Resumptions int `json:"resumptions,omitempty"`
	Retries     int `json:"retries,omitempty"`
	FollowUps   int `json:"follow_ups,omitempty"`
	// Acted says that this run, or one that it continues in the same conversation, was allowed to change something.
	Acted bool `json:"acted,omitempty"`
	// JudgeRules are those of may_allow that the run began with.
	JudgeRules []string `json:"judge_rules,omitempty"`
	// Messages counts what the run has sent to the owner.
	Messages int `json:"messages,omitempty"`

	Cost Cost `json:"cost,omitzero"`
	// Allowance is the most that a live run may spend. Zero is no bound.
	Allowance Dollars   `json:"allowance,omitempty"`
	Git       *GitFacts `json:"git,omitempty"`
}

// Await is one open call of the tool that waits for children. With no Runs it waits for all.
type Await struct {
	Call CallID  `json:"call"`
	Runs []RunID `json:"runs,omitempty"`
}

// RunParams is what makes one run differ from the next of the same step.
type RunParams struct {
	// Prompt replaces the step's prompt.
	Prompt string `json:"prompt,omitempty"`
	// Files are what the owner sent along, as paths on the daemon's machine.
	Files []string `json:"files,omitempty"`
	// HandOff is what the step before left.
	HandOff string `json:"hand_off,omitempty"`
	// Allow is the delegation that a parent chose for its child. Nil is all of the parent's.
	Allow []string `json:"allow,omitzero"`
	// MaxCost is the share that a parent chose for its child.
	MaxCost Dollars `json:"max_cost,omitempty"`
	// Allowed are expired requests that the owner has since allowed.
	Allowed RequestIDs `json:"allowed,omitempty"`
	// Judges is the request that a judge's run is about.
	Judges RequestID `json:"judges,omitempty"`
	// FirstCommand is where a shell job goes on, so that no command runs twice.
	FirstCommand int `json:"first_command,omitempty"`
	// RunsCondition has the job's `if` command run again, since the run before failed without passing it.
	RunsCondition bool `json:"runs_condition,omitempty"`
	// Done lists what was already done, for when the work moves to a new conversation.
	Done []string `json:"done,omitempty"`
	// Mail lists the last messages that the run was given, in its brief or by its tool.
	Mail []MailID `json:"mail,omitempty"`
}

// Moment is the one time that a list shows for the run: its start, or else when it is or was due.
func (r Run) Moment() time.Time { return cmp.Or(r.Started, r.NotBefore, r.Slot, r.Created) }

// BeginsSquad reports whether the run is the first of its squad.
func (r Run) BeginsSquad() bool { return r.ID == r.Squad }

// UsesCapacity reports whether the run counts toward max_parallel. One that waits does not, and nor does one
// that reads the owner's words.
func (r Run) UsesCapacity() bool {
	return r.Status == RunRunning && len(r.Awaits) == 0 && r.Cause != ByWords
}

// IsForLater reports whether the run is a follow-up whose time has not come.
func (r Run) IsForLater(now time.Time) bool {
	return r.Status == RunQueued && r.Cause == ByFollowUp && now.Before(r.NotBefore)
}

// IsBetweenSteps reports whether a team has finished one step and not begun the next.
func (r Run) IsBetweenSteps() bool { return r.Status == RunQueued && r.Cause == ByStep }

// IsSkippedStep reports whether a team was left half done, since this later step could not start.
func (r Run) IsSkippedStep() bool { return r.Status == RunSkipped && r.Cause == ByStep }

// IsSkippedResumption reports whether the run was to take up the work of another, and could not start.
func (r Run) IsSkippedResumption() bool {
	return r.Status == RunSkipped && r.Continues != 0 && !r.HadNothingToDo()
}

// CanContinue reports whether the owner may resume a run that was cut short.
func (r Run) CanContinue() bool {
	cutShort := r.Status == RunLimited || r.Status == RunInterrupted || r.IsSkippedResumption() ||
		r.Failure == FailedProvider && r.Acted
	return cutShort && r.Session != "" && r.ContinuedBy == 0 && r.Parent == 0 && r.Job != ""
}

// CanReply reports whether the owner may go on with the run's conversation.
func (r Run) CanReply() bool { return r.Session != "" && r.Parent == 0 && r.Job != "" }

// HadNothingToDo reports whether the job's `if` command skipped the run. Any other reason to skip a
// run is found before it starts.
func (r Run) HadNothingToDo() bool { return r.Status == RunSkipped && !r.Started.IsZero() }

// Indexes of Runs.
const (
	QueuedRuns Index[Run] = "queued"
	LiveRuns   Index[Run] = "live"
	// FailedRuns has the runs that failed, were interrupted or were missed.
	FailedRuns Index[Run] = "failed"
)

// RunsOfJob is the index of one job's runs.
func RunsOfJob(job string) Index[Run] { return Index[Run]("job/" + FoldName(job)) }

// UnfinishedRunsOfJob is the index of one job's queued and live runs.
func UnfinishedRunsOfJob(job string) Index[Run] { return Index[Run]("unfinished/" + FoldName(job)) }

// FailedRunsOfJob is the part of FailedRuns that is one job's.
func FailedRunsOfJob(job string) Index[Run] { return Index[Run]("failed/" + FoldName(job)) }

// FailureIndexes names those of FailedRuns and FailedRunsOfJob that the run is in.
func (r Run) FailureIndexes() []Index[Run] {
	if r.Cause == ByWords || r.Status != RunFailed && r.Status != RunInterrupted && r.Status != RunMissed {
		return nil
	}
	return []Index[Run]{FailedRuns, FailedRunsOfJob(r.Job)}
}

// RunsOfSquad is the index of a squad's runs.
func RunsOfSquad(squad RunID) Index[Run] { return Index[Run]("squad/" + squad.String()) }

var runs = &Schema[RunID, Run]{
	Name: "run",
	ID:   func(r Run) RunID { return r.ID },
	Key:  NumberKey[RunID],
	Indexes: func(r Run) []Index[Run] {
		indexes := []Index[Run]{RunsOfJob(r.Job), RunsOfSquad(r.Squad)}
		if r.Definition != "" && r.BeginsSquad() {
			indexes = append(indexes, SquadsWith(r.Definition))
		}
		switch {
		case r.Status == RunQueued:
			return append(indexes, QueuedRuns, UnfinishedRunsOfJob(r.Job))
		case r.Status.IsLive():
			return append(indexes, LiveRuns, UnfinishedRunsOfJob(r.Job))
		}
		return append(indexes, r.FailureIndexes()...)
	},
}

// Runs holds every run that has not expired.
func (tx *Tx) Runs() Table[RunID, Run] { return runs.In(tx) }

// AddRun numbers and stores a run. With no squad, it begins its own.
func (tx *Tx) AddRun(run Run) Run {
	run.ID = NextNumber[RunID](tx, runs.Name)
	if run.Squad == 0 {
		run.Squad = run.ID
	}
	tx.Runs().Put(run)
	return run
}
