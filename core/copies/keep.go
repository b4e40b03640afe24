package copies

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies/internal/disk"
	"github.com/veglia-bot/veglia/core/system/git"
)

// outcome is what keeping a copy found.
type outcome struct {
	content content
	// log are the commits since the change began, parents first, and made the squad's among them.
	log  []commit
	made map[string]core.Commit
	// copied are those that a rebase made of earlier runs' commits.
	copied set
}

// madeSince lists the squad's commits that a run did not find, if it began at head.
func (o outcome) madeSince(head string) (made []core.Commit) {
	earlier := set{head: true}
	for _, one := range slices.Backward(o.log) {
		if earlier[one.hash] {
			maps.Copy(earlier, setOf(one.parents))
		}
	}
	for _, one := range o.log {
		if commit, isOwn := o.made[one.hash]; isOwn && !earlier[one.hash] && !o.copied[one.hash] {
			made = append(made, commit)
		}
	}
	return made
}

// keeping is one pass over a copy.
type keeping struct {
	*slot
	stored record
	outcome
	// inherited are the squad's commits of earlier runs.
	inherited set
	// moduleTips are the commits of the submodules that have moved, by their paths.
	moduleTips map[string]string
	doubt      core.Phrase
}

// doubtIf keeps the first reason that there is.
func (k *keeping) doubtIf(isSo bool, reason core.Phrase) {
	if isSo && k.doubt.IsZero() {
		k.doubt = reason
	}
}

