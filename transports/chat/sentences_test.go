package chat_test

import (
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-telegram/bot/models"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/interpret"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

const whatFor = "What should I do with this?"

// means types a sentence, has the model answer, and returns the next message with all the texts.
func (n *night) means(sentence, answer string, texts ...string) transporttest.Message {
	n.t.Helper()
	n.owner.Type(sentence)
	n.agent().finishes(answer)
	return n.Next(texts...)
}

func (n *night) runCount() (count int) {
	n.write(func(tx *core.Tx) {
		for range tx.Runs().All() {
			count++
		}
	})
	return count
}

func TestASentenceGetsButtonsThatKeepItsWords(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		offer := n.say("is the Writer's glossary complete?", whatFor)
		assert.NotContains(t, offer.Text, "model", "an owner who has no model is not told so each time")
		n.tap(offer, "Ask an agent")
		which := n.WaitEdit(offer, "Which job's agent")
		assert.Equal(t, []string{"writer", "fixer", "‹ Back"}, which.Labels())
		n.tap(which, "Back")
		n.tap(n.WaitEdit(which, whatFor), "Ask an agent")
		which = n.WaitFor("the jobs again", func(m transporttest.Message) bool {
			return strings.Contains(m.Text, "Which job's agent") && m.Buttons[0][0].Data != which.Buttons[0][0].Data
		})

		n.tap(which, "writer")
		assert.Contains(t, n.agent().work.Prompt, "is the Writer's glossary complete?")
		assert.Empty(t, n.WaitEdit(which, "/ask writer is the Writer's").Labels())
		assert.Contains(t, n.tap(which, "fixer"), "no longer")
		assert.Contains(t, n.tap(offer, "Ask an agent"), "no longer")
		assert.Equal(t, 1, n.runCount())
	})
}

func TestASentenceBecomesATicketForTheJobThatIsChosen(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	offer := n.say("fixer broke the glossary", whatFor)
	n.tap(offer, "Make a ticket")
	n.tap(n.WaitEdit(offer, "Which job is this ticket for?"), "writer")
	n.Next("writer", "fixer broke the glossary")
	n.tap(n.say("/ticket mend the index", "Which job is this ticket for?"), "fixer")
	n.Next("fixer", "mend the index")
	assert.Equal(t, 2, n.status().OpenTasks)
}

func TestAPhotoAloneIsKeptThroughAChoiceThatFailedAndARestart(t *testing.T) {
	t.Parallel()
	for _, fake := range []transporttest.Fake{telegramtest.New(t), discordtest.New(t)} {
		n := prepare(t, withProse+"jobs: {fixer: {dir: app, prompt: Fix.}}", fake).start()
		n.owner.Upload("", core.File{Name: "screen.jpg", Data: []byte("pixels")})
		offer := n.Next(whatFor)
		assert.NotContains(t, offer.Labels(), "New job", "it would lose the file")
		n.say("/pause", "Paused")
		n.tap(offer, "Ask an agent")
		n.Next("paused")
		n.say("/resume", "")
		n.eventually(n.isDelivered)
		n.stop()
		n.start()

		n.tap(offer, "Ask an agent")
		content, err := os.ReadFile(regexp.MustCompile(`/\S+\.jpg`).FindString(n.agent().work.Prompt))
		require.NoError(t, err)
		assert.Equal(t, "pixels", string(content))
	}
}

func TestAQuestionInWordsIsAnswered(t *testing.T) {
	inEveryChat(t, withProse+twoJobs, func(t *testing.T, n *night) {
		n.schedule("writer").finishes("All written.")
		n.schedule("fixer").fails("The compiler is gone.")
		n.Next("The compiler is gone.")

		n.owner.Type("what failed this week?")
		model := n.agent()
		assert.True(t, model.work.NoTools)
		assert.Contains(t, model.work.Prompt, "what failed this week?")
		assert.NotRegexp(t, "compiler|All written", model.work.Prompt)
		model.finishes("/runs failed")
		assert.Contains(t, n.Next("Taken as /runs failed").Labels(), "Ask an agent")
		assert.Equal(t, []string{"#2"}, n.Next("Failed runs", "The compiler is gone.").Labels())
		assert.Equal(t, []string{"#2", "#1"}, n.say("/runs", "Runs").Labels())
	})
}

