package modeltest

import (
	"math"
	"strings"
	"time"
)

// Step is one reply of the model.
type Step struct {
	text  string
	calls []call
	// failure is played for the first failures attempts.
	failure  *failure
	failures int
	gate     <-chan struct{}
	choose   func(Request) Step
}

// call is one use of a tool, as each API's own agent spells it.
type call struct{ anthropic, openAI, gemini toolUse }

type toolUse struct {
	namespace string
	name      string
	input     any
}

// Input is a tool's arguments.
type Input = map[string]any

// Say ends the turn with a text.
func Say(text string) Step { return Step{text: text} }

// Call uses a tool by the name that the agent under test gives it. The input is an Input, or a
// string for a free-form tool of Codex. A tool in one of Codex's namespaces is NAMESPACE.NAME.
func Call(tool string, input any) Step {
	use := toolUse{name: tool, input: input}
	if namespace, name, nested := strings.Cut(tool, "."); nested {
		use.namespace, use.name = namespace, name
	}
	return Step{calls: []call{{use, use, use}}}
}

// Bash runs a command, in any agent.
func Bash(command string) Step {
	return Step{calls: []call{{
		anthropic: toolUse{name: "Bash", input: Input{"command": command}},
		openAI:    toolUse{name: "exec_command", input: Input{"cmd": command, "yield_time_ms": 30_000}},
		gemini:    toolUse{name: "run_shell_command", input: Input{"command": command}},
	}}}
}

// Read reads a file, in any agent. Codex has no tool for it, and runs cat.
func Read(path string) Step {
	return Step{calls: []call{{
		anthropic: toolUse{name: "Read", input: Input{"file_path": path}},
		openAI:    Bash("cat " + path).calls[0].openAI,
		gemini:    toolUse{name: "read_file", input: Input{"file_path": path}},
	}}}
}

// Write makes a new file, in any agent. The text should end with a newline.
func Write(path, text string) Step {
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n+")
	patch := "*** Begin Patch\n*** Add File: " + path + "\n" + added + "\n*** End Patch\n"
	return Step{calls: []call{{
		anthropic: toolUse{name: "Write", input: Input{"file_path": path, "content": text}},
		openAI:    toolUse{name: "apply_patch", input: patch},
		gemini:    toolUse{name: "write_file", input: Input{"file_path": path, "content": text}},
	}}}
}

// Edit replaces one whole line of a file, in any agent. Claude Code must have read the file first.
func Edit(path, oldLine, newLine string) Step {
	patch := "*** Begin Patch\n*** Update File: " + path + "\n@@\n-" + oldLine + "\n+" + newLine + "\n*** End Patch\n"
	return Step{calls: []call{{
		anthropic: toolUse{name: "Edit", input: Input{"file_path": path, "old_string": oldLine, "new_string": newLine}},
		openAI:    toolUse{name: "apply_patch", input: patch},
		gemini: toolUse{name: "replace", input: Input{
			"file_path": path, "old_string": oldLine, "new_string": newLine, "instruction": "Replace the line.",
		}},
	}}}
}

// MCP uses a tool of an MCP server, in any agent.
func MCP(server, tool string, input Input) Step {
	if input == nil {
		input = Input{}
	}
	return Step{calls: []call{{
		anthropic: toolUse{name: "mcp__" + server + "__" + tool, input: input},
		openAI:    toolUse{namespace: "mcp__" + server, name: tool, input: input},
		gemini:    toolUse{name: "mcp_" + server + "_" + tool, input: input},
	}}}
}

// Subagent hands a prompt to a subagent of Claude Code or Codex. Put a marker in it, and give that
// a Route.
func Subagent(prompt string) Step {
	return Step{calls: []call{{
		anthropic: toolUse{name: "Agent", input: Input{"description": "Help out", "prompt": prompt, "subagent_type": "general-purpose"}},
		openAI: toolUse{namespace: "collaboration", name: "spawn_agent", input: Input{
			"task_name": "help", "message": prompt, "fork_turns": "none",
		}},
	}}}
}

// Ask puts a multiple-choice question through Claude Code or Codex.
func Ask(question string, labels ...string) Step {
	var options []Input
	for _, label := range labels {
		options = append(options, Input{"label": label, "description": "Choose " + label})
	}
	return Step{calls: []call{{
		anthropic: toolUse{name: "AskUserQuestion", input: Input{"questions": []Input{
			{"question": question, "header": "Question", "multiSelect": false, "options": options},
		}}},
		openAI: toolUse{name: "request_user_input", input: Input{"questions": []Input{
			{"question": question, "header": "Question", "id": "first", "options": options},
		}}},
	}}}
}

// Together makes the tool calls of several steps in one reply.
func Together(steps ...Step) Step {
	var all Step
	for _, step := range steps {
		all.calls = append(all.calls, step.calls...)
	}
	return all
}

// Choose picks the step when the request arrives, for a reply that depends on what came before.
func Choose(choose func(Request) Step) Step { return Step{choose: choose} }

// Hang never replies.
func Hang() Step { return Step{gate: make(chan struct{})} }

// After holds the reply until the channel is closed.
func (s Step) After(gate <-chan struct{}) Step {
	s.gate = gate
	return s
}

// failure is an HTTP error. A usage limit and empty credit look different in each API.
type failure struct {
	status   int
	resetsAt time.Time
	noCredit bool
}

// Fail answers with an HTTP status, such as 401 or 500, at every attempt.
func Fail(status int) Step { return failing(failure{status: status}) }

// UsageLimit says that a subscription is used up until an instant. Claude Code heeds it only when
// it has a subscription's login.
func UsageLimit(resetsAt time.Time) Step { return failing(failure{resetsAt: resetsAt}) }

// NoCredit says that the account has no money left.
func NoCredit() Step { return failing(failure{noCredit: true}) }

func failing(f failure) Step { return Step{failure: &f, failures: math.MaxInt} }

// Then makes a failure pass after some attempts, and plays another step in its place.
func (s Step) Then(attempts int, next Step) Step {
	next.failure, next.failures = s.failure, attempts
	return next
}
