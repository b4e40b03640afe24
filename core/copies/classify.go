package copies

import (
	"cmp"
	"context"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// classify asks about each file, with the lines that are added to it. Binary files count as text.
func classify(
	ctx context.Context, repo git.Trusted, changes span, files []changedFile,
	ask func(string, func() []byte) core.Sensitivity,
) error {
	const most, overlap = 8 << 20, 8 << 10
	var added []byte
	var inHunk, isAdded bool
	current := 0
	judge := func() {
		file := &files[current]
		file.Sensitive = cmp.Or(file.Sensitive, ask(file.Path, func() []byte { return added }))
		if file.OldPath != "" {
			file.Sensitive = cmp.Or(file.Sensitive, ask(file.OldPath, func() []byte { return nil }))
		}
	}
	err := readPatch(ctx, repo, changes, files, []string{"--text", "--unified=0"}, func(piece patchPiece) {
		if piece.file != current {
			judge()
			current, added = piece.file, nil
		}
		text := piece.text
		if piece.beginsLine {
			inHunk = text[0] == '@' || inHunk && text[0] != 'd'
			isAdded, text = inHunk && text[0] == '+', text[1:]
		}
		if isAdded {
			if added = append(added, text...); len(added) > most {
				judge()
				added = slices.Clone(added[len(added)-overlap:])
			}
		}
	})
	if err == nil && len(files) > 0 {
		judge()
	}
	return err
}

// doubtHistory doubts a revision whose commits have a sensitive file that is not one in its diff, as when a credential
// was committed and then removed. Landing takes the commits too.
func doubtHistory(ctx context.Context, repo git.Trusted, spec Spec, revision *core.Revision) error {
	if revision.Head == revision.Base || revision.CommitCount == 1 && revision.Rest == "" {
		return nil
	}
	files, err := listChanged(ctx, repo, eachCommit(*revision))
	if err != nil {
		return err
	}
	if err := classify(ctx, repo, eachCommit(*revision), files, spec.Classify); err != nil {
		return err
	}
	var hidden []string
	for _, file := range files {
		isShown := func(shown core.ChangedFile) bool {
			return shown.Path == file.Path && shown.Sensitive == file.Sensitive
		}
		if file.Sensitive != "" && !slices.ContainsFunc(revision.Files, isShown) {
			hidden = append(hidden, file.Path)
		}
	}
	if hidden != nil {
		revision.Doubt = core.Say("copies.only_in_history").With("Paths", listed(union(hidden))).
			With("Ref", revision.Ref)
	}
	return nil
}
