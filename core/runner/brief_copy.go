package runner

import (
	"fmt"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// maxConflictFiles is how many of a conflict's files a brief names.
const maxConflictFiles = 50

// afterGoodEnd says what each value of land does with a change.
var afterGoodEnd = map[core.LandMode]string{
	core.LandReview: "keeps it for the owner, who reads the diff and decides",
	core.LandMerge:  "puts your commits on the owner's branch, and uncommitted edits in the owner's folder",
	core.LandPush:   "pushes it to that branch",
	core.LandPR:     "opens a pull request with it",
}

// addCopy tells the agent that it works in a private copy, and what becomes of its work.
func (b *briefText) addCopy(assignment core.Assignment, extras briefExtras) {
	if !extras.inCopy {
		return
	}
	text := fmt.Sprintf("You work in a private copy of the owner's repository, on the branch %q. "+
		"The owner's own uncommitted work is not in it.", extras.branch)
	if assignment.Brief.Child {
		b.add(text + " You share it with the agent that started you.")
		return
	}
	fate, isKnown := afterGoodEnd[assignment.Copy.Land]
	if !isKnown {
		fate = afterGoodEnd[core.LandReview]
	}
	text += " Stay on that branch, and commit your work if the rules let you. You need not push: " +
		"when the job has ended well, Veglia takes all that is here, committed or not, and " + fate + "."
	if verify := assignment.Copy.Verify; verify != "" {
		text += " Nothing lands or is pushed until " + code(verify) + " has passed on a clean checkout of it."
	}
	b.add(text)
}

// addChanges lists the job's earlier changes, so that their work is not done again.
func (b *briefText) addChanges(brief core.Brief) {
	if earlier := brief.Earlier; earlier != nil {
		b.addQuoted(fmt.Sprintf("Your earlier work in this conversation was change %s, which is now %s. Your copy has "+
			"been made anew from the branch, so look at the files before you rely on that work:",
			earlier.ID, earlier.Status), describeChange(*earlier))
		b.addQuoted("The owner's reason:", earlier.Note)
	}
	for _, change := range brief.Changes {
		if brief.Earlier == nil || change.ID != brief.Earlier.ID {
			b.addQuoted(changeIntroduction(change), describeChange(change))
			b.addQuoted("The owner's reason:", change.Note)
		}
	}
}

func changeIntroduction(change core.PastChange) string {
	switch change.Status {
	case core.ChangeDiscarded, core.ChangeUndone:
		return fmt.Sprintf("The owner has %s this job's change %s. "+
			"Do not make it again, unless the reason asks for that:",
			change.Status, change.ID)
	case core.ChangePushed:
		return fmt.Sprintf("This job's change %s has been pushed. Even if your copy lacks it, do not make it again:",
			change.ID)
	case core.ChangeProposed:
		return fmt.Sprintf("This job's change %s is a pull request, and is not in your copy. Do not make it again:",
			change.ID)
	}
	return fmt.Sprintf("This job's change %s waits for the owner, and is not in your copy. Do not make it again:",
		change.ID)
}

func describeChange(change core.PastChange) string {
	return change.Subject + "\nFiles: " + literal.Line(strings.Join(change.Files, ", "), maxDetail)
}

// addObstacles says why the change in the copy has not landed, and what to do about that.
func (b *briefText) addObstacles(assignment core.Assignment, extras briefExtras) {
	if !extras.inCopy || assignment.Brief.Child {
		return
	}
	if failed := assignment.Brief.FailedVerify; failed != nil {
		b.add("The work in your copy fails " + code(failed.Command) + " on a clean checkout, which has none of the " +
			"ignored files that you made. Mend the cause, without weakening the tests, and commit. " +
			"If you cannot, say why in your last message.")
		b.addQuoted("It printed:", failed.Output)
	}
	if conflict := assignment.Copy.Conflict; conflict != nil {
		files := conflict.Files[:min(len(conflict.Files), maxConflictFiles)]
		b.addQuoted("The branch has moved, and the work in your copy does not merge with it. The copy is now on the "+
			"branch's new tip, and what did not apply is there as uncommitted edits. No merge or rebase is under way. "+
			"Keep what both sides meant, and leave no conflict marker. The conflicts are in:", bullets(files))
		b.addQuoted("Then commit again what did not apply, whose message was:", conflict.Message)
	}
	if failed := extras.failedSetup; failed != nil {
		b.addQuoted("The job's setup command, "+code(assignment.Copy.Setup)+", failed in your copy, perhaps for that "+
			"reason. Run it once you have mended the cause. It printed:", failed.forAgent())
	}
}
