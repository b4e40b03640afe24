package acp

import (
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Type declares this plugin for the table in plugins/builtin.
func Type() config.AgentType {
	return config.AgentType{
		Name:           "acp",
		Traits:         core.Traits{ObservedOnly: true},
		NeedsCommand:   true,
		LoginVariables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"},
		Serve:          func() { sdk.ServeAgent(New()) },
	}
}
