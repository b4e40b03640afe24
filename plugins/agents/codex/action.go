package codex

import (
	"strings"

	"mvdan.cc/sh/v3/shell"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// The types of item that are asked about.
const (
	commandExecution = "commandExecution"
	fileChange       = "fileChange"
	mcpToolCall      = "mcpToolCall"
)

// actionOf translates an item into an action. Its Tool is empty for an item that is no action, such as a
// message.
func actionOf(done item, dir string, shells loginShells) sdk.Action {
	switch done.Type {
	case commandExecution:
		return commandAction(done.Command, done.Dir, shells)
	case fileChange:
		return patchAction(done.Changes, dir)
	case mcpToolCall:
		// These two are Codex's own tools, and only list the names of resources.
		if done.Tool != "list_mcp_resources" && done.Tool != "list_mcp_resource_templates" {
			return mcpAction(done, dir)
		}
	case "imageView":
		return sdk.Action{Tool: sdk.ToolRead, Dir: dir, Paths: []string{done.Path}}
	case "webSearch":
		return sdk.Action{Tool: "WebSearch", Dir: dir, Input: done.Query}
	}
	return sdk.Action{}
}

// commandAction takes the model's script out of the `/bin/bash -lc '...'` around it. Any other
// program, even one named bash, stays part of the command.
func commandAction(line, dir string, shells loginShells) sdk.Action {
	action := sdk.Action{Tool: sdk.ToolBash, Dir: dir, Command: line}
	expands := false
	words, err := shell.Fields(line, func(name string) string {
		// The library looks these up by itself.
		expands = expands || name != "IFS" && name != "PWD"
		return ""
	})
	if err != nil || expands || len(words) != 3 || words[1] != "-lc" && words[1] != "-c" {
		return action
	}
	if shells.isWrapper(words[0]) {
		action.Command = words[2]
	}
	return action
}

// patchAction is one Edit of every file that a patch touches, where it moves them included.
func patchAction(changes []change, dir string) sdk.Action {
	action := sdk.Action{Tool: sdk.ToolEdit, Dir: dir}
	var diff strings.Builder
	for _, change := range changes {
		action.Paths = append(action.Paths, change.Path)
		switch change.Kind.Type {
		case "add":
			// Adding a file that exists replaces it.
			diff.WriteString(agentproc.Diff(change.Path, agentproc.TextOf(dir, change.Path), change.Diff))
		case "delete":
			diff.WriteString("--- " + change.Path + "\n+++ /dev/null\n")
		default:
			target := change.Path
			if change.Kind.MoveTo != "" {
				target = change.Kind.MoveTo
				action.Paths = append(action.Paths, target)
			}
			hunks := strings.TrimSuffix(change.Diff, "\n\nMoved to: "+target)
			diff.WriteString("--- " + change.Path + "\n+++ " + target + "\n" + hunks)
		}
	}
	action.Diff = diff.String()
	return action
}

func mcpAction(call item, dir string) sdk.Action {
	return sdk.Action{Tool: agentproc.MCPTool(call.Server, call.Tool), Dir: dir, Input: string(call.Arguments)}
}

func questionAction(questions []question, dir string) sdk.Action {
	action := sdk.Action{Tool: sdk.ToolQuestion, Dir: dir}
	for _, question := range questions {
		action.Questions = append(action.Questions, sdk.Question{Text: question.Text, Options: question.Options})
	}
	return action
}
