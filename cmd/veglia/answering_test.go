package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestAnOldButtonOrASecondTapNeverAllowsANewerCommand(t *testing.T) {
	t.Parallel()
	inEachChat(t, func(t *testing.T, chat transporttest.Fake) {
		night := nighttest.New(t, chat.YAML()+fixerJob)
		night.Start()
		chat.WaitListening()
		agent := runFixer(night)
		first := agent.Try(nighttest.Bash("make test"))
		old := chat.Base().WaitMessage("make test")
		chat.Owner().Tap(old, "Allow")
		require.True(t, first.Wait().Allowed)

		second := agent.Try(nighttest.Bash("make deploy"))
		card := chat.Base().WaitMessage("make deploy")
		chat.Owner().Tap(old, "Allow")
		chat.Owner().Tap(old, "Always")
		chat.Owner().Tap(card, "Deny")
		assert.False(t, second.Wait().Allowed)
		assert.Empty(t, nighttest.JSON[[]api.Grant](night, "grants"))
	})
}

func TestFreeTextNeverApproves(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+fixerJob)
	night.Start()
	answer := runFixer(night).Try(nighttest.Bash("make deploy"))
	card, owner := chat.WaitMessage("make deploy"), chat.User(telegramtest.OwnerID)

	for _, words := range []string{"do not allow that", "allow", "/approve"} {
		owner.Type(words)
	}
	owner.Reply(card, "yes")
	owner.Reply(card, "do not allow that today")
	refusal := answer.Wait()
	assert.False(t, refusal.Allowed)
	assert.Contains(t, refusal.Message, "do not allow that today")
}

func TestWithNoOwnerNobodyIsObeyedUntilPaired(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, strings.Replace(chat.YAML(), "  owners: [1001]\n", "", 1)+fixerJob)
	night.Start()
	answer := runFixer(night).Try(nighttest.Bash("make deploy"))
	request := night.WaitPending(1)[0]
	assert.Contains(t, night.Veglia("status"), "veglia pair")

	for _, words := range []string{
		"/approve " + string(request.ID), "/ask fixer Delete it all.", "/pair guessed", "/stopall",
	} {
		chat.Stranger().Type(words)
	}
	chat.WaitConfirmed()
	code := nighttest.JSON[api.Invitation](night, "pair").Code
	chat.Owner().Type("/start " + code)
	card := chat.WaitMessage("make deploy")
	assert.Equal(t, []core.RunStatus{core.RunWaiting}, night.Statuses(""))

	chat.Stranger().Type("/start " + code)
	chat.Stranger().Tap(card, "Allow")
	chat.Owner().Tap(card, "Deny")
	assert.False(t, answer.Wait().Allowed)
	for _, message := range chat.Messages() {
		assert.Equal(t, chat.Owner().ID(), message.Chat, message.Text)
	}

	night.Daemon().Kill()
	night.Start()
	assert.Equal(t, 1, len(nighttest.JSON[[]api.Owner](night, "owners")))
	chat.Owner().Type("/pause")
	night.Eventually("the paired owner to be obeyed", func() bool { return night.Status().Paused })
}

func TestALongCommandReachesTheOwnerWhole(t *testing.T) {
	t.Parallel()
	inEachChat(t, func(t *testing.T, chat transporttest.Fake) {
		night := nighttest.New(t, chat.YAML()+fixerJob)
		night.Start()
		command := "make " + strings.Repeat("target<&> ", 900) + "; make the-hidden-end"
		command = strings.ReplaceAll(command, "target<&>", "'t<&>`*_'")
		runFixer(night).Try(nighttest.Bash(command))

		card := chat.Base().WaitFor("the buttons", func(m transporttest.Message) bool {
			return slices.Contains(m.Labels(), "Allow")
		})
		assert.Contains(t, card.Text, "the-hidden-end")
		var files []core.File
		for _, message := range chat.Base().Messages() {
			files = append(files, message.Files...)
		}
		require.Len(t, files, 1, "the file comes no later than the buttons")
		assert.Contains(t, string(files[0].Data), command)
		assert.Contains(t, card.Text, files[0].Name)
		assert.Contains(t, night.Veglia("pending"), command)
	})
}

func TestAnUnansweredRequestExpiresAndTheJobRunsAgain(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+"approval_timeout: 1s\njobs: {release: {run: [ask: touch deployed]}}")
	night.Start()
	night.Veglia("run", "release")
	assert.Contains(t, night.WaitRuns("release", core.RunFailed)[0].Reason, "nobody answered")
	chat.WaitMessage("release", "failed", "nobody answered")

	night.Veglia("run", "release")
	night.WaitRuns("release", core.RunFailed, core.RunFailed)
	assert.NoFileExists(t, night.Path("deployed"))
	assert.Contains(t, night.Veglia("report", "--now"), "Skipped: nobody there to answer")
}

