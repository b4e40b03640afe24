package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestInASandboxEachAgentGetsTheOwnersRightsOnlyByARuleOrATap(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull, core.LevelFiles)
	for name, program := range map[string]func(testing.TB, *modeltest.Model) *agenttest.Program{
		"claude": agenttest.Claude, "codex": agenttest.Codex, "gemini": agenttest.Gemini,
	} {
		t.Run(name, func(t *testing.T) {
			outside := func(command string) modeltest.Reply {
				return useVeglia("outside", modeltest.Input{"command": command})
			}
			chat, night := telegramtest.New(t), nighttest.New(t, "")
			release := "sh " + night.Path("tools/release")
			model := modeltest.Start(t,
				outside(release+" ruled"), outside(release+" tapped; exit 3"),
				outside(release+" denied"), modeltest.Say("Released."))
			night.Configure(chat.YAML() + "sandbox: on" + fixerOn(program(t, model)) + `
    allow: ["Outside(` + release + ` ruled)", "Bash(sh:*)"]`)
			night.WriteFile("tools/release", `echo "$1" >> "$0"d; echo "sent $1"; env | grep API_KEY; true`)
			night.Start()
			night.Veglia("run", "fixer")

			card := chat.WaitMessage("release tapped", "outside the sandbox")
			assert.Equal(t, "ruled\n", night.ReadFile("tools/released"))
			pending := night.WaitPending(1)[0]
			assert.True(t, pending.Serious && pending.Outside && !pending.Always)
			chat.Owner().Tap(card, "Allow")
			chat.Owner().Tap(chat.WaitMessage("release denied"), "Deny")

			night.WaitRuns("fixer", core.RunDone)
			assert.Equal(t, "ruled\ntapped\n", night.ReadFile("tools/released"))
			results := model.Results()
			require.Len(t, results, 3)
			assert.Contains(t, results[0].Text, "sent ruled")
			assert.NotContains(t, results[0].Text, "API_KEY")
			assert.Contains(t, results[1].Text, "Exit status 3")
			assert.Contains(t, results[2].Text, "said no")
			report := night.Veglia("report", "--now")
			assert.Regexp(t, "ran with your rights · sh .*release ruled", report)
			assert.Regexp(t, "ran with your rights · sh .*release tapped", report)
			assert.NotContains(t, report, "release denied")
		})
	}
}
