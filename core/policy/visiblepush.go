package policy

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/outgoing"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// keepsBranches lists the git commands that write, and leave HEAD and the local branches and tags where they are.
var keepsBranches = []string{"push", "add", "fetch", "remote", "ls-remote", "config"}

// VisiblePush is a git push that an action spells out, and that would move a ref of the remote to some commit.
type VisiblePush struct {
	said      push
	text, dir string
	// earlier are the commands before it that may move a local ref.
	earlier []shell.Operation
}

// VisiblePushes lists an action's pushes from the repository at root, or from one of its worktrees.
func VisiblePushes(action core.Action, root string) []VisiblePush {
	_, common := repositoryOf(root)
	return slices.DeleteFunc(visiblePushesIn(operationsOf(action), action.Dir), func(one VisiblePush) bool {
		_, itsCommon := repositoryOf(one.dir)
		// An earlier command may make a worktree of a folder that is in no repository.
		return itsCommon != common && (itsCommon != "" || one.IsPredictable())
	})
}

// visiblePushesIn takes a command whose folder is unknown to run in dir.
func visiblePushesIn(operations []shell.Operation, dir string) (pushes []VisiblePush) {
	var earlier []shell.Operation
	var visit func([]shell.Operation)
	visit = func(operations []shell.Operation) {
		for _, op := range operations {
			switch subcommand := gitSubcommandOf(op); {
			case len(op.Children) > 0:
				visit(op.Children)
			case subcommand == "push":
				if said := readPush(op.Canonical[2:]); !said.has("--dry-run", "--delete") {
					pushes = append(pushes, VisiblePush{said, op.Text, cmp.Or(op.Dir, dir), earlier})
				}
			case op.Kind == shell.Command && !op.ReadOnly && !slices.Contains(keepsBranches, subcommand):
				earlier = append(earlier, op)
			}
		}
	}
	visit(operations)
	return pushes
}

// gitSubcommandOf is empty for any other program.
func gitSubcommandOf(op shell.Operation) string {
	if len(op.Canonical) < 2 || op.Canonical[0] != "git" {
		return ""
	}
	return op.Canonical[1]
}

// IsPredictable reports whether the push will find the local refs as they are before the action runs.
func (v VisiblePush) IsPredictable() bool { return len(v.earlier) == 0 }

// Tips gives the commits that the push names now. Of those that it takes only as one ref among many, as with --tags,
// it leaves out those that the remote has.
func (v VisiblePush) Tips(ctx context.Context) ([]string, error) {
	ask := outgoing.In(ctx, v.dir)
	revisions, folders := v.said.sources()
	tips, err := commitsNamed(ask, revisions)
	if err != nil || len(folders) == 0 {
		return tips, err
	}
	refs, err := ask(nil, append([]string{"for-each-ref", "--format=%(objectname)"}, folders...)...)
	if err != nil {
		return nil, err
	}
	matched, err := commitsNamed(ask, strings.Fields(refs))
	if err != nil || len(matched) == 0 {
		return tips, err
	}
	remotes := "--remotes=" + path.Join(word.Show(v.said.remote), "*")
	unpublished, err := ask(matched, "rev-list", "--stdin", "--not", remotes, "--")
	isPublished := func(commit string) bool { return !strings.Contains(unpublished, commit) }
	return core.Unique(append(tips, slices.DeleteFunc(matched, isPublished)...)), err
}

// commitsNamed leaves out the revisions that name no commit.
func commitsNamed(ask outgoing.Git, revisions []string) ([]string, error) {
	if len(revisions) == 0 {
		return nil, nil
	}
	listing, err := ask(revisions, "rev-list", "--ignore-missing", "--no-walk", "--stdin", "--")
	return strings.Fields(listing), err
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
		} else if mayBeRevision(source) {
			revisions = append(revisions, source)
		}
	}
	return revisions, folders
}

// mayBeRevision is false for the words that git would read as an option, an exclusion or a range.
func mayBeRevision(text string) bool {
	return text != "" && word.Known(text) && !strings.ContainsAny(text[:1], "^-") && !strings.Contains(text, "..") &&
		!strings.Contains(text, "\n")
}
