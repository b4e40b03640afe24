//go:build unix

package main

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestAVoiceNoteBecomesACommandThroughClaudeCode(t *testing.T) {
	t.Parallel()
	chat, model := telegramtest.New(t), modeltest.Start(t, modeltest.Say("/run check"))
	config := chat.YAML() + fmt.Sprintf(`
report: {prose: on}
agents: {claude: %s}
jobs:
  check: {dir: app, run: [exit 3]}
`, agenttest.Claude(t, model).YAML())
	night := nighttest.New(t, config+"transcribe: sh hear.sh")
	night.WriteFile("hear.sh", `echo "$(cat "$1"), please."`)
	night.Start()

	chat.User(telegramtest.OwnerID).Speak(transporttest.Message{}, []byte("Start the check"))
	chat.Next("I heard", "Start the check, please.")
	chat.Owner().Tap(chat.Next("/run check"), "Do it")
	night.WaitRuns("", core.RunFailed)
	require.Len(t, model.Requests(), 1)
	assert.Empty(t, model.Requests()[0].Tools)
	assert.True(t, model.Saw("Start the check, please."))
	assert.Contains(t, night.Veglia("cost"), "report and plain words")
	assert.Len(t, nighttest.JSON[[]api.Run](night, "runs", "--failed"), 1)

	night.WriteFile("note.ogg", "Hello")
	assert.Equal(t, "Hello, please.\n", night.Veglia("transcribe", night.Path("note.ogg")))
	night.Veglia("pause")
	refusal, status := night.Try("interpret", "what failed?")
	assert.NotZero(t, status)
	assert.Contains(t, refusal, "While all is paused")
	night.Configure(config + "transcribe: no-such-program")
	findings, _ := night.Try("doctor")
	assert.Contains(t, findings, "no-such-program is not found")
}
