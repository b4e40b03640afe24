package mcp

import (
	"errors"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// outsideTool is listed only for a run that has a sandbox.
const outsideTool = "outside"

func (t runTools) addOutside() {
	forward[outsideArguments](t, outsideTool,
		"Run one shell command outside your sandbox, with the owner's rights, logins and network, and return its "+
			"output. Unless a rule names that very command, the owner is woken to approve it, and may not answer. "+
			"Use it only when your task needs what the sandbox lacks, such as publishing a package. "+
			"Never use it to read files, to fetch or push with git, or to get around a refusal. "+
			"Give the one command that needs those rights, and do the rest with your shell tool.")
}

type outsideArguments struct {
	Command string `json:"command"`
	Dir     string `json:"dir,omitempty"`
}

func (outsideArguments) descriptions() map[string]string {
	return map[string]string{
		"command": "The command, for bash. It gets no input, and does not see the sandbox's home or temporary folder.",
		"dir":     "The folder in which it runs. The default is the job's, and a relative path starts there.",
	}
}

func (a outsideArguments) call() (core.ToolCall, error) {
	if strings.TrimSpace(a.Command) == "" {
		return core.ToolCall{}, errors.New("give a command")
	}
	return core.ToolCall{Outside: new(core.OutsideCall(a))}, nil
}
