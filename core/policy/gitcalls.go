package policy

import (
	"os"
	"path/filepath"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// GitCall is one git command within an action.
type GitCall struct {
	Subcommand string
	// Dir is the real folder in which it runs. It is empty when that cannot be known.
	Dir string
	// Args are the words after the subcommand, with "…" for what cannot be known.
	Args []string
}

// GitCalls lists the git commands that an action could run, in order.
func GitCalls(action core.Action) []GitCall { return gitCallsIn(operationsOf(action)) }

func operationsOf(action core.Action) []shell.Operation {
	dir, err := filepath.Abs(action.Dir)
	if err != nil || action.Command == "" {
		return nil
	}
	home, _ := os.UserHomeDir()
	start := shell.Start{Dir: dir, RealDir: disk.Real(dir), Home: home, Deadline: time.Now().Add(timeLimit)}
	// A script that is too big to follow gives no operations.
	trace, _ := shell.Follow(action.Command, start)
	return trace.Operations
}

func gitCallsIn(operations []shell.Operation) (calls []GitCall) {
	for _, op := range operations {
		if len(op.Canonical) > 1 && op.Canonical[0] == "git" {
			call := GitCall{Subcommand: word.Show(op.Canonical[1]), Dir: op.Dir}
			for _, arg := range op.Canonical[2:] {
				call.Args = append(call.Args, word.Show(arg))
			}
			calls = append(calls, call)
		}
		calls = append(calls, gitCallsIn(op.Children)...)
	}
	return calls
}
