package change

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/definition"
	"github.com/veglia-bot/veglia/core/txn"
)

// maxNamedFiles is how many sensitive files a reason names.
const maxNamedFiles = 5

// errOnlyOtherRefs is for a change whose squad left nothing but stashes or other branches.
var errOnlyOtherRefs = core.Say("change.only_other_refs")

// Land begins what the job's land key asks for, once the last agent of a squad has ended well. It reports whether an
// action is under way. The run must then stay live until Finish gives the ending back.
func Land(tx *txn.Tx, run core.Run, ending core.Ending) bool {
	change, found := tx.Changes().Get(run.Change)
	if !found || change.Run != run.ID || ending.Revision == nil || change.Revision.IsEmpty() ||
		change.Status == core.ChangeProposed {
		return false
	}
	job, err := definition.ForChange(tx, run)
	if err != nil {
		change.Reason = core.Say("change.not_begun").Because(err)
		save(tx, change)
		return false
	}
	action := actionFor(job.Copy.Land, change, run)
	if reason := whyHeld(job, change, run); !reason.IsZero() {
		action, change.Reason = core.ActionVerify, reason
	} else if change.Squad == run.Squad {
		change.Reason = core.Phrase{}
	}
	known := knownOfVerify(change, tx.Config.Mask(job.Copy.Verify))
	if action == core.ActionVerify && (known == nil || known.Passed) {
		save(tx, change)
		return false
	}
	ending.Revision = nil
	begin(tx, change, core.PendingAction{Action: action, Ending: &ending})
	return true
}

// actionFor gives what a land key asks for. A change that an earlier squad left to the owner stays theirs to land,
// whatever a conversation about it does. Only its pull request is kept up to date.
func actionFor(mode core.LandMode, change core.Change, run core.Run) core.ChangeAction {
	switch {
	case mode == core.LandPR && (change.Squad == run.Squad || change.Landed.Proposal != nil):
		return core.ActionPropose
	case change.Squad != run.Squad:
		return core.ActionVerify
	case mode == core.LandMerge:
		return core.ActionMerge
	case mode == core.LandPush:
		return core.ActionPush
	}
	return core.ActionVerify
}

// whyHeld says why only the owner may land what a run has left. It is empty if nothing is against it.
func whyHeld(job *core.Job, change core.Change, run core.Run) core.Phrase {
	authors := job.Steps
	// A follow-up or a conversation runs one step of a team alone.
	isOfOneStep := run.Steps == 0 && change.Squad == run.Squad
	if isOfOneStep {
		authors = job.Steps[run.Step : run.Step+1]
	}
	switch {
	case !slices.ContainsFunc(authors, MayEdit):
		return core.Say("change.edit_denied")
	case isOfOneStep && run.Step < len(job.Steps)-1:
		return core.Say("change.one_step")
	}
	return whyRevisionIsHeld(change.Revision)
}

func whyRevisionIsHeld(revision core.Revision) core.Phrase {
	switch files := revision.SensitiveFiles(); {
	case revision.Tip() == revision.Base:
		return errOnlyOtherRefs
	case !revision.Doubt.IsZero():
		// The sensitive files are marked wherever the change is shown.
		return revision.Doubt
	case len(files) > maxNamedFiles:
		return view.ErrSensitive.With("Files", strings.Join(files[:maxNamedFiles], ", ")+", …")
	case len(files) > 0:
		return view.ErrSensitive.With("Files", strings.Join(files, ", "))
	}
	return core.Phrase{}
}

// IsLanding reports whether a live run's agent has ended, and the run only waits for an action on its change.
func IsLanding(tx *core.Tx, run core.Run) bool {
	change, _ := tx.Changes().Get(run.Change)
	return change.Run == run.ID && change.Pending != nil && change.Pending.Ending != nil
}

// Detach gives back the ending of a run that cannot wait for its landing any longer. The action stays pending.
func Detach(tx *txn.Tx, run core.Run) core.Ending {
	change, _ := tx.Changes().Get(run.Change)
	ending := *change.Pending.Ending
	change.Pending.Ending = nil
	save(tx, change)
	return ending
}
