package sdk

import (
	"iter"
	"time"

	"github.com/veglia-bot/veglia/plugins/sdk/protocol"
)

func decodeProfile(profile *protocol.Profile) Profile {
	return Profile{
		Name: profile.GetName(), Command: profile.GetCommand(), Args: profile.GetArgs(), Env: profile.GetEnv(),
		Observed: profile.GetObserved(), Settings: profile.GetSettings().GetJson(),
	}
}

func decodeWork(start *protocol.Work) Work {
	work := Work{
		Dir: start.Dir, Model: start.Model, Prompt: start.Prompt, Session: start.Session,
		MaxCost: start.MaxCost, NoTools: start.NoTools, NativeDeny: start.NativeDeny,
		CommandTimeout: time.Duration(start.CommandTimeoutMs) * time.Millisecond,
	}
	if skill := start.Skill; skill != nil {
		work.Skill = &SkillCall{Name: skill.Name, Arguments: skill.Arguments}
	}
	for _, command := range start.Commands {
		work.Commands = append(work.Commands, ShellCommand{Line: command.Line, Ask: command.Ask})
	}
	for _, server := range start.McpServers {
		work.MCPServers = append(work.MCPServers, MCPServer{
			Name: server.Name, Command: server.Command, Args: server.Args, Env: server.Env,
			URL: server.Url, Headers: server.Headers,
		})
	}
	if inside := start.Sandbox; inside != nil {
		work.Sandbox = &Sandbox{Shell: inside.Shell, SharedTemp: inside.SharedTemp, PrivateTemp: inside.PrivateTemp}
	}
	return work
}

func decodeBulletin(sent *protocol.Bulletin) Bulletin {
	bulletin := Bulletin{
		Key: sent.GetKey(), Kind: sent.GetKind(), At: protocol.Time(sent.GetAt()), Job: sent.GetJob(),
		Title: sent.GetTitle(), Text: sent.GetText(), HTML: sent.GetHtml(), Silent: sent.GetSilent(),
	}
	for _, file := range sent.GetFiles() {
		bulletin.Files = append(bulletin.Files, File{Name: file.Name, Data: file.Data})
	}
	return bulletin
}

func encodeSetup(setup Setup) *protocol.Setup {
	return &protocol.Setup{
		Ask: encodeRules(setup.Ask), Deny: encodeRules(setup.Deny), Hooks: setup.Hooks,
		Private: setup.Private, Steering: setup.Steering, Version: clip(setup.Version), Problem: clip(setup.Problem),
		EnforcesMaxCost: setup.EnforcesMaxCost, EnforcesNativeDeny: setup.EnforcesNativeDeny,
		ListsMcpTools: setup.ListsMCPTools, UsesShell: setup.UsesShell, EditsAsCommand: setup.EditsAsCommand,
		Programs: setup.Programs, State: setup.State, Skills: setup.Skills, Keys: setup.Keys, Helpers: setup.Helpers,
		Copied: setup.Copied, Unseen: setup.Unseen, McpServers: encodePrograms(setup.MCPServers),
		ProblemMayPass: setup.ProblemMayPass, ProjectServers: setup.ProjectServers,
		TakesTells: string(setup.TakesTells),
	}
}

func encodePrograms(servers []MCPServer) (encoded []*protocol.MCPServer) {
	for _, server := range servers {
		encoded = append(encoded, &protocol.MCPServer{
			Name: server.Name, Command: server.Command, Args: server.Args, Env: server.Env,
		})
	}
	return encoded
}

func encodeRules(rules []Rule) (encoded []*protocol.Rule) {
	for _, rule := range rules {
		encoded = append(encoded, &protocol.Rule{Text: rule.Text, Source: rule.Source})
	}
	return encoded
}

func encodeAction(action *Action) *protocol.Action {
	if action == nil {
		return nil
	}
	encoded := &protocol.Action{
		Tool: action.Tool, Dir: action.Dir, Command: action.Command, Paths: action.Paths, Pattern: action.Pattern,
		Glob: action.Glob, Url: action.URL, Diff: action.Diff, Input: action.Input, Step: string(action.Step),
	}
	for _, question := range action.Questions {
		asked := &protocol.Question{Text: question.Text, Multiple: question.Multiple}
		for _, option := range question.Options {
			asked.Options = append(asked.Options, &protocol.Option{
				Label: option.Label, Description: option.Description,
			})
		}
		encoded.Questions = append(encoded.Questions, asked)
	}
	return encoded
}

// encodeEvent gives one event, or several when its output is long.
func encodeEvent(event Event) iter.Seq[*protocol.Event] {
	return func(yield func(*protocol.Event) bool) {
		output := event.Output
		for len(output) > maxOutput {
			end := runeStart(output, maxOutput)
			if !yield(&protocol.Event{Output: output[:end]}) {
				return
			}
			output = output[end:]
		}
		yield(&protocol.Event{
			Session: clip(event.Session), Said: clip(event.Said), Output: output, ToOwner: clip(event.ToOwner),
			Finished: shortAction(encodeAction(event.Finished)),
			Unasked:  shortAction(encodeAction(event.Unasked)),
			Blocked:  shortAction(encodeAction(event.Blocked)),
			Usage:    encodeUsage(event.Usage),
			Trouble:  encodeTrouble(event.Trouble),
			Heard:    event.Heard,
		})
	}
}

func encodeTrouble(trouble *Trouble) *protocol.Trouble {
	if trouble == nil {
		return nil
	}
	return &protocol.Trouble{
		Kind: clip(string(trouble.Kind)), Subject: clip(trouble.Subject), Detail: clip(trouble.Detail),
	}
}

func encodeUsage(usage *Usage) *protocol.Usage {
	if usage == nil {
		return nil
	}
	return &protocol.Usage{
		InputTokens: usage.Tokens.Input, CachedInputTokens: usage.Tokens.CachedInput, OutputTokens: usage.Tokens.Output,
		Models: usage.Models, Dollars: usage.Dollars, Estimate: usage.Estimate, Subscription: usage.Subscription,
	}
}

func encodeResult(result Result) *protocol.Result {
	return &protocol.Result{
		Summary: clip(result.Summary), Failure: string(result.Failure), Detail: clip(result.Detail),
		ResetsAt: protocol.Millis(result.ResetsAt), ExitStatus: int32(result.ExitStatus),
		LimitsModel: result.LimitsModel,
	}
}
