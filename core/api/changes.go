package api

import (
	"iter"
	"time"

	"github.com/veglia-bot/veglia/core"
	changes "github.com/veglia-bot/veglia/core/change"
	"github.com/veglia-bot/veglia/core/change/view"
)

var (
	// ListChanges lists changes, newest first.
	ListChanges = query("changes", OwnerAndAssistant, listChanges)
	// GetChange finds a change by its number. A job's name means the job's newest change that waits, or else its
	// newest, and no text means the same among all jobs.
	GetChange = query("change", OwnerOnly, getChange)
	// FindUndoable finds, among the newest changes of a job or of all, the one that was last landed, proposed or
	// discarded.
	FindUndoable = query("changes.undoable", OwnerOnly, findUndoable)
	// GetDiff reads the diff of a change, which it finds as GetChange does. Anyone but an owner gets it
	// ForReading.
	GetDiff = compound("changes.diff", OwnerAndAssistant, getDiff)

	changeOps = []Operation{ListChanges, GetChange, FindUndoable, GetDiff}
)

// Change is what a squad left in its private copy, and what has become of that.
type Change struct {
	ID     core.ChangeID     `json:"id,string"`
	Job    string            `json:"job"`
	Status core.ChangeStatus `json:"status"`
	Branch string            `json:"branch"`
	// Commits, oldest first, and Files, the sensitive ones first, are a part of CommitCount and FileCount.
	Commits     []core.Commit      `json:"commits"`
	Files       []core.ChangedFile `json:"files"`
	CommitCount int                `json:"commit_count"`
	FileCount   int                `json:"file_count"`
	Added       int                `json:"added"`
	Removed     int                `json:"removed"`
	// Uncommitted counts the files whose edits the squad left in no commit.
	Uncommitted int  `json:"uncommitted"`
	Verified    bool `json:"verified"`
	// VerifyFailed tells a failure from a verify command that has not run. Failing then names the test.
	VerifyFailed bool   `json:"verify_failed,omitempty"`
	Failing      string `json:"failing,omitempty"`
	Subject      string `json:"subject"`
	// Revision is the commit that has all of it. Ref leads there in Repository, on Host.
	Revision   string     `json:"revision"`
	Ref        string     `json:"ref"`
	OtherRefs  []string   `json:"other_refs,omitempty"`
	Repository string     `json:"repository"`
	Host       string     `json:"host,omitempty"`
	Run        core.RunID `json:"run,string"`
	// URL is the page of its pull request, or else of its pushed commit.
	URL string `json:"url,omitempty"`
	// State is Status in words, or else what is being done with it. Busy says that no action is possible meanwhile.
	State string `json:"state"`
	Busy  bool   `json:"busy,omitempty"`
	// HasProblem says that something went wrong with it, or keeps it from landing.
	HasProblem bool `json:"problem,omitempty"`
	// Reason says why it did not land, or why the last action failed. Note is the owner's reason for dropping it.
	Reason   string    `json:"reason,omitempty"`
	Troubles []string  `json:"troubles,omitempty"`
	Note     string    `json:"note,omitempty"`
	Created  time.Time `json:"created"`
	Updated  time.Time `json:"updated"`
}

// ChangeRef names a change as it was shown.
type ChangeRef struct {
	ID string `json:"id"`
	// Revision, if set, is the start of the Revision that was shown. With any other the call fails with ErrRevised.
	Revision string `json:"revision,omitempty"`
}

// ErrRevised refuses a ChangeRef whose revision has been replaced, and a ChangeAction whose status has.
var ErrRevised = changes.ErrRevised

// Diff is the whole effect of landing a change.
type Diff struct {
	ID       core.ChangeID `json:"id,string"`
	Revision string        `json:"revision"`
	core.Diff
}

// Patch is the unified diff, as git applies it.
func (d Diff) Patch() (patch []byte) {
	for _, file := range d.Files {
		patch = append(patch, file.Patch...)
	}
	return patch
}

