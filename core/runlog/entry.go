package runlog

import (
	"time"

	"github.com/veglia-bot/veglia/core"
)

// Entry is one thing that happened in a run. Text, Output, Tool and Reason may come from an agent or a command. No
// other field can.
type Entry struct {
	// Offset is where the entry begins in its log. It stays the same when the log loses its middle.
	Offset int64     `json:"offset"`
	At     time.Time `json:"at"`
	Kind   Kind      `json:"kind"`
	Text   string    `json:"text,omitempty"`
	// Output is what was printed right after an action that went ahead, a setup or a verify. If an agent runs several
	// actions at once, the last has the output of all. More may follow as entries of the kind Output.
	Output string `json:"output,omitempty"`

	// Tool, Verdict, By, Rules and Reason are an action's. Text is then its command, or else the tool's arguments.
	Tool    string  `json:"tool,omitempty"`
	Verdict Verdict `json:"verdict,omitempty"`
	// By is empty unless the action was allowed by an answer. Rules are those that allowed it otherwise, if it needed
	// any.
	By     Approver `json:"by,omitempty"`
	Rules  []string `json:"rules,omitempty"`
	Reason string   `json:"reason,omitempty"`
	// Call is the runner's number for the action's request, if it had one.
	Call core.CallID `json:"-"`

	// Until is when a Wait ended, or the wait for the answer to an action that was Asked. It is zero until then.
	Until time.Time `json:"until,omitzero"`
	// Child is the run that an entry of the kind Child started.
	Child core.RunID `json:"child,string,omitempty"`
	// Status is that of an End. It is done or failed for a Verified.
	Status core.RunStatus `json:"status,omitempty"`
}

// Kind is what an entry is about.
type Kind string

// The kinds of entry.
const (
	Start Kind = "start"
	// Said is a message of the agent's, in Markdown.
	Said Kind = "said"
	// Told is a message from an owner, after their name. Heard repeats its start once the agent has it, and Unheard
	// if the run ended before that.
	Told    Kind = "told"
	Heard   Kind = "heard"
	Unheard Kind = "unheard"
	Action  Kind = "action"
	// Output has only Output.
	Output Kind = "output"
	// Child has the child's name as Text. Wait is a wait for children.
	Child Kind = "child"
	Wait  Kind = "wait"
	// Setup and Verify have the command. Verified is the result of verify, and has the commit.
	Setup    Kind = "setup"
	Verify   Kind = "verify"
	Verified Kind = "verified"
	// Copy has the folder of the private copy, Notes the notes that the agent was given, and Change the result of an
	// action on the run's change, which may come after End.
	Copy   Kind = "copy"
	Notes  Kind = "notes"
	Change Kind = "change"
	// Crossing is something that left the sandbox or was kept from it.
	Crossing Kind = "crossing"
	// Trouble is something that the run lacked or lost, or a call of Veglia's own tools that failed.
	Trouble Kind = "trouble"
	// End has the reason as Text, if there is one.
	End Kind = "end"
	// Gap stands for the middle of a long log, which was left out. It has no text.
	Gap Kind = "gap"
	// Other has a label that this release does not know, as the start of its Text.
	Other Kind = "other"
)

// Verdict is what became of an action. Its values are the labels in the log.
type Verdict string

// The verdicts.
const (
	Allowed Verdict = "allow"
	// Asked is followed by an entry for the same action with its outcome.
	Asked   Verdict = "ask"
	Refused Verdict = "refuse"
	// Unasked is an action that an observed agent took without asking, and Breach one that would not have been allowed.
	Unasked Verdict = "unasked"
	Breach  Verdict = "breach"
	// Blocked is an action that the agent's own program refused.
	Blocked Verdict = "blocked"
)

// Approver is who allowed an action that the rules did not.
type Approver string

// The approvers.
const (
	ByOwner  Approver = "owner"
	ByParent Approver = "parent"
	ByJudge  Approver = "judge"
	// ByEarlierAnswer is an answer that was given to another request, such as with "Allow and continue".
	ByEarlierAnswer Approver = "earlier answer"
)

// Range chooses entries by their offsets. A page also ends once it has about 256 KiB of text.
type Range struct {
	// From is the least offset. Before, if set, is above the greatest.
	From   int64 `json:"from,omitempty"`
	Before int64 `json:"before,omitempty"`
	// FromEnd takes the last entries of the range, and not the first. They are still given oldest first.
	FromEnd bool `json:"from_end,omitempty"`
	// Limit is the most entries, or zero for 200.
	Limit int `json:"limit,omitempty"`
}

// Position says where a page of entries is in its log.
type Position struct {
	// Start is the Before of the page that comes earlier, and Next the From of the one that follows.
	Start      int64 `json:"start"`
	Next       int64 `json:"next"`
	HasEarlier bool  `json:"has_earlier"`
	HasLater   bool  `json:"has_later"`
}
