package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/forge"
	"github.com/veglia-bot/veglia/core/literal"
)

var notInBranchName = core.LazyRegexp(`[^\pL\pN_]+`)

// ProposalBranch is the remote branch for a change's pull request. If the name is taken, a number is added to it.
func ProposalBranch(order core.ChangeOrder) string {
	if order.Landed.Proposal != nil {
		return order.Landed.Proposal.Branch
	}
	const longest = 40
	job := strings.Trim(literal.Head(notInBranchName().ReplaceAllString(order.Job.Job, "-"), longest), "-")
	return fmt.Sprintf("veglia/%s-%s", cmp.Or(job, "job"), order.Change)
}

// propose is one round of pushing the change to a branch of its own, and opening a pull request for that.
func (l *landing) propose(ctx context.Context) error {
	r, err := l.openRemote(ctx)
	if err != nil {
		return err
	}
	service, err := l.Forge(r.url)
	if err != nil {
		return err
	}
	if err := r.findArrived(ctx); err != nil {
		return err
	}
	if l.record.Landed == nil {
		if err := r.pushProposal(ctx); err != nil {
			return err
		}
	}
	proposal := l.record.Landed.Proposal
	var verification *core.Verification
	if l.Verify != nil {
		verification = cmp.Or(l.outcome.Verification, l.Order.Verification)
	}
	opened, err := service.Propose(context.WithoutCancel(ctx), forge.PullRequest{
		Branch: proposal.Branch, Base: l.Order.Revision.Branch,
		Title: plainTitle(l.title()), Body: description(l.Order, verification),
	})
	l.reached("proposed")
	if err != nil {
		return core.Say("landing.not_proposed").With("Branch", proposal.Branch).Because(err)
	}
	if opened.Number != 0 || proposal.Number == 0 {
		proposal.Number, proposal.Page = opened.Number, opened.Page
	}
	return nil
}

// withdraw closes the pull request of a change that is being discarded. Unlike undo, it leaves a merged one as it is.
func (l *landing) withdraw(ctx context.Context) error {
	landed := l.landed()
	switch proposal := landed.Proposal; {
	case proposal == nil:
	case proposal.Number == 0:
		l.noteCloseYourself(*proposal)
	default:
		r, err := l.openRemote(ctx)
		if err != nil {
			return err
		}
		service, err := l.Forge(r.url)
		if err != nil {
			return err
		}
		if err := service.Close(ctx, proposal.Number); err != nil {
			return err
		}
	}
	landed.Proposal = nil
	l.record.Landed = &landed
	return nil
}

func (l *landing) noteCloseYourself(proposal core.Proposal) {
	l.record.Troubles = append(l.record.Troubles, core.Say("landing.close_yourself").With("Branch", proposal.Branch))
}

func (r remote) pushProposal(ctx context.Context) error {
	base, err := r.fetch(ctx, r.Order.Revision.Branch)
	if err != nil {
		return err
	} else if base == "" {
		return r.lacksBranch()
	}
	var proposal core.Proposal
	var tip string
	if last := r.Order.Landed.Proposal; last != nil {
		proposal = *last
		tip, err = r.fetch(ctx, last.Branch)
	} else {
		proposal.Branch, err = r.freeBranch(ctx)
	}
	if err != nil {
		return err
	}
	replay, _, err := r.replayToPublish(ctx, base, tip == "")
	if err != nil {
		return err
	}
	ours, next := replay.tip(), replay.tip()
	switch {
	case tip != "":
		if ours, next, err = r.revise(ctx, proposal.Landing, tip, replay); err != nil {
			return err
		}
		// What is pushed may have others' commits too.
		err = r.verify(ctx, Replay{Base: base, Head: next}, false)
	case replay.isEmpty():
		return core.Say("landing.nothing_to_propose").With("Remote", r.name).With("Branch", r.Order.Revision.Branch)
	default:
		err = r.verifyReplay(ctx, replay, false)
	}
	if err != nil {
		return err
	}
	landed := r.landed()
	proposal.Landing, landed.Proposal = r.landingOn(proposal.Branch, base, ours), &proposal
	return r.send(ctx, push{Branch: proposal.Branch, From: tip, To: next, Landed: landed})
}

// freeBranch gives a name that no branch of the remote has, or is in the way of.
func (r remote) freeBranch(ctx context.Context) (string, error) {
	tips, err := r.branches(ctx)
	if err != nil {
		return "", err
	}
	wanted := ProposalBranch(r.Order)
	if tips["veglia"] != "" {
		wanted = strings.Replace(wanted, "/", "-", 1)
	}
	isTaken := func(name string) bool {
		for other := range tips {
			if strings.HasPrefix(strings.ToLower(other)+"/", strings.ToLower(name)+"/") {
				return true
			}
		}
		return false
	}
	name := wanted
	for number := 2; isTaken(name); number++ {
		name = fmt.Sprintf("%s-%d", wanted, number)
	}
	return name, nil
}

// revise adds commits to a proposal's branch until it has the content of a replay. ours is the last of them. next is
// the same, or merges ours with what others have pushed to the branch.
func (r remote) revise(ctx context.Context, last core.Landing, tip string, replay Replay) (ours, next string, _ error) {
	rewritten := core.Say("landing.proposal_changed").With("Branch", last.Branch)
	if r.repo.readTrees(ctx, last.After) != nil {
		return "", "", rewritten
	}
	if isKept, err := r.repo.contains(ctx, tip, last.After); err != nil || !isKept {
		return "", "", cmp.Or[error](err, rewritten)
	}
	ours, err := r.extend(ctx, last, replay)
	switch {
	case err != nil || tip == last.After:
		return ours, ours, err
	case ours == last.After:
		return ours, tip, nil
	}
	result, err := r.repo.apply(ctx, last.After, ours, tip)
	if err != nil || result.conflicts != nil {
		return "", "", cmp.Or[error](err, rewritten)
	}
	next, err = r.repo.commit(ctx, draft{
		tree: result.tree, parent: tip, merged: ours, isSigned: r.repo.signs(),
		message: fmt.Sprintf("Merge a revision of change %s\n", r.Order.Change),
	})
	return ours, next, err
}

// extend puts the commits of a replay that a proposal lacks on top of it, each with the tree that it has in the replay.
func (r remote) extend(ctx context.Context, last core.Landing, replay Replay) (string, error) {
	proposed, err := r.repo.log(ctx, "--first-parent", last.After, "^"+last.Before)
	if err != nil {
		return "", err
	}
	commits, err := r.repo.log(ctx, "--first-parent", replay.tip(), "^"+replay.Base)
	if err != nil {
		return "", err
	}
	commits = slices.DeleteFunc(commits, func(one commit) bool {
		return slices.ContainsFunc(proposed, func(other commit) bool {
			return one.author == other.author && one.message == other.message
		})
	})
	// This one only counts if the others do not reach the replay's tree, as after an amended commit.
	commits = append(commits, commit{hash: replay.tip(), message: r.title() + "\n"})
	hasBase, err := r.repo.contains(ctx, last.After, replay.Base)
	if err != nil {
		return "", err
	}
	head := last.After
	for _, one := range commits {
		next := draft{
			tree: r.repo.trees[one.hash], parent: head, author: one.author, message: one.message,
			isSigned: r.repo.signs(),
		}
		if !hasBase {
			// Without this parent, the pull request would show what the base branch has gained as its own.
			next.merged, hasBase = replay.Base, true
		} else if next.tree == r.repo.trees[head] {
			continue
		}
		if head, err = r.repo.commit(ctx, next); err != nil {
			return "", err
		}
	}
	return head, nil
}
