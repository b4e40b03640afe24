package landing

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

func (r Replay) tip() string { return cmp.Or(r.Rest, r.Head) }

// isEmpty reports whether nothing is left to land.
func (r Replay) isEmpty() bool { return r.tip() == r.Base }

// revision is the change as the order has it.
func (l *landing) revision() Replay {
	return Replay{Base: l.Order.Revision.Base, Head: l.Order.Revision.Head, Rest: l.Order.Revision.Rest}
}

// title is one line for the commits and the pull request that Veglia writes. An agent chose it, so it is made inert.
func (l *landing) title() string {
	title, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(l.Order.Title, "\x00", "")), "\n")
	return cmp.Or(inert(title), fmt.Sprintf("Change %s of %s", l.Order.Change, l.Order.Job.Job))
}

// replayer puts a change on top of another commit, as git rebase would.
type replayer struct {
	*landing
	source Replay
	onto   string
	// signsCommits and signsRest say which of the new commits are signed.
	signsCommits, signsRest bool
	// publishesRest makes the rest a commit of the owner's, with the order's title.
	publishesRest bool

	// head is the last commit that has been put on onto, or else onto.
	head string
}

// run gives the replay. Commits that are on onto already, or that change nothing there, are left out. A conflict is
// noted in the landing's outcome, and is an error.
func (p replayer) run(ctx context.Context) (Replay, error) {
	p.head = p.onto
	commits, err := p.repo.log(ctx, p.source.Head, "^"+p.source.Base, "^"+p.onto)
	if err != nil {
		return Replay{}, err
	}
	isLine := !slices.ContainsFunc(commits, func(c commit) bool { return len(c.parents) != 1 })
	switch {
	case len(commits) == 0:
	case isLine && commits[0].parents[0] == p.onto && p.onto == p.source.Base && !p.signsCommits:
		p.head = p.source.Head
	case isLine && commits[0].parents[0] == p.source.Base:
		err = p.pickLine(ctx, commits)
	default:
		err = p.pickAny(ctx, commits, isLine)
	}
	if err != nil {
		return Replay{}, err
	}
	rest, err := p.pickRest(ctx)
	return Replay{Base: p.onto, Head: p.head, Rest: rest}, err
}

// pickLine replays commits of which each is the only parent of the next.
func (p *replayer) pickLine(ctx context.Context, commits []commit) error {
	for i, one := range commits {
		if p.isPushed(commits[i:]) && one.parents[0] == p.head {
			p.head = one.hash
			continue
		}
		isPicked, err := p.pick(ctx, one)
		if err != nil {
			return err
		}
		if !isPicked {
			// A later commit may take back the part that conflicts.
			return p.squash(ctx, one.parents[0], commits[i:])
		}
	}
	return nil
}

// isPushed reports whether the squad pushed the first of a line of commits. Signing it would double it.
func (p *replayer) isPushed(line []commit) bool {
	pushed := p.Order.Revision.Pushed
	return pushed != nil && slices.ContainsFunc(line, func(c commit) bool { return c.hash == pushed.After })
}

// pickAny replays a history that has merges, or whose start is on onto already. The commits are put in one line. What
// the merges themselves changed follows in one more commit, so that the result is always that of the whole change.
func (p *replayer) pickAny(ctx context.Context, commits []commit, isLine bool) error {
	base, err := p.sharedBase(ctx)
	if err != nil {
		return err
	}
	if base == p.onto && !p.signsCommits {
		if isKept, err := p.repo.contains(ctx, p.source.Head, base); err != nil || isKept {
			p.head = p.source.Head
			return err
		}
	}
	if isLine && commits[0].parents[0] == base {
		return p.pickLine(ctx, commits)
	}
	whole, err := p.repo.apply(ctx, base, p.source.Head, p.onto)
	if err != nil {
		return err
	}
	if whole.conflicts != nil {
		return p.conflict(ctx, base, commits)
	}
	var others []commit
	for _, one := range commits {
		if isPicked, err := p.pick(ctx, one); err != nil {
			return err
		} else if !isPicked {
			others = append(others, one)
		}
	}
	if others == nil {
		others = commits[len(commits)-1:]
	}
	return p.add(ctx, whole.tree, others...)
}