func TestTheFirstAnswerWinsAndEveryCopySaysSo(t *testing.T) {
	t.Parallel()
	telegram, discord := telegramtest.New(t), discordtest.New(t)
	night := nighttest.New(t, telegram.YAML()+discord.YAML()+fixerJob)
	night.Start()
	discord.WaitListening()
	answer := runFixer(night).Try(nighttest.Bash("make deploy"))
	request := night.WaitPending(1)[0]
	here, there := telegram.WaitMessage("make deploy"), discord.WaitMessage("make deploy")

	discord.Owner().Tap(there, "Deny")
	assert.False(t, answer.Wait().Allowed)
	assert.Empty(t, telegram.WaitEdit(here, "Denied by", "Discord").Buttons)
	assert.Empty(t, discord.WaitEdit(there, "Denied by", "Discord").Buttons)
	assert.Contains(t, telegram.WaitAnswer(telegram.Owner().Tap(here, "Allow")), "Already settled")
	output, status := night.Try("approve", string(request.ID))
	assert.Equal(t, 1, status)
	assert.Contains(t, output, "already settled")
}

func TestAGrantOutlastsARestartAndPolicyCheckKnowsIt(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`deny: ["Bash(git stash:*)"]`+fixerJob)
	verdict := func(command string) string {
		args := []string{"policy", "check", "--job", "fixer", "--", command}
		return nighttest.JSON[struct{ Verdict string }](night, args...).Verdict
	}
	assert.Equal(t, []string{"allow", "ask", "serious", "deny"}, []string{
		verdict("git log | head"), verdict("make test"), verdict("git push --force"), verdict("ls && git stash"),
	})

	night.Start()
	agent := runFixer(night)
	answer := agent.Try(nighttest.Bash("make test"))
	chat.Owner().Tap(chat.WaitMessage("make test"), "Always for this job")
	require.True(t, answer.Wait().Allowed)
	night.Daemon().Kill()

	night.Start()
	assert.Equal(t, []string{"allow", "ask"}, []string{verdict("make test"), verdict("make test deploy")})
	agent = night.NextAgent("")
	assert.True(t, agent.Try(nighttest.Bash("make test")).Wait().Allowed)

	night.Veglia("grants", "revoke", fmt.Sprint(nighttest.JSON[[]api.Grant](night, "grants")[0].ID))
	assert.Equal(t, "ask", verdict("make test"))
	answer = agent.Try(nighttest.Bash("make test"))
	night.Veglia("deny", string(night.WaitPending(1)[0].ID), "not any more")
	assert.Contains(t, answer.Wait().Message, "not any more", "a revoked grant ends for the run at work too")
}

func TestACardThatExpiredWhileTheMachineSleptIsNeverSentLive(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`quiet_hours: {from: "22:00", to: "7:00"}`+fixerJob)
	night.StartAt(nighttest.At("2024-03-02 02:00"))
	answer := runFixer(night).Try(nighttest.Bash("npm install"))
	night.WaitPending(1)

	chat.SilenceConnections()
	chat.Owner().Type("/status")
	night.SetClock(nighttest.At("2024-03-02 07:10"))
	chat.WaitMessage("Waiting for you: 1")
	night.PassTime(night.Now(), "the refusal", answer.IsReady)
	told := chat.WaitMessage("npm install")
	assert.Contains(t, told.Text, "held during quiet hours")
	assert.NotContains(t, told.Labels(), "Allow")
}

func TestQuietHoursHoldAllButWhatIsSeriousOrAskedFor(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`quiet_hours: {from: "22:00", to: "7:00"}`+fixerJob+`
  backup: {schedule: daily 1:00, run: ["false"]}
  mirror: {schedule: daily 1:00, run: ["exit 3"]}`)
	night.StartAt(nighttest.At("2024-03-01 23:00"))
	assert.Contains(t, night.Veglia("run", "fixer"), "Quiet hours hold its requests")
	agent := night.NextAgent("Fix it.")

	held := agent.Try(nighttest.Bash("npm install"))
	deadline := night.WaitPending(1)[0].Deadline
	serious := agent.Try(nighttest.Bash("git push --force"))
	card := chat.Next()
	assert.Contains(t, card.Text, "git push --force")
	assert.True(t, card.Silent)
	assert.NotContains(t, card.Labels(), "Always for this job")
	chat.Owner().Tap(card, "Deny")
	assert.False(t, serious.Wait().Allowed)

	night.PassTime(deadline, "the refusal", held.IsReady)
	assert.Contains(t, held.Wait().Message, "unattended")
	assert.False(t, agent.Try(nighttest.Bash("npm update")).Wait().Allowed, "it would expire unseen too")
	agent.Done("Could not install.")
	night.WaitRuns("fixer", core.RunDone)

	night.SetClock(nighttest.At("2024-03-02 01:00"))
	night.WaitRuns("backup", core.RunFailed)
	night.WaitRuns("mirror", core.RunFailed)
	chat.Owner().Type("/status")
	assert.Contains(t, chat.Next().Text, "Quiet hours until")

	night.SetClock(nighttest.At("2024-03-02 07:00"))
	group := chat.Next()
	assert.Contains(t, group.Text, "held during quiet hours")
	assert.Contains(t, group.Text, "backup")
	assert.Contains(t, group.Text, "mirror")
	assert.NotContains(t, group.Labels(), "Allow")

	night.SetClock(nighttest.At("2024-03-02 07:30"))
	chat.WaitMessage("Skipped: nobody there to answer", "npm install", "npm update", "backup", "mirror")
}
