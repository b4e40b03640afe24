package core

import "time"

// CredentialVariable is the environment variable in which a run's tool server finds its credential.
const CredentialVariable = "VEGLIA_RUN_CREDENTIAL"

// ToolCall is a running agent's use of one of Veglia's tools. Besides Call, one field is set.
type ToolCall struct {
	Call CallID `json:"call"`

	Notes   *NoteParts   `json:"notes,omitempty"`
	Ticket  *TicketCall  `json:"ticket,omitempty"`
	Tickets *TicketsCall `json:"tickets,omitempty"`
	History *HistoryCall `json:"history,omitempty"`
	Notify  *NotifyCall  `json:"notify,omitempty"`

	StartChild   *ChildCall       `json:"start_child,omitempty"`
	WaitChildren *WaitCall        `json:"wait_children,omitempty"`
	AnswerChild  *AnswerChildCall `json:"answer_child,omitempty"`
	FollowUp     *FollowUpCall    `json:"follow_up,omitempty"`

	SendMail *MailCall `json:"send_mail,omitempty"`
	ReadMail bool      `json:"read_mail,omitempty"`

	// Outside goes no further than the runner.
	Outside *OutsideCall `json:"outside,omitempty"`

	// Listed is no tool, and goes no further than the runner. It says that the agent has asked which tools there are.
	Listed bool `json:"listed,omitempty"`
}

// Delivers names the tool, if it is one whose failure loses something that the agent meant to pass on. It is empty for
// a tool that only reads, waits or answers.
func (c ToolCall) Delivers() (tool string) {
	switch {
	case c.Notes != nil:
		return "notes"
	case c.Ticket != nil:
		return "ticket"
	case c.Notify != nil:
		return "notify"
	case c.StartChild != nil:
		return "start_child"
	case c.FollowUp != nil:
		return "follow_up"
	case c.SendMail != nil:
		return "send_mail"
	}
	return ""
}

// DeliveringTools are the names that ToolCall.Delivers gives.
var DeliveringTools = []string{"notes", "ticket", "notify", "start_child", "follow_up", "send_mail"}

// ToolResult is what the agent reads in return, in English.
type ToolResult struct {
	Call   CallID `json:"call"`
	Text   string `json:"text"`
	Failed bool   `json:"failed,omitempty"`
	// Sandboxed answers a Listed call: the run has a sandbox, and so a use for Outside.
	Sandboxed bool `json:"sandboxed,omitempty"`
	// Child is the run that a StartChild call made.
	Child RunID `json:"child,omitempty"`
}

// OutsideCall runs a command outside the run's sandbox, if that is allowed. An empty Dir is the run's.
type OutsideCall struct {
	Command string `json:"command"`
	Dir     string `json:"dir,omitempty"`
}

// TicketCall opens a ticket with Title, for a job or else the owner, changes the one in Update, or closes the one in
// Close.
type TicketCall struct {
	Title string `json:"title,omitempty"`
	Body  string `json:"body,omitempty"`
	For   string `json:"for,omitempty"`

	Update  TaskID `json:"update,omitempty"`
	Comment string `json:"comment,omitempty"`

	// Labels and Hold go with Title or Update. Nil leaves each as it is.
	Labels []string `json:"labels,omitzero"`
	Hold   *bool    `json:"hold,omitempty"`

	Close TaskID `json:"close,omitempty"`
	Note  string `json:"note,omitempty"`
	// Dropped says that the work was not done.
	Dropped bool `json:"dropped,omitempty"`
}

// TicketsCall reads one ticket in full, or lists the job's open ones, which Label may narrow.
type TicketsCall struct {
	ID    TaskID `json:"id,omitempty"`
	Label string `json:"label,omitempty"`
}

// HistoryCall searches earlier notes for all the words of Query, in one job or in all.
type HistoryCall struct {
	Query string `json:"query"`
	Job   string `json:"job,omitempty"`
}

// NotifyCall sends the owner a message. The runner evaluates Path as a read and fills File from it.
type NotifyCall struct {
	Text string `json:"text,omitempty"`
	Path string `json:"path,omitempty"`
	File *File  `json:"file,omitempty"`
}

// ChildCall starts a child run. Empty fields take the parent's values.
type ChildCall struct {
	Name    string   `json:"name,omitempty"`
	Prompt  string   `json:"prompt"`
	Agent   string   `json:"agent,omitempty"`
	Model   string   `json:"model,omitempty"`
	Allow   []string `json:"allow,omitzero"`
	MaxCost Dollars  `json:"max_cost,omitempty"`
}

// WaitCall blocks until the named children have ended, or all when none is named. It returns
// sooner with a request that the caller should answer.
type WaitCall struct {
	Runs []RunID `json:"runs,omitempty"`
}

// AnswerChildCall answers a descendant's request with Allowed or Denied. No outcome passes it up.
type AnswerChildCall struct {
	Request RequestID `json:"request"`
	Outcome Outcome   `json:"outcome,omitempty"`
	Note    string    `json:"note,omitempty"`
}

// FollowUpCall schedules a later run of the caller's job, at an instant or after a delay.
type FollowUpCall struct {
	At     time.Time     `json:"at,omitzero"`
	In     time.Duration `json:"in,omitempty"`
	Prompt string        `json:"prompt"`
}

// MailCall sends a message under the name of the caller's job.
type MailCall struct {
	To   string `json:"to"`
	Text string `json:"text"`
}
