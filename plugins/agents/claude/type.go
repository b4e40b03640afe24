package claude

import (
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// Type declares this plugin for the table in plugins/builtin.
func Type() config.AgentType {
	return config.AgentType{
		Name:             "claude",
		Program:          "claude",
		ReportsCost:      true,
		ProseModel:       "haiku",
		JudgeModel:       "haiku",
		SettingVariables: []string{"CLAUDE_CONFIG_DIR"},
		LoginVariables: []string{
			"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_BASE_URL",
			"CLAUDE_CODE_OAUTH_TOKEN", "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_VERTEX",
		},
		Serve: func() { sdk.ServeAgent(New()) },
	}
}
