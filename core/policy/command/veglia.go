package command

import (
	"slices"
)

// Control says who may use a command that reaches Veglia itself.
type Control int

const (
	// Anyone is for a command that does not reach Veglia, or only prints its version or help.
	Anyone Control = iota
	// RunListOnly may be used by a command that the owner wrote in a job's run list, and not by an agent.
	RunListOnly
	// OwnerOnly is denied to every run.
	OwnerOnly
)

// describeVeglia lets a job's run list use the commands that the daemon's socket accepts from it, and the checks that
// need no daemon.
func describeVeglia(call Call) Effect {
	a := options("* --config= --from=").parse(call.args())
	verbs := append(slices.Clip(a.operands), "", "")
	switch {
	case len(a.operands) == 0 && !a.mayHideOption, among("version help", verbs[0]):
		return Effect{ReadOnly: true}
	case among("backup check next policy", verbs[0]), verbs[0] == "mail" && verbs[1] == "send":
		return Effect{Control: RunListOnly}
	}
	return Effect{Control: OwnerOnly}
}
