package landing

import (
	"context"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// push is one round of putting the change on the remote's branch. It leaves the local branch alone.
func (l *landing) push(ctx context.Context) error {
	r, err := l.openRemote(ctx)
	if err != nil {
		return err
	}
	if err := r.findArrived(ctx); err != nil {
		return err
	}
	if l.record.Landed == nil {
		if err := r.pushBranch(ctx); err != nil {
			return err
		}
	}
	if local := l.Order.Landed.Local; local != nil && local.Rest != "" {
		l.noteRestInFolder(context.WithoutCancel(ctx), *local)
	}
	return nil
}

func (r remote) pushBranch(ctx context.Context) error {
	branch := r.Order.Revision.Branch
	tip, err := r.fetch(ctx, branch)
	if err != nil {
		return err
	}
	onto := tip
	if tip == "" {
		if onto, err = r.lastPublished(ctx); err != nil {
			return err
		}
	}
	replay, source, err := r.replayToPublish(ctx, onto, true)
	if err != nil {
		return err
	}
	landed := r.landed()
	if replay.isEmpty() && tip != "" {
		// Someone has pushed it all. Undo must still know what to revert.
		if landed.Remote == nil || landed.Remote.Branch != branch {
			landed.Remote = &core.Landing{Branch: branch, Before: source.Base, After: source.tip()}
		}
		r.record.Landed = &landed
		r.track(ctx, branch, tip)
		return nil
	}
	if landed.Local == nil {
		err = r.verifyReplay(ctx, replay, false)
	} else {
		err = r.verify(ctx, replay, false)
	}
	if err != nil {
		return err
	}
	landed.Remote = new(r.landingOn(branch, onto, replay.tip()))
	return r.send(ctx, push{Branch: branch, From: tip, To: replay.tip(), Landed: landed})
}

// replayToPublish puts the squad's commits, and none of the owner's, on a commit that the remote has.
func (r remote) replayToPublish(ctx context.Context, onto string, signs bool) (replay, source Replay, _ error) {
	source = r.revision()
	if err := r.checkMerged(ctx, source, onto); err != nil {
		return replay, source, err
	}
	p := replayer{landing: r.landing, onto: onto, publishesRest: true, signsRest: signs && r.repo.signs()}
	p.signsCommits = p.signsRest
	// After a merge, the commits on the local branch are pushed as they are if they can be, so that the two agree.
	if local := r.Order.Landed.Local; local != nil && local.After != source.tip() &&
		r.repo.readTrees(ctx, local.Before, local.After) == nil {
		isPublic, err := r.repo.contains(ctx, onto, local.Before)
		if err != nil {
			return replay, source, err
		}
		if isPublic {
			source = Replay{Base: local.Before, Head: local.After, Rest: local.Rest}
			p.signsCommits = p.signsCommits && onto != local.Before
		}
	}
	p.source = source
	replay, err := p.run(ctx)
	if r.outcome.Conflict != nil {
		if refusal := r.checkIndependent(ctx, source, onto); refusal != nil {
			r.outcome.Failure, r.outcome.Conflict, err = "", nil, refusal
		}
	}
	return replay, source, err
}

// checkIndependent refuses a change that does not apply without the owner's unpushed commits. Such a conflict must not
// go to the agent, which would resolve it by copying the owner's work into a commit that is then published.
func (r remote) checkIndependent(ctx context.Context, source Replay, onto string) error {
	private, err := r.repo.Line(ctx, "rev-list", "-1", "--cherry-pick", "--right-only", onto+"..."+source.Base, "--")
	if err != nil || private == "" {
		return err
	}
	public, err := r.repo.Line(ctx, "merge-base", source.Base, onto)
	if git.HasStatus(err, 1) {
		public = onto
	} else if err != nil {
		return err
	}
	var conflicts []string
	for _, last := range []string{source.Head, source.tip()} {
		result, err := r.repo.apply(ctx, source.Base, last, public)
		if err != nil {
			return err
		}
		conflicts = append(conflicts, result.conflicts...)
	}
	if conflicts == nil {
		return nil
	}
	return naming(core.Say("landing.needs_private").With("Remote", r.name), conflicts)
}

// checkMerged refuses a change that has merged one of the owner's branches which the remote lacks.
func (r remote) checkMerged(ctx context.Context, source Replay, onto string) error {
	commits, err := r.repo.log(ctx, "--merges", source.Head, "^"+source.Base, "^"+onto)
	if err != nil || commits == nil {
		return err
	}
	var sides []string
	for _, merge := range commits {
		sides = append(sides, merge.parents...)
	}
	unpublished, err := r.repo.Output(ctx, strings.Join(sides, "\n")+"\n",
		"rev-list", "--stdin", "--not", source.Base, onto, "--remotes="+r.name+"/*", "--")
	if err != nil || unpublished == "" {
		return err
	}
	// A branch that has the whole change only has it because it was merged there.
	args := []string{"for-each-ref", "--count=1", "--format=%(refname:short)", "--no-contains=" + source.Head}
	for hashes := range slices.Chunk(strings.Fields(unpublished), 100) {
		query := slices.Clone(args)
		for _, hash := range hashes {
			query = append(query, "--contains="+hash)
		}
		if branch, err := r.repo.Line(ctx, append(query, "refs/heads/")...); err != nil {
			return err
		} else if branch != "" {
			return core.Say("landing.has_private").With("Branch", branch).With("Remote", r.name)
		}
	}
	return nil
}

// lastPublished is where a branch that the remote lacks begins: at the newest ancestor of the base that is public.
func (r remote) lastPublished(ctx context.Context) (string, error) {
	tips, err := r.branches(ctx)
	if err != nil {
		return "", err
	}
	base := r.Order.Revision.Base
	revisions := []string{base}
	for _, tip := range tips {
		revisions = append(revisions, "^"+tip)
	}
	args := []string{"rev-list", "--first-parent", "--parents", "--reverse", "--ignore-missing", "--stdin"}
	if r.pushURL == "" && len(tips) > 0 {
		// The tracking refs stand in for the tips that have not been fetched.
		args = append(args, "--not", "--remotes="+r.name+"/*")
	}
	private, err := r.repo.Output(ctx, strings.Join(revisions, "\n")+"\n", append(args, "--")...)
	if err != nil || private == "" {
		return base, err
	}
	oldest, _, _ := strings.Cut(private, "\n")
	if hashes := strings.Fields(oldest); len(hashes) > 1 {
		return hashes[1], nil
	}
	return "", r.lacksBranch()
}

func (r remote) lacksBranch() error {
	return core.Say("landing.no_remote_branch").With("Remote", r.name).With("Branch", r.Order.Revision.Branch)
}

// noteRestInFolder tells the owner of the edits that were pushed as a commit, and are still uncommitted in the folder.
func (l *landing) noteRestInFolder(ctx context.Context, local core.Landing) {
	tip, _ := l.repo.tipOf(ctx, "refs/heads/"+local.Branch)
	if tip == "" {
		return
	}
	if rest, err := l.splitRest(ctx, local, tip); err == nil && len(rest.uncommitted) > 0 {
		note := core.Say("landing.rest_in_folder").With("Dir", l.repo.checkout.Root)
		l.record.Troubles = append(l.record.Troubles, naming(note, rest.uncommitted.paths()))
	}
}
