package core

// Cause is why a run exists.
type Cause string

// The causes that begin a squad. Each has a row in triggerRules.
const (
	BySchedule Cause = "schedule"
	ByCatchUp  Cause = "catch_up"
	ByHand     Cause = "hand"
	ByAsk      Cause = "ask"
	ByReply    Cause = "reply"
	ByAfter    Cause = "after"
	ByFollowUp Cause = "follow_up"
	ByMail     Cause = "mail"
	ByReport   Cause = "report"
	ByJudge    Cause = "judge"
	// ByWords is a run that turns a sentence of the owner's into a command.
	ByWords Cause = "words"
)

// The causes that bring another agent into a squad: a team's next step, and a child.
const (
	ByStep   Cause = "step"
	ByParent Cause = "parent"
)

// The causes of a run that takes up the work of the run in its Continues field.
const (
	// ByRestart follows a run that a crash or a shutdown interrupted.
	ByRestart Cause = "restart"
	// ByReset waits for a usage limit to end, and ByFallback moves to another profile instead.
	ByReset    Cause = "reset"
	ByFallback Cause = "fallback"
	// ByRetry follows a failure at the model's provider.
	ByRetry Cause = "retry"
	// ByFailure follows any other failure, in a job that has a retry key.
	ByFailure Cause = "failure"
	// ByRenewal takes the work to a new conversation, since the old one cannot go on.
	ByRenewal Cause = "renewal"
	// ByShare follows a run that spent its share of the daily budget.
	ByShare Cause = "share"
	// ByOwner is the owner's "Continue", "Allow and continue", or answer to an expired question.
	ByOwner Cause = "owner"
	// ByRerun is the owner's order to do a team's failed step again, in a new conversation.
	ByRerun Cause = "rerun"
	// ByVerify and ByConflict give the squad's change back to its agent, since verify failed or it did not merge.
	ByVerify   Cause = "verify"
	ByConflict Cause = "conflict"
)

// TriggerRules are the ways in which squads differ by what began them.
type TriggerRules struct {
	// WholeJob runs the job's `if` command and all its steps, and queues the jobs that come after it.
	// Any other squad has one step.
	WholeJob bool
	// Attended says that the owner is there, so requests have no deadline until unattended work needs the place.
	Attended bool
	// NoWindow lets the squad wait for as long as it takes to start.
	NoWindow bool
	// WithinHours holds the squad outside the job's hours.
	WithinHours bool
	// TakesMail puts the job's unread mail in the brief.
	TakesMail bool
	// SideTask says that the squad has a prompt of its own. The commits and closed tasks that its brief
	// mentions are therefore still new to the job's next squad.
	SideTask bool
	// NoJob is for a run that belongs to no job, and has no folder, tools or brief.
	NoJob bool
	// Blocks says that another run or the owner waits for it, so it must not wait for the money which runs have
	// reserved.
	Blocks bool
}

var triggerRules = map[Cause]TriggerRules{
	BySchedule: {WholeJob: true},
	ByCatchUp:  {WholeJob: true},
	ByHand:     {WholeJob: true},
	ByAfter:    {WholeJob: true},
	ByAsk:      {Attended: true},
	ByReply:    {Attended: true},
	ByFollowUp: {SideTask: true},
	ByMail:     {NoWindow: true, WithinHours: true, TakesMail: true},
	ByReport:   {NoJob: true},
	ByJudge:    {NoJob: true, Blocks: true},
	ByWords:    {NoJob: true, Blocks: true},
}

// Rules are all false for a cause that does not begin a squad.
func (c Cause) Rules() TriggerRules { return triggerRules[c] }

// IsOwnersOrder reports whether the owner has asked for this very run.
func (c Cause) IsOwnersOrder() bool {
	return c == ByHand || c.Rules().Attended || c.IsOwnersContinuation()
}

// IsOwnersContinuation reports whether the owner had a squad go on that had ended.
func (c Cause) IsOwnersContinuation() bool { return c == ByOwner || c == ByRerun }
