package chat

import (
	"slices"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// The verbs of the buttons that only this package renders. The comment on each says what its Target is. Old
// messages keep their buttons, so the meaning of a verb must never change.
const (
	// A list's name. The detail is the page's number, then a colon and a job if the list is of one.
	pressPage core.Verb = "page"
	// The id of the last request that was shown, or nothing.
	pressPending core.Verb = "pending"
	// A job's name.
	pressRun core.Verb = "run"
	// These three have the Order of a stored input as the detail. pressForJob has a job's name, and its input is a
	// command that lacks its job, or a pressTakeAs. pressTakeAs has the name of the command that a sentence is to
	// become, or nothing to show the choice again. pressSuggested has the targetOf the line that was shown.
	pressForJob    core.Verb = "ask"
	pressTakeAs    core.Verb = "as"
	pressSuggested core.Verb = "do"
	// The name of a section of the help, or nothing for its first page.
	pressHelp core.Verb = "help"
	// A job's name.
	pressPause core.Verb = "pause"
	// A job's name. The detail is a key, after a plus to add to its value or a minus to take from it.
	pressEditText core.Verb = "key"
	// A jobDraft's id. The detail is a question and, unless the answer is to be typed, an equals sign and the answer.
	pressNew core.Verb = "new"
	// A run's id.
	pressView  core.Verb = "view"
	pressNotes core.Verb = "notes"
	// A report's id, or "now".
	pressReport core.Verb = "report"
	// A task's id.
	pressComment core.Verb = "comment"
	pressLabels  core.Verb = "labels"
	pressHold    core.Verb = "hold"
	pressRelease core.Verb = "release"
	pressReopen  core.Verb = "reopen"
	pressWhole   core.Verb = "whole"
	pressReason  core.Verb = "reason"
	// A grant's id.
	pressRevoke core.Verb = "revoke"
	// An owner's chat, with the user as the detail.
	pressRemoveOwner core.Verb = "remove"
	// A setting's name, with its value as the detail. With none, a tap shows the choices.
	pressSet     core.Verb = "set"
	pressSetText core.Verb = "type"
)

func (in *interaction) press() error {
	handle, known := in.buttons[in.Press.Verb]
	if !known {
		return in.confirm(core.Say("chat.unknown_button"))
	}
	generation, err := core.Read(in.Store, generationOf)
	if err != nil {
		return err
	}
	if namesByNumber(*in.Press) && in.Press.Generation != generation.Tag {
		return in.confirm(core.Say("chat.old_store"))
	}
	return handle(in)
}

// isOnCard reports whether a verb appears only on the card of the request that is its target.
func isOnCard(verb core.Verb) bool {
	return slices.Contains([]core.Verb{
		core.PressAllow, core.PressAlways, core.PressDeny, core.PressDenyBecause,
		core.PressChoose, core.PressTick, core.PressTicked, core.PressAnswer,
	}, verb)
}

// argument is what an input is about: a press's target, or all that follows a command.
func (in *interaction) argument() string {
	if in.Press != nil {
		return in.Press.Target
	}
	return strings.TrimSpace(in.Text)
}

func digits[N ~uint64 | ~int](number N) string { return strconv.FormatInt(int64(number), 10) }
