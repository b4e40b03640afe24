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
	// Dir is the real folder in which it runs. It is empty when that cannot be known.
	Subcommand, Dir string
	// Args are the words after the subcommand, with "…" for what cannot be known.
	Args []string
}

// GitCalls lists the git commands that an action could run, in order.
func GitCalls(action core.Action) []GitCall {
	dir, err := filepath.Abs(action.Dir)
	if err != nil || action.Command == "" {
		return nil
	}
	home, _ := os.UserHomeDir()
	trace, _ := shell.Follow(action.Command, shell.Start{Dir: dir, RealDir: disk.Real(dir), Home: home, Deadline: time.Now().Add(timeLimit)})
	return gitCallsIn(trace.Steps)
}

func gitCallsIn(steps []shell.Step) (calls []GitCall) {
	for _, step := range steps {
		if len(step.Bare) > 1 && step.Bare[0] == "git" {
			call := GitCall{Subcommand: word.Show(step.Bare[1]), Dir: step.Dir}
			for _, arg := range step.Bare[2:] {
				call.Args = append(call.Args, word.Show(arg))
			}
			calls = append(calls, call)
		}
		calls = append(calls, gitCallsIn(step.Steps)...)
	}
	return calls
}