// sharedBase is the change's last commit that onto has, or else the change's base.
func (p *replayer) sharedBase(ctx context.Context) (string, error) {
	shared, err := p.repo.Line(ctx, "merge-base", p.source.Head, p.onto)
	if err != nil && !git.HasStatus(err, 1) {
		return "", err
	}
	if isLater, err := p.repo.contains(ctx, shared, p.source.Base); err != nil || isLater {
		return shared, err
	}
	return p.source.Base, nil
}

// pick replays one commit. It reports false for a merge, and for a commit that conflicts.
func (p *replayer) pick(ctx context.Context, one commit) (bool, error) {
	if len(one.parents) != 1 {
		return false, nil
	}
	result, err := p.repo.apply(ctx, one.parents[0], one.hash, p.head)
	if err != nil {
		return false, err
	}
	if result.conflicts == nil {
		return true, p.add(ctx, result.tree, one)
	}
	// It also conflicts if onto has the same patch, and has changed those lines again since.
	marks, err := p.repo.Line(ctx, "rev-list", "--cherry-mark", "--right-only", p.onto+"..."+one.hash)
	return strings.Contains(marks, "="+one.hash), err
}

// squash replays all that follows a commit as one commit.
func (p *replayer) squash(ctx context.Context, from string, commits []commit) error {
	result, err := p.repo.apply(ctx, from, p.source.Head, p.head)
	if err != nil {
		return err
	}
	if result.conflicts != nil {
		return p.conflict(ctx, from, commits)
	}
	return p.add(ctx, result.tree, commits...)
}

// add makes a commit that stands for some of the change's, unless it would change nothing.
func (p *replayer) add(ctx context.Context, tree string, originals ...commit) (err error) {
	if tree != p.repo.trees[p.head] {
		p.head, err = p.repo.commit(ctx, draft{
			tree: tree, parent: p.head, author: originals[0].author, message: messageOf(originals),
			isSigned: p.signsCommits,
		})
	}
	return err
}

func messageOf(commits []commit) string {
	var messages []string
	for _, one := range commits {
		messages = append(messages, one.message)
	}
	return strings.Join(messages, "\n")
}

func (p *replayer) pickRest(ctx context.Context) (string, error) {
	if p.source.Rest == "" || p.head == p.source.Head && !p.publishesRest {
		return p.source.Rest, nil
	}
	result, err := p.repo.apply(ctx, p.source.Head, p.source.Rest, p.head)
	switch {
	case err != nil:
		return "", err
	case result.conflicts != nil:
		return "", p.conflict(ctx, p.source.Head, nil)
	case result.tree == p.repo.trees[p.head]:
		return "", nil
	}
	rest := draft{tree: result.tree, parent: p.head, message: p.title() + "\n", isSigned: p.signsRest}
	return p.repo.commit(ctx, rest)
}

// conflict reports that what follows a commit of the change does not apply.
func (p *replayer) conflict(ctx context.Context, from string, unapplied []commit) error {
	result, err := p.repo.apply(ctx, from, p.source.tip(), p.head)
	if err == nil && result.conflicts == nil {
		// The rest takes back the lines that conflict, but the commits must apply without it.
		var commits merged
		commits, err = p.repo.apply(ctx, from, p.source.Head, p.head)
		result.conflicts = commits.conflicts
	}
	if err != nil {
		return err
	}
	marked, err := p.repo.holder(ctx, result.tree, p.head)
	if err != nil {
		return err
	}
	if err := p.keep(ctx, keptConflict, marked); err != nil {
		return err
	}
	p.outcome.Failure = core.FailedConflict
	p.outcome.Conflict = &core.Conflict{
		Onto: p.onto, Head: p.head, Marked: marked, Files: result.conflicts,
		Message: strings.TrimSpace(messageOf(unapplied)),
	}
	return naming(core.Say("landing.conflict").With("Branch", p.Order.Revision.Branch), result.conflicts)
}
