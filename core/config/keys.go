package config

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// The keys of each part of the file. A test checks that config.example.yaml and the manual have them all.
var (
	ruleKeys = []string{"allow", "ask", "serious", "deny"}

	hoursKeys     = []string{"from", "to"}
	budgetKeys    = []string{"per_day"}
	reportKeys    = []string{"at", "wake", "prose"}
	proseKeys     = []string{"agent", "model", "max_cost", "wait"}
	retentionKeys = []string{"history", "logs"}
	assistantKeys = []string{"listen", "token"}
	webKeys       = []string{"listen", "url"}
	natsKeys      = []string{"url", "user", "password", "credentials", "ca", "cert", "key", "join", "lease"}
	sandboxKeys   = []string{"ports", "memory"}
	judgeKeys     = []string{"may_allow", "guidance", "agent", "model", "max_cost"}
	workerKeys    = []string{"dirs", "agents"}
	forgeKeys     = []string{"type", "token", "api_url"}

	pluginKeys   = []string{"type", "path", "sha256"}
	notifierKeys = slices.Concat(pluginKeys, []string{"send"})
	agentKeys    = slices.Concat(pluginKeys, []string{
		"command", "args", "env", "mcp_servers", "policy", "fallback", "prices", "own_files", "own_keys",
	})
	serverKeys = []string{"command", "args", "env", "url", "headers"}
	priceKeys  = []string{"input", "cached_input", "output"}

	workKeys = slices.Concat([]string{"agent", "model", "prompt", "prompt_file", "run", "sandbox"}, ruleKeys)
	stepKeys = slices.Concat([]string{"name"}, workKeys)
	copyKeys = []string{"checkout", "branch", "borrow", "setup", "verify", "land"}
)

func topKeys(types Types) []string {
	return slices.Concat([]string{"language", "timezone", "data_dir", "host"}, types.ChatNames(), []string{
		"quiet_hours", "approval_timeout", "max_parallel", "budget", "report", "brief", "agents", "notifiers", "jobs",
		"retention", "heartbeat_url", "assistant", "nats", "worker", "sandbox", "forges",
		"transcribe", "web",
	}, ruleKeys)
}

func chatKeys(chatType ChatType) []string {
	tokenKeys := namesOf(chatType.Tokens, func(token TokenType) string { return string(token.Key) })
	return slices.Concat(tokenKeys, []string{"owners"}, addressKeyNames(chatType), []string{"api_url"})
}

func jobKeys(types Types) []string {
	return slices.Concat([]string{
		"schedule", "timezone", "dir", "steps", "catch_up", "window", "timeout", "idle_timeout",
		"approval_timeout", "max_cost", "notify", "retry", "pause_after", "judge",
	}, addressKeyNames(types.Chats...), []string{
		"notes_dir", "after", "wait", "lock", "if", "wake", "host", "mailbox", "hours", "mail_to",
	}, copyKeys, workKeys)
}

func addressKeyNames(chatTypes ...ChatType) (names []string) {
	for _, chatType := range chatTypes {
		for _, key := range chatType.addressKeys() {
			names = append(names, key.Name)
		}
	}
	return core.Unique(names)
}

// Shape is the kind of value that a key of a job takes.
type Shape int

// The shapes.
const (
	// Word is a short value of a fixed form, or a name.
	Word Shape = iota
	// Prompt is text for a model.
	Prompt
	// Commands is a shell command or, for some keys, a list of them.
	Commands
	// Rules and Names are lists.
	Rules
	Names
	// Section has keys or steps of its own. It may also be a word such as off.
	Section
)

// ShapeOf gives the shape of a key of a job, a step, a judge or a sandbox.
func ShapeOf(key string) Shape {
	switch key {
	case "prompt", "guidance":
		return Prompt
	case "run", "if", "setup", "verify":
		return Commands
	case "allow", "ask", "serious", "deny", "may_allow":
		return Rules
	case "after", "host", "mail_to", "borrow", "ports":
		return Names
	case "steps", "sandbox", "judge", "hours":
		return Section
	}
	return Word
}

// CheckJobKey refuses a key that no job has. For one that belongs elsewhere in the file, its error says so.
func (c *Config) CheckJobKey(key string) error {
	keys := jobKeys(c.types)
	switch {
	case slices.Contains(keys, key):
		return nil
	case c.IsOutsideJobs(key):
		return ErrOutsideJobs
	}
	return unknownName(core.Say("config.unknown_key"), key, keys)
}

// ErrOutsideJobs refuses an edit of anything but a job.
var ErrOutsideJobs = core.Say("edit.outside_jobs")

// IsOutsideJobs reports whether a word is a key at the top of the file, of a chat or of a profile.
func (c *Config) IsOutsideJobs(word string) bool {
	keys := slices.Concat(topKeys(c.types), agentKeys)
	for _, chat := range c.types.Chats {
		keys = append(keys, chatKeys(chat)...)
	}
	return slices.Contains(keys, word)
}
