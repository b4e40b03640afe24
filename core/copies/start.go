package copies

import "context"

// Start is where a job's next change would begin.
type Start struct {
	// Commit is empty for a branch that has yet to be fetched. Remote is empty if the branch is pushed nowhere.
	Commit, Remote string
}

// FindStart only reads the owner's repository. It fails with ErrInPlace where Open would.
func FindStart(ctx context.Context, spec Spec) (Start, error) {
	start, err := findStart(ctx, spec)
	if err != nil {
		return Start{}, failureToOpen(spec, err)
	}
	return start, nil
}

func findStart(ctx context.Context, spec Spec) (start Start, _ error) {
	from, below, err := readCheckout(ctx, spec)
	branch := spec.Settings.Branch
	if err == nil && branch == "" {
		branch, err = from.defaultBranch(ctx, spec.Environ)
	}
	if err != nil {
		return start, err
	}
	start.Remote = from.remoteOf(branch)
	if start.Commit, err = from.baseOf(ctx, spec, branch); err != nil || start.Commit == "" {
		return start, err
	}
	tracked, err := from.git(spec.Environ).Line(ctx, "ls-tree", "--name-only", start.Commit, "--", "./"+below)
	if err == nil && tracked == "" {
		err = ErrInPlace
	}
	return start, err
}
