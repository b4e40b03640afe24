package main

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestEachAgentIsToldOfARefusedHostAndOfTheOwnersLaterAnswer(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull)
	for name, program := range map[string]func(testing.TB, *modeltest.Model) *agenttest.Program{
		"claude": agenttest.Claude, "codex": agenttest.Codex, "gemini": agenttest.Gemini,
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				_, _ = io.WriteString(w, "the package")
			}))
			defer server.Close()
			chat, model, host := telegramtest.New(t), modeltest.Start(t), server.Listener.Addr().String()
			night := nighttest.New(t, "sandbox: on\n"+chat.YAML()+fixerOn(program(t, model))+`
    allow: [Bash]
    ask: ["Bash(touch:*)"]`)
			fetch := fmt.Sprintf("curl -fsS --noproxy '' --max-time %%d %s", server.URL)
			model.Route("",
				modeltest.Bash(fmt.Sprintf(fetch, 2)),
				modeltest.Bash("touch pause"),
				modeltest.Bash(fmt.Sprintf(fetch, 60)),
				modeltest.Bash("curl -fsS --max-time 2 http://unanswered.test/"),
				modeltest.Say("Done."))
			night.Start()
			night.Veglia("run", "fixer")

			card := chat.WaitMessage("wants to connect to a host", host)
			assert.Contains(t, card.Text, fmt.Sprintf(fetch, 2))
			pause := chat.WaitMessage("touch pause")
			assert.Contains(t, night.Veglia("pending"), fmt.Sprintf(fetch, 2))
			chat.Owner().Tap(card, "Always for this job")
			chat.WaitEdit(card, "Network("+host+")")
			chat.Owner().Tap(pause, "Allow")

			assert.Empty(t, night.WaitRuns("fixer", core.RunDone)[0].Troubles)
			results := model.Results()
			require.Len(t, results, 4)
			assert.Contains(t, results[0].Text, "The owner was asked, and has not answered yet")
			assert.Contains(t, results[1].Text, host+" has now been allowed")
			assert.Contains(t, results[2].Text, "the package")
			assert.Regexp(t, "connection.*unanswered.test:80", night.Veglia("report", "--now"))
		})
	}
}
