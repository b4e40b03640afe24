package core

import "time"

// Brief is what a run is told before its prompt. The runner puts it into words.
type Brief struct {
	// Now is in the job's zone.
	Now             time.Time     `json:"now"`
	Attended        bool          `json:"attended,omitempty"`
	ApprovalTimeout time.Duration `json:"approval_timeout,omitempty"`
	// Common is the owner's rules for all jobs.
	Common string `json:"common,omitempty"`

	// Previous is the notes of the job's last run. They have their details only for a resident's new conversation.
	Previous *Notes `json:"previous,omitempty"`
	// LastCommit is the last commit that the job saw. Without one, the agent is told to look two days back.
	LastCommit string `json:"last_commit,omitempty"`
	// Tasks are the job's open decisions and tickets, and those closed since it last ran.
	Tasks []Task `json:"tasks,omitempty"`
	// TakesTickets is the run's. Comments are the latest on the tickets that are work for the job, oldest first, and
	// Abridged names the tickets whose body or comments found no room.
	TakesTickets bool      `json:"takes_tickets,omitempty"`
	Comments     []Comment `json:"comments,omitempty"`
	Abridged     []TaskID  `json:"abridged,omitempty"`
	// Changes are the job's newest waiting, discarded and undone changes, other than the one in the run's copy.
	Changes []PastChange `json:"changes,omitempty"`
	// FailedVerify is set when the run goes on with a change on which verify has failed.
	FailedVerify *Verification `json:"failed_verify,omitempty"`
	// Earlier is set when the run goes on with a conversation whose change is no longer open, so that its copy is new.
	Earlier *PastChange `json:"earlier,omitempty"`

	// Step is the run's position in a team of Steps steps, counted from 0. HandOff is the last message of the step
	// before.
	Step    int    `json:"step,omitempty"`
	Steps   int    `json:"steps,omitempty"`
	HandOff string `json:"hand_off,omitempty"`
	// Child says that another run started this one and reads its last message.
	Child bool `json:"child,omitempty"`
	// After has the notes of the jobs that this one waited for. Missing names those that did not finish.
	After   []Notes  `json:"after,omitempty"`
	Missing []string `json:"missing,omitempty"`

	// Mail is what woke a resident agent. MailTo is whom the run may write to.
	Mail   []Mail   `json:"mail,omitempty"`
	MailTo []string `json:"mail_to,omitempty"`

	// Told has the latest tells that were heard earlier in the same work.
	Told []string `json:"told,omitempty"`
	// Answers are those that the run was resumed for, and those that no squad of the job has acted on yet.
	Answers []LateAnswer `json:"answers,omitempty"`

	// Handover is set when the run continues the work of an earlier run.
	Handover *Handover `json:"handover,omitempty"`
}

// Handover tells a run what became of the one that it continues.
type Handover struct {
	// Cause is one of those that continue a run.
	Cause Cause `json:"cause"`
	// Unknown are approved actions that may or may not have taken effect.
	Unknown []string `json:"unknown,omitempty"`
	// Done, Notes and Summary say what the earlier run did and wrote. They are set only for a new conversation,
	// which has no memory of the old one.
	Done    []string   `json:"done,omitempty"`
	Notes   *NoteParts `json:"notes,omitempty"`
	Summary string     `json:"summary,omitempty"`
	// Allowed are actions whose requests expired, and which the owner has since allowed.
	Allowed []string `json:"allowed_actions,omitempty"`
}

// LateAnswer is the owner's answer to a question that had expired.
type LateAnswer struct {
	Asked    time.Time `json:"asked"`
	Question string    `json:"question"`
	Answer   string    `json:"answer"`
}

// PastChange is what a brief says of an earlier change, so that its work is not done twice.
type PastChange struct {
	ID      ChangeID     `json:"id"`
	Status  ChangeStatus `json:"status"`
	Subject string       `json:"subject"`
	// Files are the first few that it changes.
	Files []string `json:"files,omitempty"`
	// Note is the owner's reason.
	Note string `json:"note,omitempty"`
}
