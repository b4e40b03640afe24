package copies

import (
	"context"

	"github.com/veglia-bot/veglia/core"
)

// describe gives a revision its lists of commits and files.
func describe(ctx context.Context, spec Spec, c content) (core.Revision, error) {
	revision := c.Revision
	revision.CommitCount = len(c.Own)
	revision.Commits = c.Own[max(len(c.Own)-core.MaxListedCommits, 0):]
	if revision.Tip() == revision.Base {
		return revision, nil
	}
	repo := c.Held[""].Mirror.git(spec.Environ)
	whole := between(revision.Base, revision.Tip())
	files, err := listChanged(ctx, repo, whole)
	if err != nil {
		return revision, err
	}
	if spec.Classify != nil {
		if err := classify(ctx, repo, whole, files, spec.Classify); err != nil {
			return revision, err
		}
	}
	for _, wantsSensitive := range []bool{true, false} {
		for _, file := range files {
			if (file.Sensitive != "") == wantsSensitive && len(revision.Files) < core.MaxListedFiles {
				revision.Files = append(revision.Files, file.ChangedFile)
			}
		}
	}
	for _, file := range files {
		revision.Added, revision.Removed = revision.Added+file.Added, revision.Removed+file.Removed
	}
	if spec.Classify != nil {
		if err := doubtHistory(ctx, repo, spec, &revision); err != nil {
			return revision, err
		}
	}
	if revision.FileCount = len(files); revision.Rest == "" {
		return revision, nil
	}
	if revision.Uncommitted = len(files); revision.Head != revision.Base {
		var uncommitted []changedFile
		uncommitted, err = listChanged(ctx, repo, between(revision.Head, revision.Rest))
		revision.Uncommitted = len(uncommitted)
	}
	return revision, err
}
