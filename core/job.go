package core

import (
	"slices"
	"time"
)

// Schedule says when a job fires. It knows its own zone.
type Schedule interface {
	// Next is the first slot later than after, or zero when there is no more.
	Next(after time.Time) time.Time
	// String is the schedule as the owner wrote it.
	String() string
}

// Job is a job of the config file, with every default filled in and every path absolute. It is stored
// as part of a Definition.
type Job struct {
	Name string `json:"name,omitzero"`
	// Schedule is nil for a job that runs only on request, after others, or on mail.
	Schedule Schedule       `json:"-"`
	Zone     *time.Location `json:"-"`
	Dir      string         `json:"dir,omitzero"`
	// WrittenDir is the dir of a job that has a host key, exactly as written. The machine that runs it resolves it.
	WrittenDir string `json:"written_dir,omitzero"`
	// Copy says whether its squads work in a private copy of Dir, and what becomes of their work.
	Copy CopySettings `json:"copy,omitzero"`
	// Steps are the agents that work in order. A job that is not a team has one.
	Steps []Step `json:"steps,omitzero"`
	// TeamRules are those that the config and a team give to every step. Each step's Rules already include them.
	TeamRules Rules `json:"team_rules,omitzero"`
	// Fault says why the job cannot do its work: one of its prompt files could not be read.
	Fault Phrase `json:"fault,omitzero"`

	CatchUp bool `json:"catch_up,omitzero"`
	// Window is how long after its slot a squad may still start or resume, unless CatchUp.
	Window          time.Duration `json:"window,omitzero"`
	Timeout         time.Duration `json:"timeout,omitzero"`
	IdleTimeout     time.Duration `json:"idle_timeout,omitzero"`
	ApprovalTimeout time.Duration `json:"approval_timeout,omitzero"`
	// MaxCost bounds one squad. Zero is no bound.
	MaxCost Dollars `json:"max_cost,omitzero"`
	// Retry is how often a run that fails is tried again. After PauseAfter failed squads in a row the job is paused,
	// unless that is zero.
	Retry      int `json:"retry,omitzero"`
	PauseAfter int `json:"pause_after,omitzero"`
	// Judge is nil for a job that has none.
	Judge *Judge `json:"judge,omitzero"`

	Notify NotifyWhen `json:"notify,omitzero"`
	// Chats replaces, for the chats that it names, where this job's notices go.
	Chats []Address `json:"chats,omitzero"`
	// NotesDir is where notes are also written, as DATE/JOB.md. Empty is nowhere.
	NotesDir string `json:"notes_dir,omitzero"`

	// After names jobs to wait for, for at most Wait.
	After []string      `json:"after,omitzero"`
	Wait  time.Duration `json:"wait,omitzero"`
	Lock  string        `json:"lock,omitzero"`
	// If is a command that fails when there is nothing to do.
	If   string `json:"if,omitzero"`
	Wake bool   `json:"wake,omitzero"`
	// Hosts are the machines that may run the job. None means the daemon's.
	Hosts []string `json:"hosts,omitzero"`

	// Resident jobs keep one conversation and are woken by mail, inside Hours unless it is empty.
	Resident bool  `json:"resident,omitzero"`
	Hours    Hours `json:"hours,omitzero"`
	// MailTo lists whom the job's runs may write to.
	MailTo []string `json:"mail_to,omitzero"`
}

// HasOnlyCommands reports whether the job is made only of the owner's own commands. Those run outside any sandbox.
func (j *Job) HasOnlyCommands() bool {
	return !slices.ContainsFunc(j.Steps, func(step Step) bool { return len(step.Commands) == 0 })
}

// Step is one agent's part of a job.
type Step struct {
	Name  string `json:"name,omitzero"`
	Agent string `json:"agent,omitzero"`
	Model string `json:"model,omitzero"`
	// Prompt is the text, whether it came from prompt or prompt_file.
	Prompt   string         `json:"prompt,omitzero"`
	Commands []ShellCommand `json:"commands,omitzero"`
	// Rules are those of the config, the job and the step together.
	Rules Rules `json:"rules,omitzero"`
	// Sandbox is the step's own, or else the job's or the config's.
	Sandbox SandboxSettings `json:"sandbox,omitzero"`
}

// ShellCommand is one entry of a job's run list.
type ShellCommand struct {
	Line string `json:"line"`
	Ask  bool   `json:"ask,omitempty"`
}

// NotifyWhen says which of a job's results are sent at once. The report has them all.
type NotifyWhen string

// The values of a job's notify key.
const (
	NotifyOnFailure NotifyWhen = "failure"
	NotifyAlways    NotifyWhen = "always"
	NotifyNever     NotifyWhen = "never"
)

// JobState is what is remembered about a job between its runs.
type JobState struct {
	Job string `json:"job"`
	// Schedule is the schedule that Claimed refers to. When it changes, Claimed starts again from that moment, so
	// that the new schedule has no missed slots.
	Schedule string `json:"schedule,omitempty"`
	// Claimed is the instant up to which every slot has been run, skipped or recorded as missed.
	Claimed time.Time `json:"claimed,omitzero"`
	// Absent is when the job, or its schedule, left the config. It is kept until the slots since are claimed.
	Absent time.Time `json:"absent,omitzero"`
	// Failures counts the squads that failed since the last that did not.
	Failures int `json:"failures,omitempty"`
	// OwnFailures counts those of them that count toward the job's PauseAfter, since they last paused it.
	OwnFailures int `json:"own_failures,omitempty"`
	// Causes are digests of the different causes of those failures, and LastNewCause is when the last was added.
	Causes       []string  `json:"causes,omitempty"`
	LastNewCause time.Time `json:"last_new_cause,omitzero"`
	// Commit is the last commit that the job saw.
	Commit string `json:"commit,omitempty"`
	// Briefed is when the last squad that ended well got its brief. The next brief lists the tasks that were closed
	// since.
	Briefed time.Time `json:"briefed,omitzero"`
	// Session is a resident agent's conversation, and Host the worker that has it. BackoffUntil is when mail may
	// start the agent again, after a run that could not process its mail.
	Host         string    `json:"host,omitempty"`
	Session      string    `json:"session,omitempty"`
	BackoffUntil time.Time `json:"rests_until,omitzero"`
	// ResetDuring is the squad that was at work when the owner last reset the conversation. Its own is not kept.
	ResetDuring RunID `json:"reset_during,omitempty"`
	// LastEnded is when the job's last squad ended, in any way.
	LastEnded time.Time `json:"settled,omitzero"`
}

var jobStates = &Schema[string, JobState]{
	Name: "job",
	ID:   func(s JobState) string { return s.Job },
	Key:  FoldName,
}

// JobStates holds a state for each job that was ever seen.
func (tx *Tx) JobStates() Table[string, JobState] { return jobStates.In(tx) }

// JobState returns a job's state, which is empty at first.
func (tx *Tx) JobState(job string) JobState {
	state, _ := tx.JobStates().Get(job)
	state.Job = job
	return state
}
