package copies

import (
	"context"
	"errors"
	"slices"
	"sort"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// Diff gives the patch of a revision, with the files that it lists first.
func (s *Store) Diff(ctx context.Context, revision core.Revision) (diff core.Diff, _ error) {
	if !git.IsHash(revision.Base) || !git.IsHash(revision.Tip()) {
		return diff, errors.New("the revision names no commits")
	}
	m := s.mirrorOf(revision.Repository, revision.Base)
	layers, err := layersOf(ctx, m.git(nil), revision)
	if err != nil {
		// The mirror may have been lost, and the owner's repository has the change too.
		err = s.update(ctx, m, snapshot{source: sourceAt(revision.Repository)}, revision.Base)
		if err == nil {
			layers, err = layersOf(ctx, m.git(nil), revision)
		}
	}
	if err != nil {
		return diff, core.Say("copies.gone").With("Dir", revision.Repository).Because(err)
	}
	patches := newPatchSet(revision)
	for _, one := range layers {
		patches.layer, patches.current = one, 0
		if err := readPatch(ctx, m.git(nil), one.changes, one.files, []string{"--binary"}, patches.add); err != nil {
			return diff, err
		}
		patches.finish()
		diff.LeftOut += len(one.files)
	}
	for _, file := range patches.kept {
		diff.Files = append(diff.Files, file.FileDiff)
	}
	diff.LeftOut -= len(diff.Files)
	return diff, nil
}

// layer is a revision, or else its commits or its rest.
type layer struct {
	changes span
	files   []changedFile
	isRest  bool
}

// layersOf gives the commits and the rest apart if both change one file. A merge puts the commits on the branch without
// the rest, so what the rest takes back must be shown too.
func layersOf(ctx context.Context, repo git.Trusted, revision core.Revision) (_ []layer, err error) {
	if revision.Rest != "" && revision.Head != revision.Base {
		// With no renames, the patches of one file apply whichever other files come first.
		commits := layer{changes: append(between(revision.Base, revision.Head), "--no-renames")}
		rest := layer{changes: append(between(revision.Head, revision.Rest), "--no-renames"), isRest: true}
		for _, one := range []*layer{&commits, &rest} {
			if one.files, err = listChanged(ctx, repo, one.changes); err != nil {
				return nil, err
			}
		}
		committed := set{}
		for _, file := range commits.files {
			committed[file.Path] = true
		}
		if slices.ContainsFunc(rest.files, func(file changedFile) bool { return committed[file.Path] }) {
			return []layer{commits, rest}, nil
		}
	}
	whole := layer{changes: between(revision.Base, revision.Tip())}
	whole.files, err = listChanged(ctx, repo, whole.changes)
	return []layer{whole}, err
}

// patchSet gathers the patches that fit in a Diff.
type patchSet struct {
	layer
	// ranks are the places of the files that the revision lists. They are below zero, the rank of any other.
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

func newPatchSet(revision core.Revision) *patchSet {
	p := &patchSet{ranks: map[string]int{}}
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
	one := rankedPatch{core.FileDiff{Path: path, Patch: patch, Uncommitted: p.isRest}, p.ranks[asStored(path)]}
	// It goes after those of the same rank.
	place := sort.Search(len(p.kept), func(i int) bool { return p.kept[i].rank > one.rank })
	p.kept = slices.Insert(p.kept, place, one)
	for p.size += len(patch); p.size > core.MaxDiff; p.kept = p.kept[:len(p.kept)-1] {
		p.size -= len(p.kept[len(p.kept)-1].Patch)
	}
}
