package host

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

func encodeProfile(profile core.Profile) *protocol.Profile {
	return &protocol.Profile{
		Name: profile.Name, Command: profile.Command, Args: profile.Args, Env: profile.Env,
		Observed: profile.Observed, Settings: &protocol.Settings{Json: profile.Settings},
	}
}

func encodeWork(profile core.Profile, work core.Work) *protocol.Work {
	encoded := &protocol.Work{
		Profile: encodeProfile(profile), Dir: work.Dir, Model: work.Model, Prompt: validUTF8(work.Prompt),
		Session: work.Session, MaxCost: float64(work.MaxCost), NoTools: work.NoTools, NativeDeny: work.NativeDeny,
		CommandTimeoutMs: work.CommandTimeout.Milliseconds(), SendsTells: work.Tells != nil,
	}
	if skill := work.Skill; skill != nil {
		encoded.Skill = &protocol.SkillCall{Name: skill.Name, Arguments: validUTF8(skill.Arguments)}
	}
	for _, command := range work.Commands {
		encoded.Commands = append(encoded.Commands, &protocol.ShellCommand{Line: command.Line, Ask: command.Ask})
	}
	if work.NoTools {
		return encoded
	}
	for _, server := range slices.Concat(profile.MCPServers, work.MCPServers) {
		encoded.McpServers = append(encoded.McpServers, &protocol.MCPServer{
			Name: server.Name, Command: server.Command, Args: server.Args, Env: server.Env,
			Url: server.URL, Headers: server.Headers,
		})
	}
	return encoded
}

func encodeBulletin(notification core.Notification) *protocol.Bulletin {
	encoded := &protocol.Bulletin{
		Key: notification.Key, Kind: string(notification.Kind), At: protocol.Millis(notification.At),
		Job: notification.Job, Title: validUTF8(notification.Title),
		Text: validUTF8(notification.Text), Html: validUTF8(notification.HTML), Silent: notification.Silent,
	}
	for _, file := range notification.Files {
		encoded.Files = append(encoded.Files, &protocol.File{Name: validUTF8(file.Name), Data: file.Data})
	}
	return encoded
}

func decodeSetup(setup *protocol.Setup) core.AgentSetup {
	return core.AgentSetup{
		Rules: core.Rules{Ask: decodeRules(setup.GetAsk()), Deny: decodeRules(setup.GetDeny())},
		Hooks: setup.GetHooks(), Private: setup.GetPrivate(), Steering: setup.GetSteering(),
		Version: validUTF8(setup.GetVersion()), Problem: validUTF8(setup.GetProblem()),
		EnforcesMaxCost: setup.GetEnforcesMaxCost(), EnforcesNativeDeny: setup.GetEnforcesNativeDeny(),
		ListsMCPTools: setup.GetListsMcpTools(), UsesShell: setup.GetUsesShell(),
		EditsAsCommand: setup.GetEditsAsCommand(), Programs: setup.GetPrograms(), State: setup.GetState(),
		Skills: setup.GetSkills(), Keys: setup.GetKeys(), Helpers: setup.GetHelpers(),
		Copied: setup.GetCopied(), Unseen: setup.GetUnseen(), MCPServers: decodePrograms(setup.GetMcpServers()),
		ProblemMayPass: setup.GetProblemMayPass(), ProjectServers: setup.GetProjectServers(),
		TakesTells: decodeTiming(setup.GetTakesTells()),
	}
}

func decodeTiming(sent string) core.TellTiming {
	if timing := core.TellTiming(sent); timing == core.InTurn || timing == core.BetweenTurns {
		return timing
	}
	return ""
}

func decodePrograms(sent []*protocol.MCPServer) (servers []core.MCPServer) {
	for _, server := range sent {
		servers = append(servers, core.MCPServer{
			Name: server.Name, Command: server.Command, Args: server.Args, Env: server.Env,
		})
	}
	return servers
}

func decodeRules(sent []*protocol.Rule) (rules []core.Rule) {
	for _, rule := range sent {
		rules = append(rules, core.Rule{Text: rule.Text, Source: rule.Source})
	}
	return rules
}

