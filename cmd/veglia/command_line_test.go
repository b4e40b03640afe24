package main

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestAskAndReplyPrintTheAgentsAnswer(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, fixerJob)
	night.WriteFile("profile.txt", "slow here")
	night.Start()

	ask := night.Spawn("ask", "Fixer:", "why is it slow?")
	agent := night.NextAgent("why is it slow?")
	permission := agent.Try(nighttest.Bash("make profile"))
	id := string(night.WaitPending(1)[0].ID)
	night.Eventually("the request to be shown", func() bool {
		return strings.Contains(ask.Errors(), "veglia approve "+id)
	})
	night.Veglia("approve", id)
	require.True(t, permission.Wait().Allowed)
	agent.Done("The cache is\x1b[2J off.")
	require.Zero(t, ask.Wait(), ask.Errors())
	assert.Equal(t, "The cache is⟨U+001B⟩[2J off.\n", ask.Output())

	output, status := night.Try("reply", "fixer", "--file", night.Path("absent.txt"), "see this")
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "absent.txt is not a file")

	reply := night.Spawn("reply", "fixer", "--file", night.Path("profile.txt"), "see this")
	again := night.NextAgent("see this")
	assert.NotEmpty(t, again.Session)
	assert.Contains(t, again.Prompt, "profile.txt")
	again.Finish(sdk.Result{Failure: sdk.FailedOther, Detail: "out of ideas"})
	assert.Equal(t, 1, reply.Wait())
	assert.Contains(t, reply.Errors(), "out of ideas")
	assert.Equal(t, []core.RunStatus{core.RunDone, core.RunFailed}, night.Statuses("fixer"))
}

func TestContinueResumesARunThatCrashedTwice(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, fixerJob)
	night.Start()
	// A run resumes by itself after one crash only. Its request shows that its session has been stored.
	crashDuring := func(agent *nighttest.Agent) {
		agent.Try(nighttest.Bash("make test"))
		night.WaitPending(1)
		night.Daemon().Kill()
		night.Start()
	}
	crashDuring(runFixer(night))
	resumed := night.NextAgent("")
	crashDuring(resumed)
	night.WaitRuns("fixer", core.RunInterrupted, core.RunInterrupted)

	started := nighttest.JSON[api.Started](night, "continue", "Fixer")
	assert.Equal(t, core.ByOwner, started.Cause)
	continued := night.NextAgent("")
	require.NotEmpty(t, continued.Session)
	assert.Equal(t, resumed.Session, continued.Session)
	continued.Done("Fixed.")
	night.WaitRuns("fixer", core.RunInterrupted, core.RunInterrupted, core.RunDone)
}

func TestAnExpiredRequestIsContinuedWithTheCommandThatTheReportGives(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "jobs:\n  deploy: {dir: app, approval_timeout: 0, run: [{ask: touch deployed}]}\n")
	night.Start()
	night.Veglia("run", "deploy")
	night.Eventually("the run to end", func() bool { return night.Runs("deploy")[0].Status.HasEnded() })
	require.NoFileExists(t, night.Path("app/deployed"))

	output, _ := night.Try("report", "--now")
	hint := regexp.MustCompile(`veglia (approve --continue (\w+))`).FindStringSubmatch(output)
	require.NotNil(t, hint, output)
	today, _ := night.Try("today")
	assert.Contains(t, today, hint[0])
	tooLate, status := night.Try("approve", hint[2])
	assert.Equal(t, 1, status)
	assert.Contains(t, tooLate, hint[0])

	night.Veglia(strings.Fields(hint[1])...)
	night.Eventually("the command to run", func() bool {
		return slices.Contains(night.Statuses("deploy"), core.RunDone)
	})
	assert.FileExists(t, night.Path("app/deployed"))
	_, status = night.Try(strings.Fields(hint[1])...)
	assert.Equal(t, 1, status, "it is allowed once")
}

func TestTheJournalSaysWhoDidWhat(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+fixerJob)
	night.Start()
	agent := runFixer(night)
	permission := agent.Try(nighttest.Bash("make deploy"))
	chat.Owner().Tap(chat.WaitMessage("make deploy"), "Always")
	require.True(t, permission.Wait().Allowed)
	night.Veglia("grants", "revoke", "1")
	night.Veglia("stop", "FIXER")
	chat.Owner().Type("/pause fixer")
	chat.WaitMessage("fixer is paused")

	var said []string
	for _, event := range slices.Backward(nighttest.JSON[[]api.Event](night, "journal", "--owners")) {
		said = append(said, event.By.Via+" "+strings.Replace(event.Text, " "+string(event.Request)+" ", " ", 1))
	}
	assert.Equal(t, []string{
		"cli started fixer",
		"telegram gave fixer a grant: Bash: make deploy",
		"telegram request allowed for good: make deploy",
		"cli revoked a grant of fixer: Bash: make deploy",
		"cli stopped the run",
		"telegram paused fixer",
	}, said)
	assert.Regexp(t, `(?s)\(Telegram\) +fixer +paused fixer.*the run ended \(stopped\).*the run started`,
		night.Veglia("journal", "fixer"))
}
