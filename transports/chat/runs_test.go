package chat_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func TestARunFromChatReportsBackEvenInQuietHours(t *testing.T) {
	inEveryChat(t, twoJobs+quietNow(), func(t *testing.T, n *night) {
		n.say("/run fixr", "Did you mean fixer?")
		n.say("/rnu fixer", "Did you mean /run?")
		n.say("/run Fixer", "fixer is starting")
		fixer := n.agent()
		fixer.supervisor.Observe(core.AgentEvent{Output: "cart_test.go:12: wrong total"})
		fixer.fails("the tests are red")
		result := n.Next("fixer · failed", "the tests are red")

		n.tap(result, "Log")
		n.Next("Log of fixer", "wrong total")
		n.tap(result, "Run again")
		n.agent().finishes("All **green** now, @everyone. /stopall")
		assert.Empty(t, n.Next("fixer · done", "All green now").Live)
	})
}

func TestALongLogShowsItsEndAndComesAsAFile(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.say("/log", "Nothing has run yet")
	fixer := n.run("fixer")
	for i := range 500 {
		fixer.supervisor.Observe(core.AgentEvent{Output: fmt.Sprint("step ", i, "; ")})
	}
	fixer.finishes("Done.")
	n.Next("fixer · done")
	assert.NotContains(t, n.say("/log fixer", "End of the log", "step 499;").Text, "step 10;")
	file := n.WaitFor("the log", func(m transporttest.Message) bool { return len(m.Files) == 1 }).Files[0]
	assert.Contains(t, string(file.Data), "step 10;")
	n.say("/log 77", "There is no run 77")
}

func TestAskShowsProgressAndAReplyGoesOnWithTheConversation(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.owner.Type("/ask writer what is missing?")
		writer := n.agent()
		assert.Contains(t, writer.work.Prompt, "what is missing?")
		progress := n.WaitMessage("writer · running")
		assert.Equal(t, []string{"Stop", "Tell"}, progress.Labels())
		writer.finishes("A changelog.")
		result := n.WaitMessage("A changelog.")
		assert.Empty(t, n.WaitEdit(progress, "writer · done").Labels())

		n.owner.Tap(result, "Reply")
		n.owner.Fill("then write one")
		writer = n.agent()
		assert.Equal(t, "conversation", writer.work.Session)
		assert.Contains(t, writer.work.Prompt, "then write one")
		n.tap(n.WaitMessage("writer · running"), "Stop")
		n.WaitMessage("Stopped writer, run 2")
		assert.Error(t, writer.ctx.Err())
	})
}

func TestAskWithNoJobAsksWhichAndStartsOnce(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		choice := n.say("/ask what changed today?", "Which job's agent")
		n.tap(choice, "writer")
		assert.Contains(t, n.agent().work.Prompt, "what changed today?")
		assert.Contains(t, n.tap(choice, "fixer"), "no longer")
		assert.Equal(t, 1, n.status().Running+n.status().Queued)
	})
}

func TestReplyingToAResultInTelegramGoesOnWithIt(t *testing.T) {
	n, server := inTelegram(t, "jobs: {fixer: {dir: app, prompt: Fix.}}")
	n.owner.Type("/ask why is it slow?\nBe brief.")
	fixer := n.agent()
	assert.Contains(t, fixer.work.Prompt, "why is it slow?\nBe brief.")
	fixer.finishes("The index is missing.")
	server.User(telegramtest.OwnerID).Reply(n.Next("The index is missing."), "add it")
	assert.Equal(t, "conversation", n.agent().work.Session)
}

func TestAFileSentAlongReachesTheAgent(t *testing.T) {
	t.Parallel()
	for _, fake := range []transporttest.Fake{telegramtest.New(t), discordtest.New(t)} {
		n := prepare(t, twoJobs, fake).start()
		n.owner.Upload("/ask fixer see this", core.File{Name: "my crash.txt", Data: []byte("panic: nil map")})
		path := regexp.MustCompile(`\S+my_crash\.txt`).FindString(n.agent().work.Prompt)
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, "panic: nil map", string(content))
	}
}

