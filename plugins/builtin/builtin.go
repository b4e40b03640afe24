// Package builtin lists the plugins inside Veglia's binary.
package builtin

import (
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/agents/acp"
	"github.com/veglia-bot/veglia/plugins/agents/claude"
	"github.com/veglia-bot/veglia/plugins/agents/codex"
	"github.com/veglia-bot/veglia/plugins/agents/shell"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/notifiers/email"
	"github.com/veglia-bot/veglia/plugins/notifiers/push"
	"github.com/veglia-bot/veglia/plugins/notifiers/webhook"
)

// Agents is the table of built-in agents, in the order in which messages list them.
func Agents() []config.AgentType {
	return []config.AgentType{
		shell.Type(),
		claude.Type(),
		codex.Type(),
		acp.Type(),
	}
}

// Notifiers is the table of built-in notifiers, in the order in which messages list them.
func Notifiers() []config.NotifierType {
	return []config.NotifierType{
		email.Type(),
		webhook.Type(),
		push.Type(),
	}
}

// DefaultAgent names the type of agent that works on a prompt when a job names none.
func DefaultAgent() string { return claude.Type().Name }

// All gives the function that serves each plugin of the two tables, by the name of its type.
func All() host.Builtins {
	all := host.Builtins{}
	for _, agent := range Agents() {
		all[agent.Name] = agent.Serve
	}
	for _, notifier := range Notifiers() {
		all[notifier.Name] = notifier.Serve
	}
	return all
}