// keep makes all that is in the copy its change's revision. isLast says that no other run has the copy open.
func (s *slot) keep(ctx context.Context, isLast bool) (outcome, error) {
	k := &keeping{slot: s, inherited: set{}, moduleTips: map[string]string{}}
	err := s.store.editRecord(ctx, s.Change, func(r *record) error {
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
	if k.AwaitsSetup {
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

	folder := k.store.leftFolder(k.Change)
	if h.isBroken {
		k.LeftOut = append(k.LeftOut, r.GitDir+"/objects")
	}
	k.doubtIf(h.isBroken, core.Say("copies.broken"))
	k.doubtIf(h.isUnfinished || files.hasConflict, core.Say("copies.unfinished"))
	if len(files.tooLarge) > 0 {
		tooLarge := core.Say("copies.too_large").With("Paths", listed(files.tooLarge)).With("Folder", folder).
			With("Files", strconv.Itoa(r.limits.newFiles)).With("Size", humanize.Bytes(uint64(r.limits.newBytes)))
		k.doubtIf(true, tooLarge)
		k.trouble(tooLarge)
	}
	if len(files.repositories) > 0 {
		var tops []string
		for _, name := range files.repositories {
			tops = append(tops, strings.TrimSuffix(name, "/.git"))
		}
		k.doubtIf(true, core.Say("copies.nested").With("Paths", listed(tops)).With("Folder", folder))
		k.LeftOut = append(k.LeftOut, r.GitDir+"/modules")
	}
	k.LeftOut = slices.Concat(k.LeftOut, files.tooLarge, files.repositories)
	return h, files, err
}

func (k *keeping) keepModule(ctx context.Context, r *reading) error {
	if len(r.entries(r.Path)) == 0 {
		// The run removed or emptied it, which its parent's files show.
		return nil
	}
	earlier := k.stored.Content.Held[r.Path]
	h, files, err := k.readPart(ctx, r, cmp.Or(earlier.Head, r.Head))
	if err != nil {
		return err
	}
	one := held{Source: r.Source, Mirror: r.Mirror, Head: h.head, LFS: files.large}
	if one.Rest, err = r.commitRest(ctx, h.head, files.hash, earlier.Rest); err != nil {
		return err
	}
	tip := cmp.Or(one.Rest, one.Head)
	if tip != r.Tip || r.Head != r.Tip {
		k.moduleTips[r.Path] = tip
	}
	if one.Refs, err = k.otherRefs(ctx, h, tip, k.Start.Held[r.Path].Refs); err != nil {
		return err
	}
	if len(one.Refs) > 0 {
		k.trouble(core.Say("copies.module_refs").With("Path", r.Path).With("Refs", listed(one.Refs.names())))
	}
	if one.Rest != "" || h.isPrivate[h.head] && (tip != r.Tip || k.Start.Held[r.Path].Head == tip) {
		one.Refs[refOf(k.Change)] = tip
		k.doubtIf(true, core.Say("copies.module_changed").With("Path", r.Path).With("Ref", refOf(k.Change)))
	}
	if len(one.Refs) > 0 {
		k.content.Held[r.Path] = one
	}
	return nil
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
	k.doubtIf(true, k.Start.Revision.Doubt)
	if revision.Doubt = k.doubt; revision.Tip() == revision.Base && len(others) == 0 {
		if revision.Doubt = (core.Phrase{}); len(k.LeftOut) > 0 {
			k.trouble(k.doubt)
		}
	}
	k.content.Revision = revision
	k.content = k.content.withRefs(top, others)
	return nil
}

// chooseHead makes the job's branch the revision if it has work, and else wherever the work is. Work that is not chosen
// goes to the history's tips.
func (k *keeping) chooseHead(h *history, revision *core.Revision) {
	branch := revision.Branch
	onBranch := cmp.Or(h.tips[branch], h.Refs[branchRefs+branch])
	isAtWork := revision.Rest != "" || h.hasWork(h.head)
	elsewhere := func(name string) core.Phrase {
		return core.Say("copies.other_branch").With("Branch", branch).With("Other", name)
	}
	switch name, isNamed := strings.CutPrefix(h.headRef, branchRefs); {
	case name == branch && (isAtWork || h.head != revision.Base):
	case name != branch && h.hasWork(onBranch):
		if h.head != onBranch {
			h.tips[cmp.Or(name, "detached")], revision.Head, revision.Rest = revision.Tip(), onBranch, ""
			h.inherited[h.tips[cmp.Or(name, "detached")]] = isAtWork
		}
	case isAtWork && isNamed:
		k.doubtIf(true, elsewhere(name))
	case isAtWork:
		k.doubtIf(true, core.Say("copies.no_branch_work").With("Branch", branch))
	default:
		revision.Head = revision.Base
		for _, name := range h.tips.names() {
			if h.refs[branchRefs+name] != "" && h.hasWork(h.tips[name]) {
				revision.Head = h.tips[name]
				k.doubtIf(true, elsewhere(name))
				break
			}
		}
	}
}

// notInRef finds what is replaced in the name of an other ref.
var notInRef = regexp.MustCompile(`[^\pL\pN_-]+`)

// addOther adds one of a change's other refs. If its name is taken, it gets a longer one.
func (all refs) addOther(id core.ChangeID, name, hash string) {
	const longest = 50
	letters := []rune(notInRef.ReplaceAllString(name, "-"))
	ref := refOf(id) + "-" + string(letters[:min(len(letters), longest)])
	isTaken := func(other string) bool { return strings.EqualFold(other, ref) && all[other] != hash }
	if slices.ContainsFunc(all.names(), isTaken) {
		ref += "-" + hash[:8]
	}
	all[ref] = hash
}

// otherRefs gives refs to the squad's work that tip does not lead to, and to its tags.
func (k *keeping) otherRefs(ctx context.Context, h *history, tip string, inherited refs) (refs, error) {
	others := refs{}
	maps.Copy(others, inherited)
	delete(others, refOf(k.Change))
	names := slices.DeleteFunc(h.tips.names(), func(name string) bool { return !h.hasWork(h.tips[name]) })
	if len(names) == 0 {
		return others, nil
	}
	apart, err := h.walk(ctx, h.tips.hashes(), append(others.hashes(), tip))
	for _, name := range names {
		hash := h.tips[name]
		isTag := h.refs[tagRefs+strings.TrimPrefix(name, "tag-")] != "" && h.isPrivate[hash]
		if !apart[hash] && !isTag {
			continue
		}
		if len(others) >= h.limits.otherRefs {
			k.trouble(core.Say("copies.too_many_refs").With("Most", strconv.Itoa(h.limits.otherRefs)))
			break
		}
		others.addOther(k.Change, name, hash)
	}
	return others, err
}

// doubtFilters doubts a change to a file that the owner's git would store otherwise than the copy's did.
func (k *keeping) doubtFilters(ctx context.Context, r *reading, revision core.Revision) error {
	if revision.Tip() == revision.Base || !slices.Contains(slices.Collect(maps.Values(r.Filters)), twoWayFilter) {
		return nil
	}
	changed, err := changedPaths(ctx, r.repo, revision.Base, revision.Tip())
	if err != nil {
		return err
	}
	filters, err := r.filtersFor(ctx, changed)
	for _, name := range changed {
		k.doubtIf(r.Filters[filters[name]] == twoWayFilter,
			core.Say("copies.filtered").With("Path", listed([]string{name})).With("Filter", filters[name]))
	}
	return err
}

func changedPaths(ctx context.Context, repo git.Trusted, from, to string) ([]string, error) {
	listing, err := repo.Output(ctx, "", "diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", from, to)
	return fields(listing), err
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
