package policy

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Under Local a run may throw away its own uncommitted work. What is not its own stays protected.

// uncommittedNow is Scope.OthersWork for a run that would start at this moment.
func (p *Policy) uncommittedNow() (names []string, known bool) {
	repo, err := git.Open(p.anchors.Dir)
	if err != nil {
		return nil, false
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	names, err = repo.Uncommitted(ctx)
	return names, err == nil
}

// stashes reports whether a command takes uncommitted work out of the checkout.
func stashes(op shell.Operation) bool {
	if !isGit(op) || op.ReadOnly || len(op.Canonical) < 2 || op.Canonical[1] != "stash" {
		return false
	}
	return len(op.Canonical) == 2 || !slices.Contains([]string{"pop", "apply"}, op.Canonical[2])
}

// mayTouchOthersWork reports whether a git command that discards or stashes could take work that is not the run's.
func (e *evaluator) mayTouchOthersWork(op shell.Operation) bool {
	if op.Dir != "" && !e.sandbox.mayBeRunsWork(e.anchors.Case.Key(op.Dir)) {
		return false
	}
	if e.copy.Holds(op.Dir) && slices.Equal(op.AllowForm, op.Canonical) {
		// A private copy has nothing of the owner's that their checkout lacks.
		return false
	}
	root := disk.FindRepo(e.anchors.Dir).Root
	if op.Dir == "" || disk.FindRepo(op.Dir).Root != root || !touchesOnlyUncommitted(op) {
		return true
	}
	others, known := e.othersWork()
	return !known || slices.ContainsFunc(others, func(name string) bool {
		return e.mayName(op, e.anchors.Case.Key(filepath.Join(root, name)))
	})
}

// touchesOnlyUncommitted reports whether a command leaves commits, stashes and ignored files alone.
func touchesOnlyUncommitted(op shell.Operation) bool {
	// An option such as --work-tree makes it work elsewhere.
	if !slices.Equal(op.AllowForm, op.Canonical) {
		return false
	}
	args := op.Canonical[2:]
	hasOption := func(options ...string) bool {
		return slices.ContainsFunc(options, func(option string) bool {
			return word.MatchArgs([]string{option}, args) != word.No
		})
	}
	switch op.Canonical[1] {
	case "checkout", "restore", "switch":
		return !hasOption("-B", "-C", "--force-create", "--recurse-submodules")
	case "clean":
		return !hasOption("-x", "-X")
	case "stash":
		return op.Danger == "" && !hasOption("-a", "--all")
	case "reset":
		return !slices.ContainsFunc(args, func(arg string) bool {
			return !slices.Contains([]string{"--hard", "-q", "--quiet", "HEAD"}, arg)
		})
	}
	return false
}

// mayName reports whether a command applies to a file. One that names no file applies to all.
func (e *evaluator) mayName(op shell.Operation, key string) bool {
	forces := word.MatchArgs([]string{"-f"}, op.Canonical[2:]) != word.No || slices.Contains(op.Canonical, "--force")
	return len(op.Files) == 0 || forces || slices.ContainsFunc(op.Files, func(access command.Access) bool {
		isPattern := !word.Known(access.Path) || strings.ContainsAny(access.Path, `*?[:\`)
		return isPattern || paths.Within(e.anchors.Case.Key(disk.Abs(op.Dir, access.Path)), key)
	})
}
