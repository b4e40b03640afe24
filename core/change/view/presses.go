package view

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

var actions = map[core.Verb]core.ChangeAction{
	core.PressMerge: core.ActionMerge, core.PressPush: core.ActionPush, core.PressPropose: core.ActionPropose,
	core.PressDiscard: core.ActionDiscard, core.PressUndo: core.ActionUndo,
}

// ActionOf is the action that a button asks for. It is empty for a button that asks for none.
func ActionOf(verb core.Verb) core.ChangeAction { return actions[verb] }

// Press is a button that acts only on the revision that a change has now. Undo does something else for each status, so
// it is also tied to that.
func Press(verb core.Verb, change core.Change) core.Press {
	press := core.Press{Verb: verb, Target: change.ID.String(), Detail: change.Revision.ShortTip()}
	if verb == core.PressUndo {
		press.Detail += ":" + string(change.Status)
	}
	return press
}

// Shown gives what Press tied a button to. The status is empty if any will do.
func Shown(press core.Press) (tip string, status core.ChangeStatus) {
	tip, rest, _ := strings.Cut(press.Detail, ":")
	return tip, core.ChangeStatus(rest)
}

// Offers reports whether a button would do something for a change as it stands.
func Offers(change core.Change, verb core.Verb) bool {
	switch {
	case change.Status == "" || change.InUse || change.Revision.IsEmpty():
		return false
	case verb == core.PressDiff || verb == core.PressShowChange:
		return true
	case verb == core.PressRevise:
		return change.IsOpen() && change.Pending == nil && !change.NoEditor
	case change.Revision.Tip() == change.Revision.Base && verb != core.PressDiscard && verb != core.PressUndo:
		// All that the squad left is in other refs, which do not land.
		return false
	}
	return change.Allows(ActionOf(verb))
}

// Landings lists the buttons that would land a change, beginning with the one that its job's land key names.
func Landings(tx *core.Tx, change core.Change) []core.Verb {
	verbs := []core.Verb{core.PressMerge, core.PressPush, core.PressPropose}
	switch landModeOf(tx, change) {
	case core.LandPush:
		verbs = []core.Verb{core.PressPush, core.PressMerge, core.PressPropose}
	case core.LandPR:
		verbs = []core.Verb{core.PressPropose, core.PressMerge, core.PressPush}
	}
	return slices.DeleteFunc(verbs, func(verb core.Verb) bool { return !Offers(change, verb) })
}

// landModeOf is the land key with which a change was made. It is empty if that is no longer known.
func landModeOf(tx *core.Tx, change core.Change) core.LandMode {
	run, _ := tx.Runs().Get(change.Run)
	definition, found := tx.Definitions().Get(run.Definition)
	if !found {
		return ""
	}
	return definition.Job.Copy.Land
}

// Command is what does the same as a button on the command line, without the program's name. It is empty for a button
// that is not about a change.
func Command(press core.Press) string {
	switch press.Verb {
	case core.PressMerge, core.PressPush, core.PressPropose:
		return "changes " + string(ActionOf(press.Verb)) + " " + press.Target + " --revision " + press.Detail
	case core.PressDiscard, core.PressUndo:
		return "changes " + string(ActionOf(press.Verb)) + " " + press.Target
	case core.PressDiff:
		return "changes diff " + press.Target
	case core.PressRevise:
		return "changes revise " + press.Target + " TEXT"
	case core.PressShowChange:
		return "changes show " + press.Target
	}
	return ""
}
