package claude

import (
	"encoding/json"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// toolCall is one use of a tool, as Claude Code spells it.
type toolCall struct {
	tool  string
	input json.RawMessage
	dir   string
}

// arguments are a tool's input, or settings, by exact key. A struct would also match "COMMAND" to "command",
// and so could evaluate another value than the one that Claude Code uses.
type arguments map[string]json.RawMessage

func (c toolCall) arguments() arguments {
	var all arguments
	_ = json.Unmarshal(c.input, &all) // An action without its arguments is never allowed by a rule.
	return all
}

func (a arguments) text(key string) (text string) {
	_ = json.Unmarshal(a[key], &text)
	return text
}

func (a arguments) paths(key string) []string {
	if path := a.text(key); path != "" {
		return []string{path}
	}
	return nil
}

// action is the call as the policy and the owner see it.
func (c toolCall) action() sdk.Action {
	action := c.actionWithoutDiff()
	if c.tool == sdk.ToolWrite || c.tool == sdk.ToolEdit {
		action.Diff = c.diff()
	}
	return action
}

// actionWithoutDiff is the action without its diff. It reads no file.
func (c toolCall) actionWithoutDiff() sdk.Action {
	action, given := sdk.Action{Tool: c.tool, Dir: c.dir}, c.arguments()
	switch c.tool {
	case sdk.ToolBash:
		action.Command = given.text("command")
	case sdk.ToolRead, sdk.ToolWrite, sdk.ToolEdit:
		action.Paths = given.paths("file_path")
	case sdk.ToolGlob, sdk.ToolGrep:
		action.Pattern, action.Glob, action.Paths = given.text("pattern"), given.text("glob"), given.paths("path")
	case sdk.ToolWebFetch:
		action.URL = given.text("url")
	case sdk.ToolQuestion:
		action.Questions = questions(given["questions"])
	case "NotebookEdit":
		action.Paths, action.Input = given.paths("notebook_path"), string(c.input)
	case "Agent":
		// The policy allows a subagent without asking, which is safe only in the run's own folder. One that
		// goes to a worktree or to another machine is given the name of the tool that does that directly.
		switch given.text("isolation") {
		case "":
		case "worktree":
			action.Tool = "EnterWorktree"
		default:
			action.Tool = "RemoteTrigger"
		}
		action.Input = string(c.input)
	default:
		action.Input = string(c.input)
	}
	return action
}

func (c toolCall) diff() string {
	given := c.arguments()
	path := given.text("file_path")
	present := agentproc.TextOf(c.dir, path)
	if c.tool == sdk.ToolWrite {
		return agentproc.Diff(path, present, given.text("content"))
	}

	old, replacement := given.text("old_string"), given.text("new_string")
	if old == "" || !strings.Contains(present, old) {
		// Claude Code matches loosely, across line endings and kinds of quote.
		return agentproc.Diff(path, old, replacement)
	}
	times := 1
	if string(given["replace_all"]) == "true" {
		times = -1
	}
	return agentproc.Diff(path, present, strings.Replace(present, old, replacement, times))
}

func questions(input json.RawMessage) []sdk.Question {
	var given []struct {
		Question    string
		MultiSelect bool
		Options     []sdk.Option
	}
	_ = json.Unmarshal(input, &given) // Claude Code has checked it.
	var all []sdk.Question
	for _, question := range given {
		all = append(all, sdk.Question{
			Text: question.Question, Options: question.Options, Multiple: question.MultiSelect,
		})
	}
	return all
}
