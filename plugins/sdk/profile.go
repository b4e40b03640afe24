package sdk

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"strings"
)

// Profile is an entry under agents in the owner's config.
type Profile struct {
	Name string
	// Command is the agent's program. It is empty when the owner named none.
	Command string
	Args    []string
	// Env holds NAME=value entries that are added to the agent's environment.
	Env []string
	// Observed says that the owner accepts an agent that decides by itself what to ask.
	Observed bool
	Settings Settings
}

// Cmd prepares the profile's program, or defaultCommand if it names none, with the profile's environment. The
// profile's arguments come before args.
func (p Profile) Cmd(ctx context.Context, defaultCommand string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, cmp.Or(p.Command, defaultCommand), slices.Concat(p.Args, args)...)
	cmd.Env = append(os.Environ(), p.Env...)
	return cmd
}

// OriginalDirVariable is in a profile's Env for a run that works in a private copy. It has the real path of the job's
// folder in the owner's checkout, by which the agent's own settings know the project. A sandbox does not show it.
const OriginalDirVariable = "VEGLIA_ORIGINAL_DIR"

// Getenv is a variable as the agent's program will see it.
func (p Profile) Getenv(name string) string {
	for _, entry := range slices.Backward(p.Env) {
		if value, found := strings.CutPrefix(entry, name+"="); found {
			return value
		}
	}
	return os.Getenv(name)
}
