package shell

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Type declares this plugin for the table in plugins/builtin.
func Type() config.AgentType {
	return config.AgentType{
		Name:   "shell",
		Traits: core.Traits{RunsCommands: true},
		Serve:  func() { sdk.ServeAgent(New()) },
	}
}