func TestAFileIsNotKeptWhenNothingStarts(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.say("/pause", "Paused")
	n.owner.Upload("/ask fixer see this", core.File{Name: "../../crash.txt", Data: []byte("x")})
	n.Next("paused")
	left, err := os.ReadDir(n.live.Current().FileDir())
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.NoFileExists(t, filepath.Join(n.live.Current().DataDir, "crash.txt"))
}

func TestPauseHasAResumeButton(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.say("/pause writer", "writer is paused")
		paused := n.say("/pause all", "Paused.")
		n.say("/run fixer", "paused")
		assert.Equal(t, []string{"Resume"}, n.say("/today", "Paused since").Labels())
		n.tap(paused, "Resume")
		n.tap(n.Next("Resumed", "Paused on their own: writer"), "Resume · writer")
		n.Next("The pause of writer has ended")
		assert.Equal(t, api.PauseState{PausedJobs: []string{}}, n.status().PauseState)
	})
}

func TestStopAllSaysSoOnlyOnceTheProcessesAreGoneAndDelaysNothing(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		fixer, gone := n.schedule("fixer"), make(chan struct{})
		fixer.closeWaitsFor.Store(&gone)
		n.schedule("writer").wants("make docs")
		card := n.Next("make docs")

		n.owner.Type("/stopall")
		receive(t, fixer.ctx.Done())
		assert.Empty(t, n.WaitEdit(card, "Closed, not done").Labels())
		n.say("/status", "Paused since")
		assert.NotContains(t, n.Transcript(), "Stopped 2 runs")
		close(gone)
		assert.Equal(t, []string{"Resume"}, n.Next("Stopped 2 runs", "stays paused").Labels())
	})
}

func TestStopAsksWhichWhenSeveralAreAtWork(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.say("/stop", "nothing to stop")
		fixer, writer := n.schedule("fixer"), n.schedule("writer")
		n.tap(n.say("/stop", "Which one?"), "writer")
		n.Next("Stopped writer")
		assert.Error(t, writer.ctx.Err())
		assert.NoError(t, fixer.ctx.Err())
		n.say("/stop", "Stopped fixer")
		assert.False(t, n.status().Paused)
	})
}

func TestContinueResumesARunThatWasCutShort(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.write(func(tx *core.Tx) {
		tx.AddRun(core.Run{
			Job: "fixer", Agent: "claude", Status: core.RunInterrupted, Session: "earlier", Created: n.clock.Now(),
		})
	})
	n.tap(n.say("/runs", "#1 fixer"), "#1")
	n.tap(n.Next("fixer · interrupted"), "Continue")
	assert.Equal(t, "earlier", n.agent().work.Session)
}

func TestMailGoesBothWays(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	n.say("/mail", "After /mail")
	n.say("/mail onwer Hello", "Did you mean owner?")
	n.say("/mail Where is it?", "nobody has taken mail from that mailbox")
	n.say("/mail office the build\nis yours", "In the mailbox of office")
	_, err := n.engine.SendMail(core.Actor{}, core.Mail{From: "office", To: core.OwnerMailbox, Text: "Which *branch*?"})
	require.NoError(t, err)
	server.User(telegramtest.OwnerID).Reply(n.Next("From office", "Which branch?"), "main")
	n.Next("In the mailbox of office")

	messages, err := n.engine.MailHistory("office", 10)
	require.NoError(t, err)
	var texts []string
	for _, mail := range messages {
		texts = append(texts, mail.From+": "+mail.Text)
	}
	assert.Equal(t, "owner: the build\nis yours|owner: main", strings.Join(texts, "|"))
	n.say("/status", "Mail for office: 2 unread")
}

func TestAFileOverTheLimitIsRefusedAndStartsNothing(t *testing.T) {
	server := discordtest.New(t)
	n := prepare(t, twoJobs, server).start()
	server.WaitListening()
	n.owner.Upload("/ask fixer see this", core.File{Name: "dump.bin", Data: make([]byte, 20<<20+1)})
	n.Next("Nothing was started", "dump.bin", "larger than 20 MB")
	assert.Empty(t, n.agents)
}
