package sandbox

import (
	"context"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// updatingCommands are those of git that bring the whole checkout to another commit.
var updatingCommands = []string{
	"am", "bisect", "checkout", "cherry-pick", "merge", "pull", "rebase", "reset", "revert", "stash", "switch",
}

// offerCheckoutUpdates is for a job whose folder is below the top of its checkout. Its commands can only read the rest.
// Git would then move HEAD and leave the files there behind, and the next commit would undo other people's work. So a
// git that updates the checkout runs in a box in which all of it is writable.
func (s *sandbox) offerCheckoutUpdates() error {
	if s.git.before == nil || s.git.before.Own == nil || s.spec.Reach.ReadOnly {
		return nil
	}
	root, program := s.git.before.Own.Root, s.findProgram("git")
	if root == s.dir || s.commandLayout.deciding(root).Kind != box.ReadOnly {
		return nil
	}
	_, err := s.commandShims.offer("git", func(ctx context.Context, c call) (shim.Reply, error) {
		if !slices.Contains(updatingCommands, subcommandOf(c.Args)) || !paths.Within(root, c.Dir) {
			return shim.Reply{Exec: program}, nil
		}
		l := s.copyOfCommandLayout()
		l.put(box.Writable, root, root)
		l.guardAll(box.ReadOnly, slices.Concat(s.ownFiles(), s.spec.Reach.Frozen, s.git.before.Guarded))
		place, err := s.nest(l, box.Spec{Socket: s.commandShims.shown(shim.SocketName)})
		if err != nil {
			return shim.Reply{}, err
		}
		defer place.End()
		return c.runIn(ctx, place, wire.Command{Path: program, Args: c.Args, Env: c.Env, Dir: c.Dir})
	})
	return err
}

// subcommandOf skips git's own options.
func subcommandOf(args []string) string {
	for i := 1; i < len(args); i++ {
		if args[i] == "-C" || args[i] == "-c" {
			i++
		} else if !strings.HasPrefix(args[i], "-") {
			return args[i]
		}
	}
	return ""
}
