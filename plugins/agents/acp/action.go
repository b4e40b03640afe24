package acp

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	protocol "github.com/coder/acp-go-sdk"
	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// unknownTool is the tool name for a call that the agent describes too little to be mapped. The usual rules do
// not allow it.
const unknownTool = "Other"

// callDetails are a tool call's fields, after all its updates.
type callDetails struct {
	ID        string `json:"toolCallId"`
	Name      string
	Title     string
	Kind      protocol.ToolKind
	Status    protocol.ToolCallStatus
	Locations []struct{ Path string }
	Content   []struct {
		Type, Path, OldText, NewText string
		Content                      struct{ Text string }
	}
	RawInput json.RawMessage
	Meta     geminiMeta `json:"_meta"`
}

func (c *toolCall) details() (known callDetails) {
	encoded, _ := json.Marshal(c.fields) // They were decoded from JSON.
	_ = json.Unmarshal(encoded, &known)  // A field of another type stays empty.
	return known
}

func (d callDetails) text() string {
	var text strings.Builder
	for _, part := range d.Content {
		text.WriteString(part.Content.Text)
	}
	return text.String()
}

// input gives the first of the named arguments that is a text, or a list of a command's words. Several names
// are tried, because the protocol leaves them to each agent.
func (d callDetails) input(keys ...string) string {
	var arguments map[string]json.RawMessage
	_ = json.Unmarshal(d.RawInput, &arguments)
	for _, key := range keys {
		var text string
		var words []string
		if json.Unmarshal(arguments[key], &words) == nil {
			for i, word := range words {
				// A word that cannot be quoted has a NUL, and so cannot be run either.
				words[i], _ = syntax.Quote(word, syntax.LangBash)
			}
			text = strings.Join(words, " ")
		}
		_ = json.Unmarshal(arguments[key], &text)
		if text != "" {
			return text
		}
	}
	return ""
}

func (d callDetails) paths() []string {
	paths := []string{d.input("file_path", "filePath", "path")}
	for _, location := range d.Locations {
		paths = append(paths, location.Path)
	}
	for _, part := range d.Content {
		paths = append(paths, part.Path)
	}
	slices.Sort(paths)
	return slices.DeleteFunc(slices.Compact(paths), func(path string) bool { return path == "" })
}

// action translates a call into an action with Claude Code's tool names.
func (d callDetails) action(dir string) sdk.Action {
	action, known := d.asGemini(dir)
	if !known {
		action = d.byKind(dir)
	}
	action.Dir = cmp.Or(action.Dir, dir)
	if subject(action) == "" {
		return sdk.Action{Tool: unknownTool, Dir: dir, Input: d.description()}
	}
	return action
}

func (d callDetails) byKind(dir string) sdk.Action {
	mcpName := regexp.MustCompile(`^mcp__[\w.-]+__[\w.-]+$`)
	if mcpName.MatchString(d.Name) {
		return sdk.Action{Tool: d.Name, Input: d.description()}
	}
	switch d.Kind {
	case protocol.ToolKindExecute:
		folder := cmp.Or(d.input("cwd", "workdir", "dir_path"), geminiFolder(d.text()))
		if !filepath.IsAbs(folder) {
			folder = filepath.Join(dir, folder)
		}
		return sdk.Action{Tool: sdk.ToolBash, Dir: folder, Command: cmp.Or(d.input("command", "cmd"), d.Title)}
	case protocol.ToolKindRead:
		return sdk.Action{Tool: sdk.ToolRead, Paths: d.paths()}
	case protocol.ToolKindEdit, protocol.ToolKindDelete, protocol.ToolKindMove:
		return sdk.Action{Tool: sdk.ToolEdit, Paths: d.paths(), Diff: d.diff()}
	case protocol.ToolKindSearch:
		return sdk.Action{Tool: sdk.ToolGrep, Pattern: cmp.Or(d.input("pattern", "query"), d.Title), Paths: d.paths()}
	case protocol.ToolKindFetch:
		if url := d.input("url"); url != "" {
			return sdk.Action{Tool: sdk.ToolWebFetch, URL: url}
		}
		return sdk.Action{Tool: sdk.ToolWebFetch, Input: d.description()}
	case protocol.ToolKindThink:
		return sdk.Action{Tool: "TodoWrite", Input: d.description()}
	}
	if mcpName.MatchString(d.Title) {
		return sdk.Action{Tool: d.Title, Input: d.description()}
	}
	return sdk.Action{}
}

func (d callDetails) diff() string {
	var diff strings.Builder
	for _, part := range d.Content {
		if part.Type == "diff" {
			diff.WriteString(agentproc.Diff(part.Path, part.OldText, part.NewText))
		}
	}
	return diff.String()
}

// description is all that the agent said of a call.
func (d callDetails) description() string {
	return cmp.Or(strings.TrimSpace(d.Title+" "+string(d.RawInput)), d.Name, d.ID)
}

// subject is what an action is about. It is empty when the agent did not say.
func subject(action sdk.Action) string {
	return cmp.Or(action.Command, action.URL, action.Pattern, strings.Join(action.Paths, ", "), action.Input)
}