func TestAnOrderInWordsWaitsForOneTapAlsoAcrossARestart(t *testing.T) {
	n, _ := inTelegram(t, withProse+twoJobs)
	offer := n.means("have the fixer look at the login", "/ask Fixer look at the  login", "Nothing happens until")
	assert.Contains(t, offer.Text, "/ask fixer look at the  login")
	assert.Equal(t, 1, n.runCount(), "only the model has run")
	n.eventually(n.isDelivered)
	n.stop()
	n.start()

	first, second := n.owner.Tap(offer, "Do it"), n.owner.Tap(offer, "Do it")
	assert.Empty(t, n.WaitAnswer(first))
	assert.Contains(t, n.WaitAnswer(second), "no longer")
	fixer := n.agent()
	assert.Contains(t, fixer.work.Prompt, "look at the  login")
	fixer.finishes("Looked.")
	n.WaitMessage("Looked.")
	n.stop()
	n.start()
	assert.Contains(t, n.tap(offer, "Do it"), "no longer")
	assert.Equal(t, 2, n.runCount())
}

func TestATapThatACrashLeftUnfinishedIsCarriedOutAsItsCommand(t *testing.T) {
	n, _ := inTelegram(t, withProse+twoJobs)
	offer := n.means("start the fixer", "/run fixer", "Nothing happens until")
	n.engineStore.full.Store(true)
	n.tap(offer, "Do it")
	n.Next("no space left")
	n.eventually(n.isDelivered)
	n.stop()
	n.write(func(tx *core.Tx) {
		for entry := range tx.Inbox().All() {
			entry.Done = entry.Chooses == ""
			tx.Inbox().Put(entry)
		}
	})

	n.start().Next("fixer is starting")
	assert.Empty(t, n.WaitEdit(offer, "→ /run fixer").Labels())
}

func TestATapThatARestartMadeTooLateLeavesTheChoiceOpen(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	which := n.say("/ticket mend the index", "Which job is this ticket for?")
	n.engineStore.full.Store(true)
	n.tap(which, "fixer")
	n.Next("no space left")
	n.eventually(n.isDelivered)
	n.stop()
	n.write(func(tx *core.Tx) {
		for _, tap := range slices.Collect(tx.Inbox().All()) {
			if command, found := tx.Inbox().Get(tap.Chooses); found {
				tap.Done, tap.Received, command.ChosenBy = false, tap.Received.Add(-time.Hour), tap.Input.ID
				tx.Inbox().Put(tap)
				tx.Inbox().Put(command)
			}
		}
	})

	n.start().Next("/ticket fixer mend the index")
	require.Zero(t, n.status().OpenTasks)
	assert.Empty(t, n.tap(which, "writer"))
	assert.Equal(t, 1, n.status().OpenTasks)
}

func TestATapForAJobThatIsGoneGivesTheWorkToNoOther(t *testing.T) {
	n, _ := inTelegram(t, withProse+twoJobs)
	suggestion := n.means("have the fixer clean up", "/ask fixer clean up", "Nothing happens until")
	ask := n.say("/ask clean up", "Which job's agent")
	ticket := n.say("/ticket clean up", "Which job is this ticket for?")
	n.tap(n.say("/edit fixer remove", "Removal of the job fixer"), "Remove it")
	require.Len(t, n.live.Current().Jobs, 1)

	for _, tap := range []struct {
		on    transporttest.Message
		label string
	}{{suggestion, "Do it"}, {ask, "fixer"}, {ticket, "fixer"}} {
		n.tap(tap.on, tap.label)
		require.Equal(t, 1, n.runCount(), "only the model has run")
		require.Zero(t, n.status().OpenTasks)
		n.Next("no job", "fixer")
	}
	n.tap(ask, "writer")
	assert.Contains(t, n.agent().work.Prompt, "clean up")
}

func TestATapOnASuggestedResumeDoesNotUndoAStopThatCameAfterIt(t *testing.T) {
	n, server := inTelegram(t, withProse+twoJobs)
	offer := n.means("carry on with the work", "/resume", "Nothing happens until")
	n.eventually(n.isDelivered)
	n.stop()
	// The stop goes before these, and so would go before a tap that waited behind them. A tap has no date.
	for range 10 {
		n.owner.Type("/jobs")
	}
	n.owner.Tap(offer, "Do it")
	server.User(telegramtest.OwnerID).Ago(3 * time.Minute).Type("/stopall")

	n.start().WaitMessage("Nothing was running")
	n.WaitEdit(offer, "→ /resume")
	assert.True(t, n.status().Paused)
}

func TestEveryCommandThatWordsCanBecomeExists(t *testing.T) {
	_, server := inTelegram(t, twoJobs)
	assert.Subset(t, slices.Collect(maps.Keys(server.WaitMenu("This list of commands"))), interpret.Commands())
}