// decodeAction keeps every byte, since the policy must evaluate exactly what would run.
func decodeAction(sent *protocol.Action, commands []*protocol.ShellCommand) *core.Action {
	if sent == nil {
		return nil
	}
	action := &core.Action{
		Tool: sent.Tool, Dir: sent.Dir, Command: sent.Command, Paths: sent.Paths, Pattern: sent.Pattern,
		Glob: sent.Glob, URL: sent.Url, Diff: sent.Diff, Input: sent.Input, Listed: decodeListed(sent, commands),
	}
	for _, asked := range sent.Questions {
		question := core.Question{Text: asked.Text, Multiple: asked.Multiple}
		for _, option := range asked.Options {
			decoded := core.Option{Label: option.Label, Description: option.Description}
			question.Options = append(question.Options, decoded)
		}
		action.Questions = append(action.Questions, question)
	}
	return action
}

// decodeListed accepts a plugin's claim that an action is from the job's run list only if the list has that
// very command. One that the owner marked with ask cannot be passed off as plain.
func decodeListed(sent *protocol.Action, commands []*protocol.ShellCommand) core.ListedCommand {
	written := func(ask bool) bool {
		return slices.ContainsFunc(commands, func(c *protocol.ShellCommand) bool {
			return c.Line == sent.Command && c.Ask == ask
		})
	}
	switch {
	case sent.Tool != core.ToolBash || sent.Step == "":
		return ""
	case sent.Step == string(core.ListedPlain) && written(false):
		return core.ListedPlain
	case written(true):
		return core.ListedAsk
	}
	return ""
}

func decodeEvent(sent *protocol.Event, commands []*protocol.ShellCommand) core.AgentEvent {
	return core.AgentEvent{
		Session: sent.GetSession(), Said: validUTF8(sent.GetSaid()), Output: validUTF8(sent.GetOutput()),
		ToOwner:  validUTF8(sent.GetToOwner()),
		Finished: decodeAction(sent.GetFinished(), commands),
		Unasked:  decodeAction(sent.GetUnasked(), commands),
		Blocked:  decodeAction(sent.GetBlocked(), commands),
		Usage:    decodeUsage(sent.GetUsage()),
		Trouble:  decodeTrouble(sent.GetTrouble()),
		Heard:    core.TellID(sent.GetHeard()),
	}
}

func decodeTrouble(sent *protocol.Trouble) *core.AgentTrouble {
	if sent == nil {
		return nil
	}
	return &core.AgentTrouble{
		Kind: core.TroubleKind(sent.Kind), Subject: validUTF8(sent.Subject), Detail: validUTF8(sent.Detail),
	}
}

func decodeUsage(sent *protocol.Usage) *core.Usage {
	if sent == nil {
		return nil
	}
	usage := &core.Usage{
		Tokens: core.Tokens{
			Input: max(0, sent.InputTokens), CachedInput: max(0, sent.CachedInputTokens),
			Output: max(0, sent.OutputTokens),
		},
		Models: sent.Models, Subscription: sent.Subscription,
	}
	if core.Dollars(sent.Estimate).IsAmount() {
		usage.Estimate = core.Dollars(sent.Estimate)
	}
	if sent.Dollars != nil && core.Dollars(*sent.Dollars).IsAmount() {
		usage.Dollars = new(core.Dollars(*sent.Dollars))
	}
	return usage
}

func decodeResult(sent *protocol.Result) core.WorkResult {
	result := core.WorkResult{
		Summary: validUTF8(sent.GetSummary()), Detail: validUTF8(sent.GetDetail()),
		Failure: core.FailureKind(sent.GetFailure()), ExitStatus: int(sent.GetExitStatus()),
		LimitsModel: sent.GetLimitsModel(),
	}
	// A record cannot hold a year of five digits.
	if resets := protocol.Time(sent.GetResetsAt()); resets.Year() > 1970 && resets.Year() <= 9999 {
		result.ResetsAt = resets
	}
	switch result.Failure {
	case "", core.FailedUsageLimit, core.FailedLogin, core.FailedCredit, core.FailedProvider, core.FailedBudget,
		core.FailedSession, core.FailedConversation:
	default:
		result.Failure = core.FailedOther
	}
	return result
}
