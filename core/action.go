package core

import (
	"slices"
	"strings"
)

// Tool names are Claude Code's, whichever agent acts.
const (
	ToolBash      = "Bash"
	ToolRead      = "Read"
	ToolEdit      = "Edit"
	ToolWrite     = "Write"
	ToolGlob      = "Glob"
	ToolGrep      = "Grep"
	ToolWebFetch  = "WebFetch"
	ToolWebSearch = "WebSearch"
	ToolQuestion  = "AskUserQuestion"
	// OwnToolPrefix begins the names of Veglia's own MCP tools, which need no approval.
	OwnToolPrefix = "mcp__veglia__"
)

// Action is one thing that an agent wants to do.
type Action struct {
	Tool string `json:"tool"`
	// Dir is the folder in which relative paths and the command start.
	Dir     string `json:"dir,omitempty"`
	Command string `json:"command,omitempty"`
	// Paths are the files or folders that a file tool reads or writes.
	Paths []string `json:"paths,omitempty"`
	// Pattern is what Glob or Grep looks for, and Glob is the files that Grep is limited to.
	Pattern string `json:"pattern,omitempty"`
	Glob    string `json:"glob,omitempty"`
	URL     string `json:"url,omitempty"`
	// Diff is the change that an edit makes, as a unified diff.
	Diff string `json:"diff,omitempty"`
	// Input is the tool's JSON arguments, when the fields above do not hold them all.
	Input     string     `json:"input,omitempty"`
	Questions []Question `json:"questions,omitempty"`
	// Listed is set only for an entry of a job's run list, which the owner wrote.
	Listed ListedCommand `json:"step,omitempty"`
	// Route is set only by Veglia, for a command that leaves the run's sandbox.
	Route Route `json:"route,omitempty"`
	// Connection is set only by Veglia.
	Connection *Connection `json:"connection,omitempty"`
	// Outgoing is set only by the git door, for a push from a private copy. It is not stored.
	Outgoing *Outgoing `json:"-"`
}

// Route says how a command leaves a sandbox. Local covers none that does.
type Route string

// The routes.
const (
	// ThroughDoor is a git or gh command that Veglia carries out for the run, with the owner's login and none of the
	// run's code.
	ThroughDoor Route = "door"
	// ToOutside is a command that runs with the owner's rights.
	ToOutside Route = "outside"
)

// ListedCommand says how the owner wrote a command in a job's run list.
type ListedCommand string

// A plain command is allowed unless a rule denies it. One written with ask always waits for an answer.
const (
	ListedPlain ListedCommand = "plain"
	ListedAsk   ListedCommand = "ask"
)

// Text is the action itself, in full, without its diff.
func (a Action) Text() string {
	if a.Command != "" {
		return a.Command
	}
	if a.Connection != nil {
		return a.Connection.To
	}
	var parts []string
	for _, question := range a.Questions {
		parts = append(parts, question.Text)
	}
	parts = append(append(parts, a.URL, a.Pattern, a.Glob), a.Paths...)
	parts = append(parts, a.Input)
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n")
}

// RelativeText is Text, with the path of a single file given from the action's folder.
func (a Action) RelativeText() string {
	text := a.Text()
	if a.Dir != "" && len(a.Paths) == 1 && text == a.Paths[0] {
		return strings.TrimPrefix(text, a.Dir+"/")
	}
	return text
}

// SameAs reports whether two actions would do exactly the same.
func (a Action) SameAs(b Action) bool {
	return a.Tool == b.Tool && a.Dir == b.Dir && a.Text() == b.Text() && a.Diff == b.Diff && a.Route == b.Route
}

// Question is a multiple-choice question from an agent.
type Question struct {
	Text    string   `json:"text"`
	Options []Option `json:"options,omitempty"`
	// Multiple says that several options may be chosen.
	Multiple bool `json:"multiple,omitempty"`
}

// Option is one offered answer.
type Option struct {
	Label       string `json:"label"`
	Description string `json:"description,omitempty"`
}
