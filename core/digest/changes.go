package digest

import (
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/change/view"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// maxChangeLines bounds the changes of one section, and changesInMain those that the main message must have.
	maxChangeLines = 100
	changesInMain  = 8
	// reportsInFull is how many reports give a waiting change its whole line.
	reportsInFull = 3
	// pathLength bounds the name of a file, and failingLines the lines that are quoted from a failed verify.
	pathLength   = 40
	failingLines = 3
)

// readRun reads a run without the git facts of a private copy. Those are about the copy, where nothing is left
// uncommitted or unpushed, and the change's own line says what became of the work.
func (b *builder) readRun(id core.RunID) core.Run {
	run, _ := b.tx.Runs().Get(id)
	if run.Git != nil {
		if _, inCopy := view.WorkedOn(b.tx, run); inCopy {
			run.Git = nil
		}
	}
	return run
}

// changeOf gives the change that a squad's runs left, if they left one.
func (b *builder) changeOf(runs []core.Run) core.Change {
	for _, run := range slices.Backward(runs) {
		if change, inCopy := view.WorkedOn(b.tx, run); inCopy && !change.Revision.IsEmpty() {
			return change
		}
	}
	return core.Change{}
}

// sectionOfChange puts a change under Failed only in the report of the time in which it failed verify. One that no
// longer waits is to be checked if an action on it, such as an undo, failed or left something for the owner to do.
func (b *builder) sectionOfChange(change core.Change) core.Section {
	switch {
	case change.Status != core.ChangeWaiting && !change.Revision.IsEmpty() && view.HasProblem(change):
		return core.CheckSection
	case change.Status != core.ChangeWaiting || change.InUse:
		return core.ChangesSection
	case view.FailedVerify(change) && b.scope.changes.has(change.ID):
		return core.FailedSection
	}
	return core.WaitingSection
}

func showsAsWaiting(section core.Section) bool {
	return section == core.WaitingSection || section == core.FailedSection
}

// standsForChain reports whether a change's line says all there is to say about how a chain ended.
func (b *builder) standsForChain(change core.Change, chain runChain) bool {
	run := chain.last()
	return run.Failure == core.FailedVerify && change.Run == run.ID && b.sectionOfChange(change) == core.FailedSection
}

// addChanges lists the changes that moved since the last report, and then all others that wait, newest first.
func (b *builder) addChanges() {
	listed, unlisted := map[core.Section]int{}, map[core.Section]int{}
	add := func(change core.Change, isShort bool) {
		section := b.sectionOfChange(change)
		if section == core.FailedSection {
			b.problems.incompleteJobs[change.Job] = true
		}
		fact := changeFact(change, section, isShort)
		switch {
		case section == core.ChangesSection && !b.scope.workedOn.has(change.ID):
			// All that has happened to it is what the owner did.
			fact.Weight = core.DetailOnly
		case listed[section] < changesInMain:
			fact.Weight = core.Always
		}
		if listed[section] < maxChangeLines && b.addIfRoom(fact) {
			listed[section]++
		} else {
			unlisted[section]++
		}
	}
	for _, id := range slices.Backward(slices.Collect(b.scope.changes.ascending())) {
		if change, found := b.tx.Changes().Get(id); found && change.Status != "" {
			add(change, false)
		}
	}
	shortBefore := b.reportAt(reportsInFull)
	for change := range b.tx.Changes().NewestIn(core.WaitingChanges) {
		if !b.scope.changes.has(change.ID) {
			add(change, change.Updated.Before(shortBefore))
		}
	}
	for _, section := range sectionsInOrder() {
		if more := unlisted[section]; more > 0 {
			statement := core.Say("changes.report_more").Counting(more)
			b.addAlways(core.Fact{Section: section, Weight: core.Always, Statement: statement})
			// That line has been counted as one.
			b.countLines(section, more-1)
		}
	}
}

// reportAt is when the report was written that came so many before this one. It is zero if there was none.
func (b *builder) reportAt(back int) time.Time {
	for _, line := range core.Page(b.tx.Diary().Newest(), back-1, 1) {
		return line.At
	}
	return time.Time{}
}

func asSeen(change core.Change) *core.ChangeAsSeen {
	return &core.ChangeAsSeen{
		ID: change.ID, Tip: change.Revision.ShortTip(), Status: change.Status, Actions: change.Actions,
	}
}

func changeFact(change core.Change, section core.Section, isShort bool) core.Fact {
	fact := core.Fact{Section: section, Job: change.Job, Change: asSeen(change)}
	fact.Quote, fact.Change.IsShort = literal.Excerpt(change.Subject, briefLength), isShort
	named := func(statement core.Phrase) core.Phrase {
		return statement.With("Change", change.ID.String()).With("Branch", view.Branch(change))
	}
	if isShort {
		fact.Statement = named(core.Say("changes.report_since")).WithTime("When", change.Created)
		return fact
	}
	switch {
	case !showsAsWaiting(section):
		fact.Statement = named(core.Say("changes.report_state")).WithPhrase("State", view.State(change))
	case view.FailedVerify(change):
		fact.Statement = named(core.Say("changes.report_failed"))
		fact.Action = failingOnOneLine(change)
	default:
		fact.Statement = named(core.Say("changes.report_waiting"))
	}
	fact.Remarks = changeRemarks(change, section)
	if url := view.URL(change); isLink(url) {
		fact.Links = []string{url}
	}
	return fact
}

func failingOnOneLine(change core.Change) string {
	lines := strings.Split(view.Start(view.Failing(change), 2*briefLength, failingLines), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return strings.Join(lines, lineBreak)
}

func changeRemarks(change core.Change, section core.Section) []core.Phrase {
	const named = 3
	revision := change.Revision
	var remarks []core.Phrase
	var ordinary []string
	for _, file := range revision.Files[:min(len(revision.Files), named)] {
		if path := view.FileName(file, pathLength); file.Sensitive == "" {
			ordinary = append(ordinary, path)
		} else {
			remarks = append(remarks, core.Say("changes.report_sensitive").With("File", path).
				WithPhrase("Why", view.WhySensitive(file)))
		}
	}
	if len(revision.SensitiveFiles()) > named {
		remarks = append(remarks, core.Say("changes.report_more_sensitive"))
	}
	if revision.FileCount > named && len(ordinary) > 0 {
		ordinary = append(ordinary, "…")
	}
	remarks = append(remarks, withNames(view.Size(revision), strings.Join(ordinary, ", ")))
	if !showsAsWaiting(section) || !view.FailedVerify(change) {
		remarks = append(remarks, view.Verified(change))
	}
	remarks = append(remarks, view.Uncommitted(change), view.OtherRefs(revision))
	troubles := change.Troubles[:min(len(change.Troubles), named)]
	for _, problem := range append([]core.Phrase{view.Reason(change)}, troubles...) {
		// The sensitive files are already named.
		if !problem.IsZero() && !problem.Is(view.ErrSensitive) {
			remarks = append(remarks, core.Say("changes.report_problem").WithPhrase(reasonVar, problem))
		}
	}
	if showsAsWaiting(section) {
		remarks = append(remarks, core.Say("changes.report_ref").With("Ref", view.ShortRef(revision.Ref)))
	}
	return slices.DeleteFunc(remarks, core.Phrase.IsZero)
}

// fixState says what has become of the change that holds a claimed fix.
func fixState(change core.Change) core.Phrase {
	return core.Say("changes.report_fix").With("Change", change.ID.String()).
		WithPhrase("Verified", view.Verified(change)).WithPhrase("State", view.State(change))
}