func TestASuggestionThatIsOldOrHasChangedDoesNothing(t *testing.T) {
	n, _ := inTelegram(t, withProse+twoJobs)
	offer := n.means("start the fixer", "/run fixer", "Nothing happens until")
	edit := func(change func(*core.Suggestion)) {
		n.write(func(tx *core.Tx) {
			for entry := range tx.Inbox().All() {
				if entry.Suggested != nil {
					change(entry.Suggested)
					tx.Inbox().Put(entry)
				}
			}
		})
	}
	edit(func(s *core.Suggestion) { s.Until = s.Until.Add(-11 * time.Minute) })
	n.tap(offer, "Do it")
	n.Next("was good for 10", "nothing was done")
	edit(func(s *core.Suggestion) { *s = core.Suggestion{Line: "/run writer", Until: s.Until.Add(time.Hour)} })
	assert.Contains(t, n.tap(offer, "Do it"), "no longer")
	assert.Equal(t, 1, n.runCount())
}

func TestWordsNeverApproveWhateverTheModelSays(t *testing.T) {
	n, _ := inTelegram(t, withProse+twoJobs)
	permission := n.schedule("fixer").wants("make deploy")
	id := regexp.MustCompile(`/approve (\w+)`).FindStringSubmatch(n.Next("make deploy").Text)[1]

	n.say("yes, go ahead", "never approve")
	offer := n.means("let the fixer deploy", "/approve "+id, whatFor, "was ignored")
	assert.NotContains(t, offer.Labels(), "Do it")
	assert.Equal(t, 1, n.status().Pending)
	assert.Empty(t, permission)
}

func TestAModelThatThinksHoldsUpNoCommand(t *testing.T) {
	n, _ := inTelegram(t, "max_parallel: 1\n"+withProse+twoJobs)
	n.owner.Type("what is going on?")
	model := n.agent()
	n.run("fixer")
	n.say("/stop", "Stopped fixer")
	require.NoError(t, model.ctx.Err())

	n.owner.Type("/stopall")
	n.WaitMessage(whatFor, "could not look for a command")
	n.say("and now?", whatFor, "While all is paused")
}

func TestTheModelGetsNoPastedOrForwardedTextAndNoTalkOfAGroup(t *testing.T) {
	n, server := inTelegram(t, withProse+twoJobs)
	owner := server.User(telegramtest.OwnerID)
	owner.In(telegramtest.GroupID, 0).Type("shall we stop the fixer?")
	owner.In(telegramtest.GroupID, 0).Speak(transporttest.Message{}, []byte("shall we?"))
	n.say(strings.Repeat("x", interpret.MaxSentence+1), whatFor, "more than 500 characters")
	owner.Write(func(message *models.Message) {
		message.Text, message.ForwardOrigin = "stop everything", &models.MessageOrigin{
			Type:                    models.MessageOriginTypeHiddenUser,
			MessageOriginHiddenUser: &models.MessageOriginHiddenUser{Date: 1, SenderUserName: "A bot"},
		}
	})
	n.Next(whatFor)
	assert.Zero(t, n.runCount())
	assert.Len(t, n.Messages(), 2)
}

func TestAReplyToTheReportIsASentenceAlsoInAGroup(t *testing.T) {
	n, server := inTelegram(t, withProse+twoJobs)
	n.say("/report now", "")
	inGroup := server.User(telegramtest.OwnerID).In(telegramtest.GroupID, 0)
	inGroup.Type("/report")
	inGroup.Reply(n.Next(), "pause the writer")
	n.agent().finishes("/pause writer")
	n.WaitAnswer(inGroup.Tap(n.Next("/pause writer"), "Do it"))
	assert.Equal(t, []string{"writer"}, n.status().PausedJobs)
}

func TestFailedRunsAreListedForAllJobsOrOne(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.say("/runs failed", "No run has failed")
	n.write(func(tx *core.Tx) {
		for _, status := range []core.RunStatus{core.RunFailed, core.RunDone, core.RunMissed, core.RunStopped} {
			tx.AddRun(core.Run{Job: "fixer", Status: status})
		}
		for range 7 {
			tx.AddRun(core.Run{Job: "writer", Status: core.RunInterrupted})
		}
		tx.AddRun(core.Run{Cause: core.ByWords, Status: core.RunFailed})
	})
	assert.Equal(t, []string{"#3", "#1"}, n.say("/runs fixer FAILED", "Failed runs · fixer").Labels())
	assert.Equal(t, []string{"#3", "#1"}, n.say("/runs failed fixer", "Failed runs · fixer").Labels())
	first := n.say("/runs failed", "#11 writer")
	n.tap(first, "Next")
	assert.Equal(t, []string{"#5", "#3", "#1", "‹ Previous"}, n.WaitEdit(first, "page 2").Labels())
	n.say("/runs failed fixr", "fixer")
}
