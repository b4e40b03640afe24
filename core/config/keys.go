package config

import "slices"

// The keys of each part of the file. A test holds config.example.yaml and the manual to these.
var (
	ruleKeys = []string{"allow", "ask", "serious", "deny"}
	topKeys  = slices.Concat([]string{
		"language", "timezone", "data_dir", "host", "telegram", "discord", "quiet_hours",
		"approval_timeout", "max_parallel", "budget", "report", "brief", "agents", "notifiers", "jobs",
		"retention", "heartbeat_url", "assistant", "nats", "worker",
	}, ruleKeys)

	telegramKeys  = []string{"token", "owners", "chat", "topic", "api_url"}
	discordKeys   = []string{"token", "owners", "channel", "api_url"}
	hoursKeys     = []string{"from", "to"}
	budgetKeys    = []string{"per_day"}
	reportKeys    = []string{"at", "wake", "prose"}
	proseKeys     = []string{"agent", "model", "max_cost", "wait"}
	retentionKeys = []string{"history", "logs"}
	assistantKeys = []string{"listen", "token"}
	natsKeys      = []string{"url", "user", "password", "credentials", "ca", "cert", "key", "join", "lease"}
	workerKeys    = []string{"dirs", "agents"}

	pluginKeys   = []string{"type", "path", "sha256"}
	notifierKeys = slices.Concat(pluginKeys, []string{"send"})
	agentKeys    = slices.Concat(pluginKeys, []string{"command", "args", "env", "mcp_servers", "policy", "fallback", "prices"})
	serverKeys   = []string{"command", "args", "env", "url", "headers"}
	priceKeys    = []string{"input", "cached_input", "output"}

	workKeys = slices.Concat([]string{"agent", "model", "prompt", "prompt_file", "run"}, ruleKeys)
	stepKeys = slices.Concat([]string{"name"}, workKeys)
	jobKeys  = slices.Concat([]string{
		"schedule", "timezone", "dir", "steps", "catch_up", "window", "timeout", "idle_timeout",
		"approval_timeout", "max_cost", "notify", "chat", "topic", "channel", "notes_dir", "after", "wait",
		"lock", "if", "wake", "host", "mailbox", "hours", "mail_to",
	}, workKeys)
)
