package copies

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// Diff gives the patch of a revision, with the files that it lists first.
func (s *Store) Diff(ctx context.Context, revision core.Revision) (diff core.Diff, _ error) {
	if !isHash(revision.Base) || !isHash(revision.Tip()) {
		return diff, errors.New("the revision names no commits")
	}
	m := s.mirrorOf(revision.Repository, revision.Base)
	files, err := listChanged(ctx, m.git(nil), revision)
	if err != nil {
		// The mirror may have been lost, and the owner's repository has the change too.
		err = s.update(ctx, m, snapshot{source: sourceAt(revision.Repository)}, revision.Base)
		if err == nil {
			files, err = listChanged(ctx, m.git(nil), revision)
		}
	}
	if err != nil {
		return diff, core.Say("copies.gone").With("Dir", revision.Repository).Because(err)
	}
	patches := newPatchSet(revision, files)
	if err := readPatch(ctx, m.git(nil), revision, files, []string{"--binary"}, patches.add); err != nil {
		return diff, err
	}
	patches.finish()
	for _, file := range patches.kept {
		diff.Files = append(diff.Files, file.FileDiff)
	}
	diff.LeftOut = len(files) - len(diff.Files)
	return diff, nil
}

// patchSet gathers the patches that fit in a Diff.
type patchSet struct {
	files []changedFile
	// ranks are the places of the files that the revision lists.
	ranks map[string]int
	kept  []rankedPatch
	size  int

	current int
	patch   []byte
}

type rankedPatch struct {
	core.FileDiff
	rank int
}

// asStored is a path as it comes back from JSON, where each byte that is not UTF-8 is replaced.
func asStored(path string) string { return string([]rune(path)) }

func newPatchSet(revision core.Revision, files []changedFile) *patchSet {
	p := &patchSet{files: files, ranks: map[string]int{}}
	for i, file := range revision.Files {
		p.ranks[asStored(file.Path)] = i - len(revision.Files)
	}
	return p
}

func (p *patchSet) add(piece patchPiece) {
	if piece.file != p.current {
		p.finish()
		p.current = piece.file
	}
	if len(p.patch) <= core.MaxDiff {
		p.patch = append(p.patch, piece.text...)
	}
}

// finish ends the current file. If the patches are now too large, the last in order give way.
func (p *patchSet) finish() {
	patch := p.patch
	if p.patch = nil; len(patch) == 0 || len(patch) > core.MaxDiff {
		return
	}
	path := p.files[p.current].Path
	one := rankedPatch{FileDiff: core.FileDiff{Path: path, Patch: patch}, rank: cmp.Or(p.ranks[asStored(path)], p.current)}
	place, _ := slices.BinarySearchFunc(p.kept, one, func(a, b rankedPatch) int { return cmp.Compare(a.rank, b.rank) })
	p.kept = slices.Insert(p.kept, place, one)
	for p.size += len(patch); p.size > core.MaxDiff; p.kept = p.kept[:len(p.kept)-1] {
		p.size -= len(p.kept[len(p.kept)-1].Patch)
	}
}
