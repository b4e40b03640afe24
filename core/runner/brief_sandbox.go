package runner

import (
	"fmt"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// addSandbox tells the agent what its sandbox holds, so that it does not mistake a boundary for a fault.
func (b *briefText) addSandbox(assignment core.Assignment, extras briefExtras) {
	if extras.sandbox.Level == "" {
		return
	}
	text := "Your commands run in a sandbox. It has the job's folder, the system's and the owner's toolchains " +
		"(read-only), and a home and a temporary folder of its own. It has none of the owner's credentials. " +
		"Work that you leave outside the job's folder is lost."
	if extras.sandbox.Level == core.LevelFull {
		text += " The network is reached through a proxy: a host that no rule names is put to the owner, " +
			"and the command's output says so."
		if ports := assignment.Sandbox.Ports; len(ports) > 0 {
			text += " These ports of the owner's localhost can be reached: " +
				strings.Trim(fmt.Sprint(ports), "[]") + "."
		}
	}
	text += " `git fetch`, `git push` and `gh` work as the rules allow, with the owner's login kept outside."
	if extras.hasTools {
		text += " For anything else that needs the owner's rights, use the `outside` tool, which wakes the owner " +
			"unless a rule names that very command."
	}
	b.add(text)
}
