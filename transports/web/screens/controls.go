package screens

import (
	"net/url"
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

// The verbs of the buttons that no card has. The comment on each says what its Target is.
const (
	// A job's name. PressPause with none pauses all.
	PressRun       core.Verb = "run"
	PressPause     core.Verb = "pause"
	PressRemoveJob core.Verb = "removejob"
	// None.
	PressStopAll core.Verb = "stopall"
	// A grant's id.
	PressRevoke core.Verb = "revoke"
	// A change's id, with the comment's number as the detail.
	PressRemoveComment core.Verb = "uncomment"
)

// control is how a button is drawn: as a link if it has Link, as a button that unfolds a field if it has Asks, and else
// as a form with one button.
type control struct {
	core.Button
	Link string
	// Asks is the label of the field.
	Asks string
	// MayBeEmpty says that the button needs no text.
	MayBeEmpty bool
}

// control gives a button the label and the tone that it has in the chat.
func (r *Reader) control(verb core.Verb, targetAndDetail ...string) control {
	parts := slices.Concat(targetAndDetail, []string{"", ""})
	button := r.Button(core.Press{Verb: verb, Target: parts[0], Detail: parts[1]})
	if verb == PressStopAll || verb == PressRemoveJob {
		button.Tone = core.Negative
	}
	return r.controlOf(button)
}

// controls gives none for a file.
func (r *Reader) controls(buttons []core.Button) (all []control) {
	if r.isFile {
		return nil
	}
	hasPrimary := false
	for _, button := range buttons {
		// Only the first way forward stands out.
		if button.Tone == core.Positive && hasPrimary {
			button.Tone = core.Neutral
		}
		hasPrimary = hasPrimary || button.Tone == core.Positive
		all = append(all, r.controlOf(button))
	}
	return all
}

func (r *Reader) controlOf(button core.Button) control {
	c, target := control{Button: button}, button.Press.Target
	switch button.Press.Verb {
	case core.PressDiff, core.PressShowChange:
		c.Link = "/changes/" + target
	case core.PressLog:
		c.Link = "/runs/" + target
	case core.PressShowRequest:
		c.Link = "/requests/" + target
	case cards.PressJob:
		c.Link = "/jobs/" + url.PathEscape(target)
	case cards.PressEdit:
		c.Link = "/jobs/" + url.PathEscape(target) + "/edit?key=" + url.QueryEscape(button.Press.Detail)
	case core.PressDenyBecause:
		c.Asks = r.Say(core.Say("form.deny_label"))
	case core.PressReply:
		c.Asks = r.Say(core.Say("form.reply_label"))
	case core.PressRevise:
		c.Asks, c.MayBeEmpty = r.Say(core.Say("changes.form_revise")), true
	case cards.PressExplain:
		c.Asks = r.Say(core.Say("form.reason_label"))
	}
	return c
}

func (r *Reader) taskControls(task api.Task) (all []control) {
	id := strconv.FormatUint(uint64(task.ID), 10)
	if task.Kind == core.DecisionTask {
		no := r.control(core.PressDecide, id, string(core.No))
		no.Asks, no.MayBeEmpty = r.Say(core.Say("form.reason_title")), true
		all = append(all, r.control(core.PressDecide, id, string(core.Yes)), no)
		if task.Choice != core.Later {
			all = append(all, r.control(core.PressDecide, id, string(core.Later)))
		}
	}
	if task.Kind == core.FailureTask && task.Run != 0 {
		all = append(all, r.control(core.PressLog, task.Run.String()))
	}
	return append(all, r.control(core.PressCloseTask, id))
}

// without leaves out the buttons that would lead to the page which they are on.
func without(buttons []core.Button, verbs ...core.Verb) []core.Button {
	return slices.DeleteFunc(slices.Clone(buttons), func(button core.Button) bool {
		return slices.Contains(verbs, button.Press.Verb)
	})
}

func has(buttons []core.Button, verb core.Verb) bool {
	return slices.ContainsFunc(buttons, func(button core.Button) bool { return button.Press.Verb == verb })
}
