package modeltest

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"time"
)

// Reply is one answer in the model's script.
type Reply struct {
	text  string
	calls []call
	// cached is how many tokens Anthropic's API says that it read from its cache, and wrote to each of its two.
	cached int
	// stop says why a text ends before the model has finished. It is empty for one that does not.
	stop earlyStop
	// failure is returned in place of the reply, for as many attempts as failures says.
	failure  *failure
	failures int
	release  <-chan struct{}
	choose   func(Request) Reply
	// openAIResponse writes the whole response, in place of the text or the calls.
	openAIResponse func(http.ResponseWriter)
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
func Say(text string) Reply { return Reply{text: text} }

// earlyStop is the reason for an unfinished reply, as each API spells it.
type earlyStop struct{ anthropic, openAI, gemini string }

// CutOff gives a text that ends at the limit on output tokens.
func CutOff(text string) Reply {
	return Reply{text: text, stop: earlyStop{"max_tokens", "max_output_tokens", "MAX_TOKENS"}}
}

// Refuse gives a text that the provider's safety filter ends.
func Refuse(text string) Reply {
	return Reply{text: text, stop: earlyStop{"refusal", "content_filter", "SAFETY"}}
}

// Call uses a tool by the name that the agent under test gives it. The input is an Input, or a
// string for a free-form tool of Codex. A tool in one of Codex's namespaces is NAMESPACE.NAME.
func Call(tool string, input any) Reply {
	use := toolUse{name: tool, input: input}
	if namespace, name, nested := strings.Cut(tool, "."); nested {
		use.namespace, use.name = namespace, name
	}
	return Reply{calls: []call{{use, use, use}}}
}

// Bash runs a command, in any agent.
func Bash(command string) Reply {
	return Reply{calls: []call{{
		anthropic: toolUse{name: "Bash", input: Input{"command": command}},
		openAI:    toolUse{name: "exec_command", input: Input{"cmd": command, "yield_time_ms": 30_000}},
		gemini:    toolUse{name: "run_shell_command", input: Input{"command": command}},
	}}}
}

// Read reads a file, in any agent. Codex has no tool for it, and runs cat.
func Read(path string) Reply {
	return Reply{calls: []call{{
		anthropic: toolUse{name: "Read", input: Input{"file_path": path}},
		openAI:    Bash("cat " + path).calls[0].openAI,
		gemini:    toolUse{name: "read_file", input: Input{"file_path": path}},
	}}}
}

// Write makes a new file, in any agent. The text should end with a newline.
func Write(path, text string) Reply {
	added := "+" + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n+")
	patch := "*** Begin Patch\n*** Add File: " + path + "\n" + added + "\n*** End Patch\n"
	return Reply{calls: []call{{
		anthropic: toolUse{name: "Write", input: Input{"file_path": path, "content": text}},
		openAI:    toolUse{name: "apply_patch", input: patch},
		gemini:    toolUse{name: "write_file", input: Input{"file_path": path, "content": text}},
	}}}
}

// Edit replaces one whole line of a file, in any agent. Claude Code must have read the file first.
func Edit(path, oldLine, newLine string) Reply {
	patch := "*** Begin Patch\n*** Update File: " + path + "\n@@\n-" + oldLine + "\n+" + newLine + "\n*** End Patch\n"
	return Reply{calls: []call{{
		anthropic: toolUse{name: "Edit", input: Input{"file_path": path, "old_string": oldLine, "new_string": newLine}},
		openAI:    toolUse{name: "apply_patch", input: patch},
		gemini: toolUse{name: "replace", input: Input{
			"file_path": path, "old_string": oldLine, "new_string": newLine, "instruction": "Replace the line.",
		}},
	}}}
}

// MCP uses a tool of an MCP server, in any agent.
func MCP(server, tool string, input Input) Reply {
	if input == nil {
		input = Input{}
	}
	return Reply{calls: []call{{
		anthropic: toolUse{name: "mcp__" + server + "__" + tool, input: input},
		openAI:    toolUse{namespace: "mcp__" + server, name: tool, input: input},
		gemini:    toolUse{name: "mcp_" + server + "_" + tool, input: input},
	}}}
}

// Subagent hands a prompt to a subagent, in any agent. Put a marker in it, and give that a Route.
func Subagent(prompt string) Reply {
	return Reply{calls: []call{{
		anthropic: toolUse{name: "Agent", input: Input{
			"description": "Help out", "prompt": prompt, "subagent_type": "general-purpose",
		}},
		openAI: toolUse{namespace: "collaboration", name: "spawn_agent", input: Input{
			"task_name": "help", "message": prompt, "fork_turns": "none",
		}},
		gemini: toolUse{name: "invoke_agent", input: Input{"agent_name": "generalist", "prompt": prompt}},
	}}}
}

// EndSubagent is a subagent's last reply. That of Gemini CLI must end by calling a tool.
func EndSubagent(text string) Reply {
	return Choose(func(request Request) Reply {
		if slices.Contains(request.Tools, "complete_task") {
			return Call("complete_task", Input{"result": Input{"response": text}})
		}
		return Say(text)
	})
}

// AwaitSubagent waits for a message from a subagent of Codex, unless the text has come already. It then runs a command
// that does nothing. Any message ends a wait, so give it several times.
func AwaitSubagent(text string) Reply {
	return Choose(func(request Request) Reply {
		if strings.Contains(request.Everything, text) {
			return Bash("true")
		}
		return Call("collaboration.wait_agent", Input{"timeout_ms": time.Minute.Milliseconds()})
	})
}

// Ask puts a multiple-choice question through Claude Code or Codex.
func Ask(question string, labels ...string) Reply {
	var options []Input
	for _, label := range labels {
		options = append(options, Input{"label": label, "description": "Choose " + label})
	}
	return Reply{calls: []call{{
		anthropic: toolUse{name: "AskUserQuestion", input: Input{"questions": []Input{
			{"question": question, "header": "Question", "multiSelect": false, "options": options},
		}}},
		openAI: toolUse{name: "request_user_input", input: Input{"questions": []Input{
			{"question": question, "header": "Question", "id": "first", "options": options},
		}}},
	}}}
}

// Together makes the tool calls of several replies in one reply.
func Together(replies ...Reply) Reply {
	var all Reply
	for _, reply := range replies {
		all.calls = append(all.calls, reply.calls...)
	}
	return all
}

// Choose picks the reply when the request arrives, for a reply that depends on what came before.
func Choose(choose func(Request) Reply) Reply { return Reply{choose: choose} }

// Hang never replies.
func Hang() Reply { return Reply{release: make(chan struct{})} }

// Cached has Anthropic's API also count this many tokens three times: as read from its cache, as kept there for five
// minutes, and as kept for an hour.
func (r Reply) Cached(tokens int) Reply {
	r.cached = tokens
	return r
}

// After holds the reply until the channel is closed.
func (r Reply) After(release <-chan struct{}) Reply {
	r.release = release
	return r
}

// failure is an HTTP error. A usage limit and empty credit look different in each API.
type failure struct {
	status   int
	resetsAt time.Time
	noCredit bool
	// limit is the type of a usage limit, and message the API's words. Both have a default.
	limit, message string
	tooLong        bool
	// dropped ends the connection in place of an HTTP error.
	dropped bool
}

// Fail answers with an HTTP status, such as 401 or 500, at every attempt.
func Fail(status int) Reply { return failing(failure{status: status}) }

// UsageLimit says that a subscription is used up until an instant. Claude Code heeds it only when
// it has a subscription's login.
func UsageLimit(resetsAt time.Time) Reply { return failing(failure{resetsAt: resetsAt}) }

// NoCredit says that the account has no money left.
func NoCredit() Reply { return failing(failure{noCredit: true}) }

// ModelLimit is a UsageLimit of one of Anthropic's types, such as seven_day_opus.
func ModelLimit(limit string, resetsAt time.Time) Reply {
	return failing(failure{resetsAt: resetsAt, limit: limit})
}

// Reject is Fail with a message, in Anthropic's and Gemini's APIs.
func Reject(status int, message string) Reply {
	return failing(failure{status: status, message: message})
}

// TooLong says that the conversation does not fit in the model, in Anthropic's and Gemini's APIs.
func TooLong() Reply { return failing(failure{status: 400, tooLong: true}) }

// Drop begins a response and then breaks the connection, at every attempt.
func Drop() Reply { return failing(failure{dropped: true}) }

func failing(f failure) Reply { return Reply{failure: &f, failures: math.MaxInt} }

// Then makes a failure end after some attempts, and gives another reply from then on.
func (r Reply) Then(attempts int, next Reply) Reply {
	next.failure, next.failures = r.failure, attempts
	return next
}