// Masked is the diff with each path and patch passed through mask.
func (d Diff) Masked(mask func(string) string) Diff {
	d.Files = recordsOf(d.Files, func(file core.FileDiff) core.FileDiff {
		file.Path, file.Patch = mask(file.Path), []byte(mask(string(file.Patch)))
		return file
	})
	return d
}

// ForReading is Masked without the data of binary files, which is encoded, so that mask would miss a secret in it.
func (d Diff) ForReading(mask func(string) string) Diff {
	d.Files = recordsOf(d.Files, core.FileDiff.WithoutBinaryData)
	return d.Masked(mask)
}

func (tx *opTx) changeRecord(change core.Change) Change {
	revision := change.Revision
	record := Change{
		ID: change.ID, Job: change.Job, Status: change.Status, Branch: revision.Branch, Subject: change.Subject,
		Commits: []core.Commit{}, Files: append([]core.ChangedFile{}, revision.Files...),
		CommitCount: revision.CommitCount, FileCount: revision.FileCount,
		Added: revision.Added, Removed: revision.Removed, Uncommitted: revision.Uncommitted,
		Verified: change.IsVerified(), VerifyFailed: view.FailedVerify(change), Failing: view.Failing(change),
		Revision: revision.Tip(), Ref: revision.Ref, OtherRefs: revision.OtherRefs, Repository: revision.Repository,
		Host: change.Host, Run: change.Run, URL: view.URL(change),
		State: tx.printer.Say(view.State(change)), Busy: change.InUse || change.Pending != nil,
		Reason: tx.printer.Say(view.Reason(change)), Troubles: recordsOf(change.Troubles, tx.printer.Say),
		HasProblem: view.HasProblem(change), Note: change.Note, Created: change.Created, Updated: change.Updated,
	}
	for _, commit := range revision.Commits {
		// Whether it was pushed is known only for the time when the squad ended. Status tells the present.
		record.Commits = append(record.Commits, core.Commit{Hash: commit.Hash, Subject: commit.Subject})
	}
	return record
}

// changesOf lists the changes of a job, or of all when job is empty, newest first. They begin below before, if it is
// set.
func (tx *opTx) changesOf(job string, before core.ChangeID) iter.Seq[core.Change] {
	index := core.ShownChanges
	if job != "" {
		index = core.ChangesOfJob(job)
	}
	if before != 0 {
		return tx.Changes().BeforeIn(index, before)
	}
	return tx.Changes().NewestIn(index)
}

func listChanges(tx *opTx, listing Listing) ([]Change, error) {
	job, err := tx.jobOrAll(listing.Job)
	if err != nil {
		return nil, err
	}
	return page(listing, tx.changesOf(job, core.ChangeID(listing.Before)), tx.changeRecord), nil
}

func getChange(tx *opTx, ref ChangeRef) (Change, error) {
	change, err := tx.changeToShow(ref)
	return tx.changeRecord(change), err
}

func findUndoable(tx *opTx, typed string) (Change, error) {
	const searched = 100
	job, err := tx.jobOrAll(typed)
	if err != nil {
		return Change{}, err
	}
	var latest core.Change
	for _, change := range core.Page(tx.changesOf(job, 0), 0, searched) {
		if view.Offers(change, core.PressUndo) && (latest.ID == 0 || change.Updated.After(latest.Updated)) {
			latest = change
		}
	}
	if latest.ID == 0 {
		return Change{}, core.Say("changes.nothing_to_undo")
	}
	return tx.changeRecord(latest), nil
}

func getDiff(c *call, ref ChangeRef) (Diff, error) {
	change, err := read(c, func(tx *opTx) (core.Change, error) { return tx.changeToShow(ref) })
	if err != nil {
		return Diff{}, err
	}
	c.beforeWait()
	diff, err := c.Engine.ReadDiff(c.ctx, change)
	record := Diff{change.ID, change.Revision.Tip(), diff}
	if c.caller.Role != AsOwner {
		record = record.ForReading(c.Live.Mask)
	}
	return record, err
}
