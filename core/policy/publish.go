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
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// A run's own push goes around landing. So it is serious, whatever the rules allow, if it would publish the owner's
// commits, or a change that landing would hold.

// IsAboutOutgoing reports whether a part's verdict is about what a push would publish. An answer about the command's
// words does not cover that.
func IsAboutOutgoing(part core.EvaluatedPart) bool {
	return strings.HasPrefix(part.Reason.ID, "confine.publishes_")
}

func (e *evaluator) evaluateOutgoing(text string, found *core.Outgoing) {
	var commits, files []string
	for _, commit := range found.Owners[:min(len(found.Owners), maxHits+1)] {
		commits = append(commits, commit.Hash[:7]+" "+oneLine(commit.Subject))
	}
	for _, name := range slices.Sorted(maps.Keys(found.Files)) {
		if len(files) <= maxHits && e.Sensitivity(name, func() []byte { return found.Files[name] }) != "" {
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
		return
	}
	e.add(findingAbout(core.Serious, text, reason))
}

// evaluateVisiblePush is for a push that goes through no door.
func (e *evaluator) evaluateVisiblePush(op shell.Operation) {
	dir := cmp.Or(op.Dir, e.realDir)
	hasDoor := e.sandbox.exists() && !e.leaving || e.action.Route == core.ThroughDoor
	if hasDoor || !isGit(op) || len(op.Canonical) < 2 || op.Canonical[1] != "push" || !e.copy.Holds(dir) {
		return
	}
	said := readPush(op.Canonical[2:])
	if said.has("--dry-run", "--delete") {
		return
	}
	ctx, cancel := context.WithDeadline(context.Background(), e.deadline)
	defer cancel()
	if found, err := e.findOutgoing(ctx, disk.FindRepo(dir).Root, said); err != nil {
		e.add(findingAbout(core.Serious, op.Text, core.Say("confine.publishes_unknown").Because(err)))
	} else {
		e.evaluateOutgoing(op.Text, found)
	}
}

func (e *evaluator) findOutgoing(ctx context.Context, root string, said push) (*core.Outgoing, error) {
	ask := outgoing.In(ctx, root)
	pushed, patterns := said.sources()
	// An earlier command of the script may commit what is there, or make the branch that is pushed.
	mayCommit := len(gitCallsIn(e.trace.Operations)) > 1
	if mayCommit {
		pushed = append(pushed, "HEAD")
	}
	list := func(patterns ...string) ([]string, error) {
		refs, err := ask(nil, append([]string{"for-each-ref", "--format=%(objectname)"}, patterns...)...)
		return strings.Fields(refs), err
	}
	if len(patterns) > 0 {
		matched, err := list(patterns...)
		if err != nil {
			return nil, err
		}
		pushed = append(pushed, matched...)
	}
	present, err := list(path.Join("refs/remotes", word.Show(said.remote)) + "/")
	if err != nil {
		return nil, err
	}
	found, err := outgoing.Find(ctx, outgoing.Push{
		Copy: e.copy.place, Root: root, Remote: word.Show(said.remote), Pushed: pushed, Present: present,
		History: ask, Contents: ask,
	})
	if err != nil || !mayCommit {
		return found, err
	}
	return found, e.addUncommitted(ctx, root, found)
}

// sources gives the revisions that a push names, and the folders of refs from which it may take any.
func (p push) sources() (revisions, folders []string) {
	switch {
	case p.has("--mirror"):
		folders = []string{"refs/"}
	case p.has("--all", "--branches"):
		folders = []string{"refs/heads/"}
	case p.has("--tags"):
		folders = []string{"refs/tags/"}
	case len(p.refspecs) == 0:
		revisions = []string{"HEAD"}
	}
	for _, refspec := range p.refspecs {
		source, _, _ := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		if !word.Known(source) || strings.ContainsAny(source, "*\n") || source == "" && refspec == ":" {
			revisions, folders = append(revisions, "HEAD"), append(folders, "refs/heads/", "refs/tags/")
		} else if source != "" && source[0] != '^' && source[0] != '-' {
			revisions = append(revisions, source)
		}
	}
	return revisions, folders
}

// addUncommitted adds the files that a commit made just before the push could have. A new one is added whole.
func (e *evaluator) addUncommitted(ctx context.Context, root string, found *core.Outgoing) error {
	repo, err := git.Open(root)
	if err != nil {
		return err
	}
	names, err := repo.Uncommitted(ctx)
	tracked, _ := e.tracked.In(root)
	for _, name := range names {
		file := filepath.Join(root, name)
		name, _ = paths.Below(e.copy.Root, file)
		added := found.Files[filepath.ToSlash(name)]
		if info, err := os.Lstat(file); err == nil && info.Mode().IsRegular() && !slices.Contains(tracked, file) {
			added = append(added, disk.ReadSmall(file)...)
		}
		found.Files[filepath.ToSlash(name)] = added
	}
	return err
}
