package copies

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
)

// keeping is one pass over a copy.
type keeping struct {
	*slot
	stored record
	outcome
	// inherited are the squad's commits of earlier runs.
	inherited set
	// moduleTips are the commits of the submodules that have moved, by their paths.
	moduleTips map[string]string
	firstDoubt core.Phrase
}

// doubt notes a reason why the revision must not land by itself. The owner is told the first.
func (k *keeping) doubt(reason core.Phrase) {
	if k.firstDoubt.IsZero() {
		k.firstDoubt = reason
	}
}

// keep makes all that is in the copy its change's revision. isLast says that no other run has the copy open.
func (s *slot) keep(ctx context.Context, isLast bool) (outcome, error) {
	k := &keeping{slot: s, inherited: set{}, moduleTips: map[string]string{}}
	err := s.store.editRecord(ctx, s.Change, func(r *record) error {
		if !r.isKnown() {
			if err := k.beginRecord(ctx, r); err != nil {
				return err
			}
		}
		k.stored = *r
		if err := k.run(ctx); err != nil {
			return err
		}
		troubles, err := s.store.hold(ctx, s.environ, r, k.content)
		for _, one := range troubles {
			s.trouble(one)
		}
		r.Resolved, r.Excluded, s.Serial = k.stored.Resolved, s.Excluded, r.Serial
		return err
	})
	if err != nil {
		return outcome{}, errors.Join(core.Say("copies.not_kept").With("Folder", s.root()).Because(err), err)
	}
	s.IsKept = isLast
	return k.outcome, s.save()
}

func (k *keeping) run(ctx context.Context) error {
	if k.Setup == setupAwaited {
		// No agent has run, so all that differs is the work of a setup command that did not finish.
		k.content = k.stored.Content
		return nil
	}
	parts, done, err := k.read()
	if errors.Is(err, fs.ErrNotExist) {
		// The whole copy is gone, so the last revision stands.
		k.content, k.IsOutdated = k.stored.Content, true
		return nil
	}
	if err != nil {
		return err
	}
	defer done()
	for _, one := range slices.Concat(k.Start.Own, k.stored.Content.Own) {
		k.inherited[one.Hash] = true
	}
	k.LeftOut, k.content.Held = nil, map[string]held{}
	for _, module := range slices.Backward(parts[1:]) {
		if err := k.keepModule(ctx, module); err != nil {
			return err
		}
	}
	return k.keepTop(ctx, parts[0])
}

// readPart takes a part's commits and files. If HEAD is unusable, the files are set against fallback.
func (k *keeping) readPart(ctx context.Context, r *reading, fallback string) (*history, workingTree, error) {
	h, err := r.readCommits(ctx, k.inherited)
	if err != nil {
		return nil, workingTree{}, err
	}
	if h.head == "" {
		h.head, h.headRef, k.IsOutdated = fallback, branchRefs+k.Start.Revision.Branch, true
		if err := h.sort(ctx); err != nil {
			return nil, workingTree{}, err
		}
	}
	if err := h.stripBorrowed(ctx); err != nil {
		return nil, workingTree{}, err
	}
	files, err := r.readFiles(ctx, h.head, k.moduleTips)
	if err != nil {
		return nil, files, err
	}
	large, err := r.takeLarge(ctx)
	files.large = union(files.large, large, k.stored.Content.Held[r.Path].LFS)
	k.noteShortcomings(h, files)
	return h, files, err
}

