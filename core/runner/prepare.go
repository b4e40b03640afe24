package runner

import (
	"github.com/veglia-bot/veglia/core"
)

// toolServerName makes the tools' names begin with core.OwnToolPrefix.
const toolServerName = "veglia"

// prepare lays out what the agent needs, and words its first message.
func (r *run) prepare(dir string) (core.Work, error) {
	assignment := r.assignment
	work := core.Work{
		Dir: dir, Model: assignment.Model, Prompt: assignment.Prompt, Commands: assignment.Commands,
		Session: assignment.Session, MaxCost: assignment.MaxCost, NoTools: assignment.Bare,
	}
	if assignment.Bare {
		return work, nil
	}
	r.notes.open(assignment.NotesFile)
	r.watchCheckout(dir)
	if len(assignment.Commands) > 0 {
		return work, nil
	}
	work.NativeDeny = r.judge.nativeDeny()
	uploads, err := ReadUploads(assignment.Uploads)
	if err != nil {
		return work, err
	}
	files, err := r.scratch.place(append(uploads, assignment.Files...))
	if err != nil {
		return work, err
	}
	if command := r.runner.parts.ToolServer; len(command) > 0 {
		work.MCPServers = []core.MCPServer{{
			Name: toolServerName, Command: command[0], Args: command[1:],
			Env: []string{core.CredentialVariable + "=" + r.credential},
		}}
	}
	around := surroundings{files: files, hasTools: work.MCPServers != nil, inGit: r.checkout != nil}
	work.Prompt = r.secrets.mask(firstMessage(assignment, around))
	return work, nil
}
