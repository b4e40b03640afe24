package core

import "strings"

// Verb is what a button does. Buttons outlive releases in a chat, so a verb keeps its meaning.
type Verb string

// The verbs that more than one package puts on buttons, each with its Target.
const (
	// A request's id.
	PressAllow         Verb = "allow"
	PressDeny          Verb = "deny"
	PressAlways        Verb = "always"
	PressShowRequest   Verb = "show"
	PressAllowContinue Verb = "late"
	// The id of a request that expired or was put to the judge. They give its job a grant that allows the action, or
	// forbids it.
	PressKeep  Verb = "keep"
	PressNever Verb = "never"
	// An expired request's id. The detail says which of its Rules to grant, counting from 1.
	PressGrantRule Verb = "rule"
	// A report's id. The detail is the position of the fact whose requests are all allowed and continued.
	PressAllowAll Verb = "all"
	// A request's id. A reason is asked for first.
	PressDenyBecause Verb = "because"
	// A request's id. The detail is the question's position, then a dot and the option's.
	PressChoose Verb = "choose"
	PressTick   Verb = "tick"
	// A request's id, with the question's position as the detail.
	PressTicked Verb = "ticked"
	PressAnswer Verb = "answer"
	// A run's id. Stopping a queued follow-up cancels it.
	PressStop     Verb = "stop"
	PressRunAgain Verb = "again"
	PressLog      Verb = "log"
	PressContinue Verb = "continue"
	PressReply    Verb = "reply"
	PressTell     Verb = "tell"
	PressWatch    Verb = "watch"
	PressResult   Verb = "result"
	// PressRerun does a team's failed step again, and then the later ones.
	PressRerun Verb = "rerun"
	// A change's id, with the ShortTip of the revision that was shown as the detail.
	PressDiff    Verb = "diff"
	PressMerge   Verb = "merge"
	PressPush    Verb = "push"
	PressPropose Verb = "pr"
	PressRevise  Verb = "revise"
	PressDiscard Verb = "discard"
	PressUndo    Verb = "undo"
	// PressShowChange sends a change's card.
	PressShowChange Verb = "change"
	// A task's id, with a Choice as the detail of a decision.
	PressDecide    Verb = "decide"
	PressCloseTask Verb = "close"
	// PressShowTask sends a task's card.
	PressShowTask Verb = "task"
	// The id of a tell that went unheard.
	PressRetell Verb = "retell"
	// A report's id.
	PressDetails Verb = "details"
	// A job's name, or nothing for all.
	PressResume Verb = "resume"
	// PressTryAgain lifts every usage limit, and has no target.
	PressTryAgain Verb = "try"
)

// Press is the meaning of one button. Encoded, it must fit in 64 bytes, the lowest limit of any chat service.
type Press struct {
	Verb   Verb   `json:"verb"`
	Target string `json:"target,omitempty"`
	Detail string `json:"detail,omitempty"`
	// Generation is the Tag of the store's generation in which a button that names a record by number was sent.
	Generation string `json:"generation,omitempty"`
}

// String encodes the press. Only the detail may hold a colon.
func (p Press) String() string {
	verb := string(p.Verb)
	if p.Generation != "" {
		verb += "." + p.Generation
	}
	return verb + ":" + p.Target + ":" + p.Detail
}

// Fits reports whether a press with no Generation is short enough for a button.
func (p Press) Fits() bool { return len(p.String()) <= 64 }

// ParsePress decodes what String gave. Any other text gives a press with an unknown verb.
func ParsePress(data string) Press {
	verb, rest, _ := strings.Cut(data, ":")
	target, detail, _ := strings.Cut(rest, ":")
	verb, generation, _ := strings.Cut(verb, ".")
	return Press{Verb: Verb(verb), Target: target, Detail: detail, Generation: generation}
}
