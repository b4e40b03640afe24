package api

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
)

// Size counts a change's files and lines.
func (c Change) Size() core.Phrase {
	return view.Size(core.Revision{FileCount: c.FileCount, Added: c.Added, Removed: c.Removed})
}

// Verification says what is known from the job's verify command.
func (c Change) Verification() core.Phrase {
	var known core.Change
	if c.Verified || c.VerifyFailed {
		known.Verification = &core.Verification{Passed: c.Verified}
	}
	return view.Verified(known)
}

// NotCommitted counts the files that are in no commit. It is zero if there is none.
func (c Change) NotCommitted() core.Phrase {
	return view.Uncommitted(core.Change{Status: c.Status, Revision: core.Revision{Uncommitted: c.Uncommitted}})
}

// Standing says where a change stands, in a sentence.
func (c Change) Standing() core.Phrase { return standing(c.ID, c.State) }

// ChangeStanding says where a run's change stands, in a sentence. It is zero if there is none.
func (r Run) ChangeStanding() core.Phrase {
	if r.Change == 0 {
		return core.Phrase{}
	}
	return standing(r.Change, r.ChangeState)
}

func standing(id core.ChangeID, state string) core.Phrase {
	return core.Say("changes.standing").With("Change", id.String()).With("State", state)
}

// TextDiff is a Diff for programs that read JSON. Bytes that are not UTF-8 do not survive in it.
type TextDiff struct {
	ID       core.ChangeID `json:"id,string"`
	Revision string        `json:"revision"`
	Diff     string        `json:"diff"`
	// LeftOut counts the files that Diff had no room for.
	LeftOut int `json:"left_out,omitempty"`
}

// AsText joins the files of a diff.
func (d Diff) AsText() TextDiff { return TextDiff{d.ID, d.Revision, string(d.Patch()), d.LeftOut} }

// Incomplete says how many files are left out, and where to read them.
func (d Diff) Incomplete() core.Phrase {
	return core.Say("changes.left_out").Counting(d.LeftOut).With("Revision", d.Revision)
}
