package policy

import (
	"cmp"
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/outgoing"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// A run's own push goes around landing. So it is serious, whatever the rules allow, if it would publish the owner's
// commits, or a change that landing would hold.

// Withholds reports whether a push is serious because of what it would publish. An answer about a command's words does
// not cover that.
func (p *Policy) Withholds(found *core.Outgoing) bool { return p.outgoingFinding("", found).isSet() }

func (e *evaluator) evaluateOutgoing(text string, found *core.Outgoing) {
	if serious := e.outgoingFinding(text, found); serious.isSet() {
		e.add(serious)
	}
}

func (p *Policy) outgoingFinding(text string, found *core.Outgoing) finding {
	var commits, files []string
	for _, commit := range found.Owners[:min(len(found.Owners), maxHits+1)] {
		commits = append(commits, commit.Hash[:7]+" "+oneLine(commit.Subject))
	}
	for _, name := range slices.Sorted(maps.Keys(found.Files)) {
		if len(files) <= maxHits && p.Sensitivity(name, func() []byte { return found.Files[name] }) != "" {
			files = append(files, oneLine(name))
		}
	}
	reason := core.Say("confine.publishes_owners").Counting(len(found.Owners)).
		With("Commits", sentenceOn(commits, "%s"))
	switch {
	case len(commits) > 0 && len(files) > 0:
		reason = core.Say("confine.publishes_both").WithPhrase("Owners", reason.With("Part", oneLine(text))).
			With("Files", sentenceOn(files, "%s"))
	case len(files) > 0:
		reason = core.Say("confine.publishes_sensitive").With("Files", sentenceOn(files, "%s"))
	case len(commits) == 0:
		return finding{}
	}
	return findingAbout(core.Serious, text, reason)
}

// evaluateVisiblePushes is for the pushes that go through no door.
func (e *evaluator) evaluateVisiblePushes() {
	hasDoor := e.sandbox.exists() && !e.leaving || e.action.Route == core.ThroughDoor
	if hasDoor || e.copy.place.IsZero() {
		return
	}
	ctx, cancel := context.WithDeadline(context.Background(), e.deadline)
	defer cancel()
	for _, one := range visiblePushesIn(e.trace.Operations, e.realDir) {
		if found, err := e.findOutgoing(ctx, one); err != nil {
			e.add(findingAbout(core.Serious, one.text, core.Say("confine.publishes_unknown").Because(err)))
		} else if found != nil {
			e.evaluateOutgoing(one.text, found)
		}
	}
}

// findOutgoing gives nil for a push from a repository that is no part of the copy.
func (e *evaluator) findOutgoing(ctx context.Context, one VisiblePush) (*core.Outgoing, error) {
	top, common := repositoryOf(one.dir)
	root := top
	if _, copysCommon := repositoryOf(e.copy.Root); common == copysCommon {
		root = e.copy.Root
	}
	if !e.copy.Holds(root) {
		return nil, nil
	}
	ask, remote := outgoing.In(ctx, top), word.Show(one.said.remote)
	pushed, err := one.Tips(ctx)
	present, listErr := ask(nil, "for-each-ref", "--format=%(objectname)", path.Join("refs/remotes", remote)+"/")
	if err := cmp.Or(err, listErr); err != nil {
		return nil, err
	}
	found, err := outgoing.Find(ctx, outgoing.Push{
		Copy: e.copy.place, Root: root, Remote: remote, Pushed: append(pushed, one.earlierRevisions()...),
		Present: strings.Fields(present), History: ask, Contents: ask,
	})
	if err != nil || one.IsPredictable() {
		return found, err
	}
	return found, e.addUncommitted(ctx, top, root, found)
}

// takesRevisions lists the git commands that can put the commits which they name on a branch or under a tag.
var takesRevisions = []string{"merge", "rebase", "cherry-pick", "checkout", "switch", "reset", "branch", "tag"}

// earlierRevisions gives what the commands before a push may add to it.
func (v VisiblePush) earlierRevisions() (revisions []string) {
	for _, op := range v.earlier {
		if revisions = append(revisions, "HEAD"); slices.Contains(takesRevisions, gitSubcommandOf(op)) {
			revisions = append(revisions, op.Canonical[2:]...)
		}
	}
	return slices.DeleteFunc(revisions, func(text string) bool { return !mayBeRevision(text) })
}

// addUncommitted adds the files of the worktree at top that a commit made just before the push could have. An untracked
// one is added whole. root is the top of that repository in the copy.
func (e *evaluator) addUncommitted(ctx context.Context, top, root string, found *core.Outgoing) error {
	repo, err := git.Open(top)
	if err != nil {
		return err
	}
	names, err := repo.Uncommitted(ctx)
	added := map[string][]byte{}
	if err := cmp.Or(err, outgoing.AddUncommitted(outgoing.In(ctx, top), added)); err != nil {
		return err
	}
	tracked, _ := e.tracked.In(top)
	folder, _ := paths.Below(e.copy.Root, root)
	for _, name := range names {
		file, inCopy := filepath.Join(top, name), path.Join(filepath.ToSlash(folder), name)
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && !slices.Contains(tracked, file) {
			added[name] = []byte(disk.ReadSmall(file))
		}
		found.Files[inCopy] = append(found.Files[inCopy], added[name]...)
	}
	return nil
}
