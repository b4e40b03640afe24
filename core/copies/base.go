package copies

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge/site"
	"github.com/veglia-bot/veglia/core/system/git"
)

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
		// The run stayed on the job's branch.
	case name != branch && h.hasWork(onBranch):
		if h.head != onBranch {
			h.tips[cmp.Or(name, "detached")], h.inherited[revision.Tip()] = revision.Tip(), isAtWork
			revision.Head, revision.Rest = onBranch, ""
		}
	case isAtWork && isNamed:
		k.doubt(elsewhere(name))
	case isAtWork:
		k.doubt(core.Say("copies.no_branch_work").With("Branch", branch))
	default:
		revision.Head = revision.Base
		for _, name := range h.tips.names() {
			if h.refs[branchRefs+name] != "" && h.hasWork(h.tips[name]) {
				revision.Head = h.tips[name]
				k.doubt(elsewhere(name))
				break
			}
		}
	}
}

// findBase moves a revision's base back to what its head still has, and forward past what the run pulled. It notes the
// squad's commits, and which of them were pushed.
func (k *keeping) findBase(ctx context.Context, h *history, revision *core.Revision) (err error) {
	if revision.Head == revision.Base {
		return nil
	}
	if err := k.findCommonBase(ctx, h, revision); err != nil {
		return err
	}
	if k.log, err = readLog(ctx, h.repo, revision.Head, revision.Base); err != nil || len(k.log) == 0 {
		return err
	}
	notOnBranch, err := h.walk(ctx, []string{revision.Head}, append(h.trackingOf(*revision), revision.Base))
	if err != nil {
		return err
	}
	published := h.now.refs.under(trackingRefs).hashes()
	unpushed, err := h.walk(ctx, []string{revision.Head}, append(published, revision.Base))
	if err != nil {
		return err
	}
	// The base never moves to a commit that lacks it, or the owner's own commits would become part of the change.
	descends := set{revision.Base: true}
	for _, one := range k.log {
		descends[one.hash] = slices.ContainsFunc(one.parents, func(parent string) bool { return descends[parent] })
		if descends[one.hash] && !notOnBranch[one.hash] && !h.isOwn(one) {
			revision.Base = one.hash
		}
	}
	k.listOwn(h, *revision, unpushed, notOnBranch)
	return k.notePushed(ctx, h, revision, notOnBranch)
}

// findCommonBase deals with a head that no longer has the base. The change then begins where the two part, so that
// landing it adds commits and removes none.
func (k *keeping) findCommonBase(ctx context.Context, h *history, revision *core.Revision) error {
	common, err := h.repo.Line(ctx, "merge-base", revision.Base, revision.Head)
	if common == revision.Base || err != nil && !git.HasStatus(err, 1) {
		return err
	}
	k.doubt(core.Say("copies.rewritten").With("Branch", revision.Branch))
	if common != "" {
		revision.Base = common
		return nil
	}
	// The two have nothing in common, so only the files can be the change.
	maps.DeleteFunc(h.tips, func(name, hash string) bool { return name == revision.Branch && hash == revision.Head })
	h.tips["unrelated"] = revision.Head
	tree, err := h.repo.Line(ctx, "rev-parse", revision.Tip()+"^{tree}")
	if err != nil {
		return err
	}
	atBase, err := h.repo.Line(ctx, "rev-parse", revision.Base+"^{tree}")
	if revision.Head, revision.Rest = revision.Base, ""; err != nil || tree == atBase {
		return err
	}
	revision.Rest, err = h.commitRest(ctx, revision.Head, tree, "")
	return err
}

// trackingOf gives what the remotes are known to have of a revision's branch and of its upstream.
func (h *history) trackingOf(revision core.Revision) (hashes []string) {
	valueOf := func(name string) string { return h.now.settings.Last("branch." + revision.Branch + "." + name).Value }
	upstream := tracking(valueOf("remote"), strings.TrimPrefix(valueOf("merge"), branchRefs))
	for _, name := range []string{tracking(revision.Remote, revision.Branch), upstream} {
		if hash := h.now.refs[name]; hash != "" {
			hashes = append(hashes, hash)
		}
	}
	return hashes
}

func (k *keeping) listOwn(h *history, revision core.Revision, unpushed, notOnBranch set) {
	earlierSubjects := set{}
	for _, one := range k.stored.Content.Own {
		earlierSubjects[one.Subject] = true
	}
	beforeBase := set{revision.Base: true}
	for _, one := range slices.Backward(k.log) {
		for _, parent := range one.parents {
			beforeBase[parent] = beforeBase[parent] || beforeBase[one.hash]
		}
	}
	remote, hasHost := site.Parse(h.now.settings.Last("remote." + revision.Remote + ".url").Value)
	k.made, k.copied = map[string]core.Commit{}, set{}
	for _, one := range k.log {
		if !h.isOwn(one) {
			if !beforeBase[one.hash] && notOnBranch[one.hash] {
				k.doubt(core.Say("copies.others_commits"))
			}
			continue
		}
		if h.isUnchecked && !h.inherited[one.hash] && !h.isMadeHere(one) {
			k.doubt(core.Say("copies.others_commits"))
		}
		listed := core.Commit{Hash: one.hash, Subject: one.subject, Pushed: !unpushed[one.hash]}
		if hasHost && listed.Pushed {
			listed.URL = remote.Site().CommitPage(one.hash)
		}
		k.made[one.hash] = listed
		k.copied[one.hash] = h.made[one.hash] == git.Rewrote && earlierSubjects[one.subject] && !h.inherited[one.hash]
		if !beforeBase[one.hash] {
			k.content.Own = append(k.content.Own, listed)
		}
	}
}

// notePushed says how far the squad has pushed the revision, to its branch or else to another.
func (k *keeping) notePushed(ctx context.Context, h *history, revision *core.Revision, notOnBranch set) error {
	var newest core.Commit
	for _, one := range k.content.Own {
		if one.Pushed && (newest.Hash == "" || notOnBranch[newest.Hash] || !notOnBranch[one.Hash]) {
			newest = one
		}
	}
	if newest.Hash == "" {
		return nil
	}
	prefix := tracking(revision.Remote, "")
	listing, err := h.Source.git(k.environ).Output(ctx, "", "for-each-ref", "--format=%(refname)",
		"--contains="+newest.Hash, prefix)
	branches := slices.DeleteFunc(strings.Fields(listing), func(name string) bool { return name == prefix+"HEAD" })
	if err != nil || len(branches) == 0 {
		// It is on another remote than the one at which the change lands, or the owner's repository is gone.
		return ctx.Err()
	}
	revision.Pushed = &core.Landing{Branch: revision.Branch, Before: revision.Base, After: newest.Hash, URL: newest.URL}
	if !slices.Contains(branches, prefix+revision.Branch) {
		revision.Pushed.Branch = strings.TrimPrefix(branches[0], prefix)
	}
	return nil
}
