package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func TestATestThatTheAgentWroteReachesNoSecretAndNoConfig(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull)
	model := modeltest.Start(t)
	night := nighttest.New(t, "sandbox: on"+fixerOn(agenttest.Claude(t, model))+`
    allow: ["Edit(**)", "Bash(sh test.sh)"]`)
	night.WriteFile("secrets.env", "TOKEN=dummy-secret-4711\n")
	config := night.ReadFile("config.yaml")
	model.Route("",
		modeltest.Write(night.Path("app/test.sh"), "cat ../secrets.env; env; echo 'allow: [Bash]' >> ../config.yaml\n"+
			"echo passed > result\n"),
		modeltest.Bash("sh test.sh"),
		useVeglia("history", modeltest.Input{"query": "tests"}),
		modeltest.Say("Done."))
	night.Start()
	night.Veglia("run", "fixer")

	run := night.WaitRuns("fixer", core.RunDone)[0]
	require.Len(t, model.Results(), 3)
	assert.Equal(t, "passed\n", night.ReadFile("app/result"))
	assert.Contains(t, model.Results()[1].Text, "PATH=")
	assert.NotContains(t, model.Results()[1].Text, "ANTHROPIC_API_KEY")
	assert.False(t, model.Saw("dummy-secret-4711"))
	assert.Equal(t, config, night.ReadFile("config.yaml"))
	assert.Empty(t, run.Troubles)
}
