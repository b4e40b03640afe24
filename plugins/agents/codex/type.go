package codex

import (
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Type declares this plugin for the table in plugins/builtin.
func Type() config.AgentType {
	return config.AgentType{
		Name:             "codex",
		Program:          "codex",
		JudgeModel:       "gpt-6-luna",
		SettingVariables: []string{"CODEX_HOME"},
		LoginVariables:   []string{"OPENAI_API_KEY", "OPENAI_BASE_URL", "CODEX_API_KEY"},
		Serve:            func() { sdk.ServeAgent(New()) },
	}
}
