package copies

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git"
)

// commit is what is read of one.
type commit struct {
	hash, committer, subject string
	parents                  []string
}

// readLog lists what head leads to and base does not, parents first.
func readLog(ctx context.Context, repo git.Trusted, head, base string) (commits []commit, _ error) {
	if head == base {
		return nil, nil
	}
	const longestSubject = "%<(500,trunc)%s"
	listing, err := repo.Output(ctx, "", "log", "-z", "--topo-order", "--reverse", "--encoding=UTF-8",
		"--format=%H%n%P%n%ce%n"+longestSubject, head, "^"+base, "--")
	for _, entry := range git.Fields(listing) {
		if lines := strings.SplitN(entry, "\n", 4); len(lines) == 4 {
			commits = append(commits, commit{
				hash: lines[0], parents: strings.Fields(lines[1]), committer: lines[2],
				subject: strings.ToValidUTF8(strings.TrimSpace(lines[3]), "\uFFFD"),
			})
		}
	}
	return commits, err
}

// history tells whose the commits in a part are.
type history struct {
	*reading
	// now is the owner's repository, after the remote was asked.
	now snapshot
	// isUnchecked says that the copy's remote-tracking refs have moved, and the remote could not be asked.
	isUnchecked bool
	// isBroken says that a ref names a commit which is missing or unsound.
	isBroken bool
	// tips are the commits of the branches, tags and stashes that the run made or moved, by the names under which they
	// are kept.
	tips refs
	// inherited are the squad's commits of earlier runs.
	inherited set
	// isNew are the commits that the owner lacked when the copy was built, and isPrivate those that they and their
	// remotes still lack.
	isNew, isPrivate set
}

// readCommits takes all commits of a part into its mirror. It drops from the reading what cannot be taken.
func (r *reading) readCommits(ctx context.Context, inherited set) (*history, error) {
	r.readHead(ctx)
	r.readHistory()
	h := &history{reading: r, inherited: inherited, tips: maps.Clone(r.extras)}
	if err := h.readOwner(ctx); err != nil {
		return nil, err
	}
	for _, name := range r.refs.names() {
		if branch, isBranch := strings.CutPrefix(name, branchRefs); isBranch && r.refs[name] != r.Refs[name] {
			h.tips[branch] = r.refs[name]
		} else if tag, isTag := strings.CutPrefix(name, tagRefs); isTag && r.refs[name] != r.Refs[name] {
			h.tips["tag-"+tag] = r.refs[name]
		}
	}
	wanted := h.tips.hashes()
	if r.head != "" {
		wanted = append(wanted, r.head)
	}
	taken, err := r.takeCommits(ctx, union(wanted))
	if err != nil {
		return nil, err
	}
	for name, hash := range h.tips {
		if h.tips[name] = taken[hash]; taken[hash] == "" {
			h.isBroken = true
			delete(h.tips, name)
		}
	}
	r.head = taken[r.head]
	h.isBroken = h.isBroken || r.head == ""
	return h, h.sort(ctx)
}

// readOwner brings the mirror up to date. If the run's git has seen the remote move, it first asks the remote itself.
func (h *history) readOwner(ctx context.Context) (err error) {
	if h.now, err = h.Source.read(ctx, h.slot.environ); err != nil {
		// The work can be kept in the mirror alone. Handing it over will tell of this.
		h.now = snapshot{source: h.Source, refs: h.Refs}
		return ctx.Err()
	}
	if h.askRemotes(ctx) {
		fetched, err := h.Source.readRefs(ctx, h.slot.environ)
		if err != nil {
			return err
		}
		h.now.refs = fetched.refs
	}
	return h.slot.store.update(ctx, h.Mirror, h.now, h.Head)
}

func (h *history) askRemotes(ctx context.Context) (asked bool) {
	const mostNamed = 50
	for _, remote := range h.now.remotes() {
		var moved []string
		for name, hash := range h.refs.under(tracking(remote, "")) {
			branch := strings.TrimPrefix(name, tracking(remote, ""))
			if hash != h.Refs[name] && hash != h.now.refs[name] && git.IsRefName(branch) {
				moved = append(moved, branch)
			}
		}
		if len(moved) == 0 {
			continue
		}
		if len(moved) > mostNamed {
			moved = []string{""}
		}
		asked = true
		fetch := func() error { return h.Source.fetchBranches(ctx, h.slot.environ, remote, moved) }
		if err := h.slot.store.locks.with(ctx, "fetch "+h.Source.CommonDir, fetch); err != nil {
			h.isUnchecked = true
			h.slot.trouble(core.Say("copies.not_fetched").With("Remote", remote).With("Dir", h.Source.Root).
				Because(err))
		}
	}
	return asked
}

// allTips are HEAD and the tips.
func (h *history) allTips() []string {
	return slices.DeleteFunc(union(h.tips.hashes(), []string{h.head}), func(hash string) bool { return hash == "" })
}

func (h *history) sort(ctx context.Context) (err error) {
	if h.isNew, err = h.walk(ctx, h.allTips(), h.Refs.hashes()); err != nil || len(h.isNew) == 0 {
		return err
	}
	h.isPrivate, err = h.walk(ctx, h.allTips(), append(h.Refs.hashes(), h.now.refs.hashes()...))
	return err
}

// walk gives the commits that tips lead to and known does not.
func (h *history) walk(ctx context.Context, tips, known []string) (set, error) {
	isKnown := setOf(known)
	if !slices.ContainsFunc(tips, func(hash string) bool { return !isKnown[hash] }) {
		return set{}, nil
	}
	listing, err := h.repo.Output(ctx, revisions(tips, known), "rev-list", "--ignore-missing", "--stdin")
	return setOf(strings.Fields(listing)), err
}

// isOwn reports whether a commit is the squad's. One that nobody else has is. For one that is on a remote, only the
// copy's reflog can tell a push from a pull; without one, the committer's address decides.
func (h *history) isOwn(one commit) bool {
	if h.inherited[one.hash] || h.isPrivate[one.hash] {
		return true
	}
	return h.isNew[one.hash] && h.isMadeHere(one)
}

func (h *history) isMadeHere(one commit) bool {
	_, isMade := h.made[one.hash]
	return isMade || h.lostReflog && one.committer != "" && one.committer == h.AuthorEmail
}

func (h *history) hasWork(tip string) bool { return h.isOwn(commit{hash: tip}) }