// noteShortcomings doubts a revision that cannot have all of a part's work, and notes what is left out.
func (k *keeping) noteShortcomings(h *history, files workingTree) {
	r, folder := h.reading, k.store.leftFolder(k.Change)
	if h.isBroken {
		k.LeftOut = append(k.LeftOut, r.GitDir+"/objects")
		k.doubt(core.Say("copies.broken"))
	}
	if h.isUnfinished || files.hasConflict {
		k.doubt(core.Say("copies.unfinished"))
	}
	if len(files.tooLarge) > 0 {
		tooLarge := core.Say("copies.too_large").With("Paths", listed(files.tooLarge)).With("Folder", folder).
			With("Files", strconv.Itoa(r.limits.newFiles)).With("Size", humanize.Bytes(uint64(r.limits.newBytes)))
		k.doubt(tooLarge)
		k.trouble(tooLarge)
	}
	if len(files.repositories) > 0 {
		var tops []string
		for _, name := range files.repositories {
			tops = append(tops, strings.TrimSuffix(name, "/.git"))
		}
		k.doubt(core.Say("copies.nested").With("Paths", listed(tops)).With("Folder", folder))
		k.LeftOut = append(k.LeftOut, r.GitDir+"/modules")
	}
	k.LeftOut = slices.Concat(k.LeftOut, files.tooLarge, files.repositories)
}

func (k *keeping) keepTop(ctx context.Context, r *reading) error {
	fallback := r.Head
	if k.Conflict == nil && k.stored.Content.Revision.Head != "" {
		fallback = k.stored.Content.Revision.Head
	}
	h, files, err := k.readPart(ctx, r, fallback)
	if err != nil {
		return err
	}
	k.leaveNamed(r)
	top, conflict := held{Source: r.Source, Mirror: r.Mirror, LFS: files.large}, k.Conflict
	if conflict != nil {
		isResolved, err := k.resolve(ctx, h, &files)
		if err != nil {
			return err
		}
		if !isResolved {
			return k.keepUnresolved(ctx, h, top, files)
		}
	}
	revision := k.Start.Revision
	revision.Head, revision.Pushed = h.head, nil
	if revision.Rest, err = r.commitRest(ctx, h.head, files.hash, k.stored.Content.Revision.Rest); err != nil {
		return err
	}
	k.chooseHead(h, &revision)
	if err := k.findBase(ctx, h, &revision); err != nil {
		return err
	}
	if err := k.doubtFilters(ctx, r, revision); err != nil {
		return err
	}
	inherited := k.Start.otherRefs()
	for name, hash := range k.stored.Content.otherRefs() {
		// The copy's own refs do not show what a conflict has put aside, or what a damaged git folder had.
		if h.isBroken || conflict != nil || isOfConflict(k.Change, name) {
			inherited[name] = hash
		}
	}
	others, err := k.otherRefs(ctx, h, revision.Tip(), inherited)
	if err != nil {
		return err
	}
	if earlier := k.stored.Content.Revision; conflict != nil && revision.Tip() == revision.Base &&
		earlier.Tip() != earlier.Base {
		others.addOther(k.Change, beforeConflict, earlier.Tip())
	}
	k.content.Revision = revision
	k.content = k.content.withRefs(top, others)
	k.settleDoubt()
	return nil
}

// settleDoubt gives the revision its doubt. An empty revision is never shown, so what it leaves out is a trouble.
func (k *keeping) settleDoubt() {
	k.doubt(k.Start.Revision.Doubt)
	if !k.content.Revision.IsEmpty() {
		k.content.Revision.Doubt = k.firstDoubt
		return
	}
	k.content.Revision.Doubt = core.Phrase{}
	if len(k.LeftOut) > 0 && !k.firstDoubt.IsZero() {
		k.trouble(k.firstDoubt)
	}
}

// leaveNamed sets aside the borrowed files that a rule names and the run has edited. They cannot be part of the change.
func (k *keeping) leaveNamed(r *reading) {
	borrowed, excluded := setOf(k.Borrowed), setOf(k.Excluded)
	var edited []string
	for _, name := range k.Named {
		info, err := r.root.Lstat(name)
		if err == nil && info.Mode().IsRegular() && !disk.Changed(info).Before(k.Prepared) &&
			borrowed.covers(name) && !excluded.covers(name) {
			edited = append(edited, name)
		}
	}
	if len(edited) > 0 {
		k.LeftOut = append(k.LeftOut, edited...)
		k.trouble(core.Say("copies.borrowed_edited").With("Paths", listed(edited)).With("Copy", k.root()).
			With("Folder", k.store.leftFolder(k.Change)))
	}
}
