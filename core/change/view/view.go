// Package view has what the owner is shown of a change, once for the cards, the report and the command line: its facts
// as phrases, and the buttons that apply. Names that an agent chose come out as one safe line.
package view

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// branchLength bounds the name of a branch.
const branchLength = 60

// MaxSharedSummary is the length of the longest last message that shares a card with its change. A card that follows a
// change is edited, so it must be one message in every chat.
const MaxSharedSummary = 600

// ErrSensitive is the reason of a change that waits because of its sensitive files.
var ErrSensitive = core.Say("change.sensitive")

// WorkedOn gives the change in a run's private copy, whether or not it has been shown. It reports false for a run that
// worked in the owner's folder, or whose squad left nothing.
func WorkedOn(tx *core.Tx, run core.Run) (core.Change, bool) {
	if run.Change == 0 {
		return core.Change{}, false
	}
	change, _ := tx.Changes().Get(run.Change)
	return change, change.Revision.Repository != ""
}

// FailedVerify reports whether the job's verify command ran on the change and failed.
func FailedVerify(change core.Change) bool { return change.Verification != nil && !change.IsVerified() }

// Reason says why a change did not land, or why the last action on it failed. It is zero once that no longer matters.
func Reason(change core.Change) core.Phrase {
	isDropped := change.Status == core.ChangeDiscarded || change.Status == core.ChangeUndone
	if change.InUse || change.Pending != nil || isDropped && !change.Revision.IsEmpty() {
		return core.Phrase{}
	}
	return change.Reason
}

// HasProblem reports whether something went wrong with a change, or keeps it from landing.
func HasProblem(change core.Change) bool {
	return !Reason(change).IsZero() || len(change.Troubles) > 0 ||
		FailedVerify(change) && change.Status == core.ChangeWaiting
}

// State is a change's status in a word, or else what is being done with it.
func State(change core.Change) core.Phrase {
	switch {
	case change.InUse || change.Status == "":
		return core.Say("changes.state_in_use")
	case change.Pending != nil:
		return core.Say("changes.doing_" + string(change.Pending.Action))
	}
	return core.Say("changes.state_" + string(change.Status))
}

// Branch names where a change has landed, or would.
func Branch(change core.Change) string {
	branch := change.Revision.Branch
	if change.Status == core.ChangePushed && change.Revision.Remote != "" {
		branch = change.Revision.Remote + "/" + branch
	}
	return literal.Line(branch, branchLength)
}

// Verified says what is known from the job's verify command.
func Verified(change core.Change) core.Phrase {
	switch {
	case change.IsVerified():
		return core.Say("changes.verified")
	case FailedVerify(change):
		return core.Say("changes.verify_failed")
	}
	return core.Say("changes.not_verified")
}

// Failing is the lines of output that name the failing test. It is empty unless verify failed.
func Failing(change core.Change) string {
	if !FailedVerify(change) {
		return ""
	}
	return strings.TrimSpace(change.Verification.Failing)
}

// Start is the beginning of a command's output, with every hidden character spelled out.
func Start(output string, characters, lines int) string {
	kept := strings.SplitN(literal.Head(output, characters+1), "\n", lines+1)
	if len(kept) > lines {
		kept[lines] = "…"
	}
	return literal.Shorten(literal.Visible(strings.Join(kept, "\n")), characters)
}

func lines(added, removed int) string {
	return "+" + strconv.Itoa(added) + " −" + strconv.Itoa(removed)
}

// Size counts a revision's files and lines.
func Size(revision core.Revision) core.Phrase {
	return core.Say("changes.size").Counting(revision.FileCount).With("Lines", lines(revision.Added, revision.Removed))
}

// Uncommitted counts the files that are in no commit. It is zero if there is none, or they have been published, which
// commits them.
func Uncommitted(change core.Change) core.Phrase {
	isPublished := change.Status == core.ChangePushed || change.Status == core.ChangeProposed
	if change.Revision.Uncommitted == 0 || isPublished {
		return core.Phrase{}
	}
	return core.Say("changes.uncommitted").Counting(change.Revision.Uncommitted)
}

// FileSize counts a file's lines, or says that it has none.
func FileSize(file core.ChangedFile) core.Phrase {
	if file.Binary {
		return core.Say("changes.binary")
	}
	return core.Say("changes.lines").With("Lines", lines(file.Added, file.Removed))
}

// WhySensitive says why the owner must see a file. It is zero for an ordinary one.
func WhySensitive(file core.ChangedFile) core.Phrase {
	if file.Sensitive == "" {
		return core.Phrase{}
	}
	return core.Say("changes.sensitive_" + string(file.Sensitive))
}

// Path is a file's path on one line. One that is too long loses its middle, so that the file's own name stays.
func Path(path string, limit int) string {
	shown := []rune(strings.NewReplacer("\n", "⟨U+000A⟩", "\t", "⟨U+0009⟩").Replace(literal.Visible(path)))
	if len(shown) <= limit {
		return string(shown)
	}
	start := limit / 3
	return string(shown[:start]) + "…" + string(shown[len(shown)-(limit-start-1):])
}

// FileName is a changed file's Path. A file that was renamed has both names, since the old one is gone.
func FileName(file core.ChangedFile, limit int) string {
	if file.OldPath == "" {
		return Path(file.Path, limit)
	}
	return Path(file.OldPath, limit) + " → " + Path(file.Path, limit)
}

// ShortRef is a ref as one types it.
func ShortRef(ref string) string { return strings.TrimPrefix(ref, "refs/") }

// OtherRefs names what a squad left apart from its change. It is zero if there is nothing.
func OtherRefs(revision core.Revision) core.Phrase {
	if len(revision.OtherRefs) == 0 {
		return core.Phrase{}
	}
	return core.Say("changes.other_refs").Counting(len(revision.OtherRefs)).
		With("Ref", literal.Line(ShortRef(revision.OtherRefs[0]), branchLength))
}

// LinkLabel says what URL leads to.
func LinkLabel(change core.Change) core.Phrase {
	switch proposal := change.Landed.Proposal; {
	case proposal == nil || proposal.Page == "":
		return core.Say("changes.link_commit")
	case proposal.Number == 0:
		return core.Say("changes.link_open")
	default:
		return core.Say("changes.link_pr").With("Number", strconv.Itoa(proposal.Number))
	}
}

// URL is the page of a change's pull request, or else of its pushed commit. It may be empty.
func URL(change core.Change) string {
	var proposal, commit string
	if change.Landed.Proposal != nil {
		proposal = change.Landed.Proposal.Page
	}
	if change.Landed.Remote != nil {
		commit = change.Landed.Remote.URL
	}
	return cmp.Or(proposal, commit)
}
