package copies

import "context"

// Start is where a job's next change would begin.
type Start struct {
	// Remote is empty if the branch is pushed nowhere.
	Commit, Remote string
}

// FindStart makes no copy, and fails where Open would for the lack of a repository or a branch.
func FindStart(ctx context.Context, spec Spec) (Start, error) {
	start, err := findStart(ctx, spec)
	if err != nil {
		return Start{}, failureToOpen(spec, err)
	}
	return start, nil
}

func findStart(ctx context.Context, spec Spec) (start Start, _ error) {
	from, below, err := readCheckout(ctx, spec)
	if err != nil {
		return start, err
	}
	branch, err := from.findBranch(ctx, spec)
	if err != nil {
		return start, err
	}
	start.Remote = from.remoteOf(branch)
	if start.Commit, err = from.baseOf(ctx, spec, branch); err != nil {
		return start, err
	}
	tracked, err := from.git(spec.Environ).Line(ctx, "ls-tree", "--name-only", start.Commit, "--", "./"+below)
	if err == nil && tracked == "" {
		err = ErrInPlace
	}
	return start, err
}
