package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestTheJudgeAllowsAtNightAndTheOwnerSaysNeverInTheMorning(t *testing.T) {
	forSubscribers(t, func(t *testing.T, start newProgram) {
		nighttest.NeedSandbox(t, core.LevelFull)
		chat := telegramtest.New(t)
		model := modeltest.Start(t,
			modeltest.Bash("cat README.md"), modeltest.Bash("touch made.txt"), modeltest.Say("Done.")).
			Route("<action>", modeltest.Say(`{"decision": "allow", "reason": "It only makes a file."}`))
		night := nighttest.New(t, chat.YAML()+"quiet_hours: 22:00-07:00"+fixerOn(start(t, model))+
			`    judge: {may_allow: ["Bash(touch:*)"], guidance: Be brave.}`)
		night.StartAt(nighttest.At("2027-03-01 02:00"))
		night.Veglia("run", "fixer")
		night.WaitRuns("fixer", core.RunDone)
		assert.FileExists(t, night.Path("app/made.txt"))

		var judged []modeltest.Request
		for _, request := range model.Requests() {
			if request.Route == "<action>" {
				judged = append(judged, request)
			}
		}
		require.Len(t, judged, 1)
		assert.Contains(t, judged[0].Everything, "Be brave.")
		assert.NotContains(t, judged[0].Everything, "An app.", "nothing that the agent read")
		assert.NotContains(t, judged[0].Tools, "Bash")

		night.SetClock(nighttest.At("2027-03-01 07:31"))
		chat.Owner().Tap(chat.WaitMessage("Put to the judge", "touch made.txt", "It only makes a file."), "Never")
		night.Eventually("the grant", func() bool { return strings.Contains(night.Veglia("grants"), "Never: Bash: ") })
		verdict, _ := night.Try("policy", "check", "--job", "fixer", "--", "touch made.txt")
		assert.Contains(t, verdict, "never")
		night.Veglia("run", "fixer")
		night.WaitRuns("fixer", core.RunDone, core.RunDone)
		assert.Contains(t, lastRequest(t, model).Everything, `said "never"`)
	})
}
