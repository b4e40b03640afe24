package sdk

// Tool names are Claude Code's, whichever agent acts. An MCP tool is mcp__SERVER__TOOL.
const (
	ToolBash     = "Bash"
	ToolRead     = "Read"
	ToolEdit     = "Edit"
	ToolWrite    = "Write"
	ToolGlob     = "Glob"
	ToolGrep     = "Grep"
	ToolWebFetch = "WebFetch"
	ToolQuestion = "AskUserQuestion"
)

// Action is one thing that an agent wants to do.
type Action struct {
	Tool string
	// Dir is the folder in which relative paths and the command start.
	Dir     string
	Command string
	// Paths are the files or folders that a file tool reads or writes.
	Paths []string
	// Pattern is what Glob or Grep looks for, and Glob is the files that Grep is limited to.
	Pattern string
	Glob    string
	URL     string
	// Diff is the change that an edit makes, as a unified diff.
	Diff string
	// Input is the tool's JSON arguments, when the fields above do not hold them all.
	Input     string
	Questions []Question
	// Step is set only for one of Work.Commands. Veglia ignores it on any other action.
	Step StepKind
}

// StepKind says how the owner wrote a command in a job's run list.
type StepKind string

// PlainStep is allowed unless a rule denies it. AskStep always waits for an answer.
const (
	PlainStep StepKind = "plain"
	AskStep   StepKind = "ask"
)

// Question is a multiple-choice question from an agent.
type Question struct {
	Text    string
	Options []Option
	// Multiple says that several options may be chosen.
	Multiple bool
}

// Option is one offered answer.
type Option struct {
	Label       string
	Description string
}
