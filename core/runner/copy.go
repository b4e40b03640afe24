package runner

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies"
	"github.com/veglia-bot/veglia/core/policy"
)

// keepTimeLimit bounds the git work that no stop may cut short, since it keeps what an agent has done.
const keepTimeLimit = 10 * time.Minute

func keeping() (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.Background(), keepTimeLimit)
}

func (r *run) isChild() bool { return len(r.assignment.Ancestors) > 0 }

func (r *run) beginsChange() bool { return r.assignment.Copy.Change == core.ChangeID(r.id) }

// openCopy moves the run to its squad's private copy, and runs setup in a new one. A run that gets no copy and no error
// works in the owner's folder.
func (r *run) openCopy() error {
	assigned := r.assignment.Copy
	if assigned == nil {
		return nil
	}
	if r.isChild() {
		if inCopy, err := r.runner.joinParent(r); err != nil || !inCopy {
			return err
		}
	}
	defer r.limits.suspendIdle()()
	spec := r.copySpec()
	spec.Begins, spec.Joins, spec.Conflict = r.beginsChange(), r.isChild(), assigned.Conflict
	opened, err := r.runner.copies.Open(r.ctx, spec)
	switch {
	case errors.Is(err, copies.ErrInPlace) && !r.isChild() && assigned.IsRequired:
		return failed(core.Say("runner.copy_required").With("Dir", r.dir))
	case errors.Is(err, copies.ErrInPlace) && !r.isChild():
		return nil
	case err != nil:
		return failed(r.secrets.shorten(core.Say("runner.no_copy").Because(err)))
	}
	r.useCopy(opened)
	r.family.hasCopy.Store(true)
	r.log.entry("copy", r.dir)
	if r.isChild() {
		return nil
	}
	failure, err := r.setUp(opened)
	switch {
	case failure == nil:
		return err
	case r.mustMend():
		// What the agent is there to mend may be the cause, as a conflict in the list of dependencies is.
		r.failedSetup = failure
		return markSetUp(opened)
	}
	return failed(r.secrets.shorten(withDetail(failure.reason, failure.failing)))
}

// mustMend reports whether an agent finds work in the copy that has a conflict, or that has failed verify.
func (r *run) mustMend() bool {
	assignment := r.assignment
	return len(assignment.Commands) == 0 && (assignment.Copy.Conflict != nil || assignment.Brief.FailedVerify != nil)
}

func (r *run) useCopy(opened *copies.Copy) {
	r.copy, r.dir, r.evaluator.place = opened, opened.Dir(), opened.Place()
}

// copySpec describes the copies of the run's job.
func (r *run) copySpec() copies.Spec {
	assignment := r.assignment
	spec := copies.Spec{
		Job: assignment.Job, Dir: assignment.Dir, Change: assignment.Copy.Change,
		Settings: assignment.Copy.CopySettings, WithLogin: assignment.Sandbox.Off,
		Environ: r.runner.ownersEnviron(), Classify: r.classifier(),
	}
	// With no home folder the run fails later, when its policy is made.
	home, _ := os.UserHomeDir()
	named := withGrants(assignment.Copy.JobRules.Plus(assignment.Rules), r.evaluator.grants.Load().all)
	spec.AlsoBorrow = policy.NamedFiles(named, assignment.Dir, home)
	if notes := assignment.NotesFile; notes != "" {
		spec.AlsoBorrow, spec.Exclude = append(spec.AlsoBorrow, foldersOfNotes(notes)...), []string{notes}
	}
	return spec
}

// keepCopy gives an ending what the squad has left in its copy. The run's own processes must be gone.
func (r *run) keepCopy(end *core.Ending) {
	defer r.copy.Close()
	if r.isChild() {
		return
	}
	ctx, cancel := keeping()
	defer cancel()
	kept, err := r.copy.Keep(ctx)
	for _, trouble := range r.copy.Troubles() {
		r.troubles.add(trouble)
	}
	if err != nil {
		end.Uncollected = true
		r.troubles.addAlways(core.Say("runner.copy_not_kept").Because(err))
		return
	}
	end.Revision, end.Git = r.shownRevision(kept.Revision), r.shownFacts(kept.Facts)
}

func (r *run) shownRevision(revision core.Revision) *core.Revision {
	r.shortenSubjects(revision.Commits)
	return &revision
}

// RemoveIdleCopies removes the private copies that no run has used since an instant.
func (r *Runner) RemoveIdleCopies(before time.Time) error { return r.copies.RemoveIdle(before) }

// ReadDiff implements core.DiffReader for the changes of this machine. It masks no secret, since the owner may apply
// the diff. Whoever sends it off the machine does that.
func (r *Runner) ReadDiff(ctx context.Context, _ string, revision core.Revision) (core.Diff, error) {
	if err := checkRepository(r.parts.Live.Current(), revision.Repository); err != nil {
		return core.Diff{}, err
	}
	return r.copies.Diff(ctx, revision)
}
