// Package builtin lists the plugins inside Veglia's binary.
package builtin

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/acp"
	"github.com/veglia-bot/veglia/plugins/agents/claude"
	"github.com/veglia-bot/veglia/plugins/agents/codex"
	"github.com/veglia-bot/veglia/plugins/agents/shell"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/notifiers/email"
	"github.com/veglia-bot/veglia/plugins/notifiers/push"
	"github.com/veglia-bot/veglia/plugins/notifiers/webhook"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// All gives every built-in plugin, by its type in the config.
func All() host.Builtins {
	return host.Builtins{
		core.ShellAgent:  func() { sdk.ServeAgent(shell.New()) },
		core.ClaudeAgent: func() { sdk.ServeAgent(claude.New()) },
		core.CodexAgent:  func() { sdk.ServeAgent(codex.New()) },
		core.ACPAgent:    func() { sdk.ServeAgent(acp.New()) },

		"email":   func() { sdk.ServeNotifier(email.New()) },
		"push":    func() { sdk.ServeNotifier(push.New()) },
		"webhook": func() { sdk.ServeNotifier(webhook.New()) },
	}
}
