package runner

import (
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// toolServerName makes the tools' names begin with core.OwnToolPrefix.
const toolServerName = "veglia"

// prepare begins to watch the notes file and the checkout, and builds what the agent is asked to do. The
// files are the paths of the owner's uploads.
func (r *run) prepare(files []string) core.Work {
	assignment := r.assignment
	work := core.Work{
		Dir: r.dir, Model: assignment.Model, Prompt: assignment.Prompt, Commands: assignment.Commands,
		Session: assignment.Session, MaxCost: assignment.MaxCost, NoTools: assignment.Bare,
		CommandTimeout: assignment.Timeout,
	}
	if assignment.Bare {
		return work
	}
	r.notes.open(assignment)
	r.openNotesInCopy()
	if r.copy == nil {
		r.watchCheckout()
	}
	if len(assignment.Commands) > 0 {
		return work
	}
	work.NativeDeny = r.evaluator.nativeDeny()
	if command := r.runner.parts.ToolServer; len(command) > 0 {
		work.MCPServers = r.reachable([]core.MCPServer{{
			Name: toolServerName, Command: command[0], Args: command[1:],
			Env: []string{core.CredentialVariable + "=" + r.credential},
		}})
	}
	if len(assignment.Brief.HandOff) > maxQuote {
		r.troubles.addAlways(core.Say("runner.hand_off_cut").Counting(maxQuote >> 10))
	}
	extras := briefExtras{files: files, hasTools: work.MCPServers != nil, inGit: r.checkout != nil, sandbox: r.view}
	if r.copy != nil {
		extras.inGit, extras.inCopy, extras.branch = true, true, r.copy.Branch()
		extras.failedSetup = r.failedSetup
	}
	work.Prompt = r.secrets.mask(firstMessage(assignment, extras))
	// A run that goes on with a conversation has the skill's text already.
	if !assignment.PromptIsAgents && (assignment.Brief.Handover == nil || assignment.Session == "") {
		work.Skill = skillIn(r.secrets.mask(assignment.Prompt))
	}
	return work
}

var skillCall = core.LazyRegexp(`(?s)^/([\pL\pN][\pL\pN_:.-]*)(?:\s+(.*))?$`)

// skillIn gives nil for a prompt that does not have the form "/name arguments".
func skillIn(prompt string) *core.SkillCall {
	parts := skillCall().FindStringSubmatch(strings.TrimSpace(prompt))
	if parts == nil {
		return nil
	}
	return &core.SkillCall{Name: strings.TrimRight(parts[1], ".:"), Arguments: parts[2]}
}
