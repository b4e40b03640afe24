package chat_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func idOn(card transporttest.Message) string {
	return regexp.MustCompile(`/approve (\w+)`).FindStringSubmatch(card.Text)[1]
}

func TestATapAllowsThatRequestAndNoOther(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		fixer := n.schedule("fixer")
		build := fixer.wants("make build")
		card := n.Next("fixer wants to run a command", "make build", "Why it asks")
		assert.Contains(t, n.tap(card, "Allow"), "Allowed by")
		assert.True(t, receive(t, build).Allowed)
		assert.Empty(t, n.WaitEdit(card, "Allowed by", "make build").Labels())

		deploy := fixer.wants("make deploy")
		next := n.Next("make deploy")
		assert.Contains(t, n.tap(card, "Allow"), "Already settled")
		assert.Contains(t, n.tap(card, "Deny"), "Already settled")
		n.say("do not allow that", "never approves")
		n.say("yes", "never approves")
		assert.Equal(t, 1, n.status().Pending)

		n.tap(next, "Deny")
		assert.False(t, receive(t, deploy).Allowed)
		n.WaitEdit(next, "Denied by")
	})
}

func TestACardWhoseConfirmationWasLostIsClosedByATap(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.Fail(transporttest.Send, transporttest.DropAfter)
	build := n.schedule("fixer").wants("make build")
	unconfirmed, repeat := n.Next("make build"), n.Next("make build")
	n.tap(unconfirmed, "Allow")
	assert.True(t, receive(t, build).Allowed)
	assert.Empty(t, n.WaitEdit(unconfirmed, "Allowed by").Labels())
	assert.Empty(t, n.WaitEdit(repeat, "Allowed by").Labels())
}

func TestAnOpenRequestIsShownAgainOnceDiscordHasLostATap(t *testing.T) {
	server := discordtest.New(t)
	n := prepare(t, twoJobs, server).start()
	server.WaitListening()
	build := n.schedule("fixer").wants("make build")
	card := n.Next("make build")
	n.eventually(n.isDelivered)

	n.SetOutage(true)
	server.ForgetSession()
	n.owner.Tap(card, "Allow")
	n.SetOutage(false)
	n.Next("a tap may have been lost")
	n.tap(n.Next("make build"), "Deny")
	assert.False(t, receive(t, build).Allowed)
	n.WaitEdit(card, "Denied by")
}

func TestADenialCanCarryAReason(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		fixer := n.schedule("fixer")
		build := fixer.wants("make build")
		card := n.Next("make build")
		n.owner.Tap(card, "No, because")
		n.owner.Fill("use the cache")
		assert.Contains(t, receive(t, build).Message, "use the cache")
		n.WaitEdit(card, "Denied by", "use the cache")

		deploy := fixer.wants("make deploy")
		n.say("/deny "+idOn(n.Next("/approve", "make deploy"))+" not on a Friday", "Denied by", "Bash: make deploy")
		assert.Contains(t, receive(t, deploy).Message, "not on a Friday")
	})
}

func TestAReplyToACardDeniesAndNeverApproves(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	ada, build := server.User(telegramtest.OwnerID), n.schedule("fixer").wants("make build")
	card := n.Next("make build")
	for _, assent := range []string{"Yes, go ahead!", "👍", "allow"} {
		ada.Reply(card, assent)
		n.Next("Words never approve")
	}
	ada.Reply(card, "do not allow that")
	permission := receive(t, build)
	assert.False(t, permission.Allowed)
	assert.Contains(t, permission.Message, "do not allow that")
}

func TestTheTypedApprovalNeverGuesses(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	build := n.schedule("fixer").wants("make build")
	id := idOn(n.Next("make build"))
	n.say("/approve", "Which request?")
	n.say("/approve aaaaaaaaaa", "aaaaaaaaaa")
	n.say("/approve "+id+" but not on main", "Nothing was allowed")
	assert.Equal(t, 1, n.status().Pending)
	n.say("/Approve@NightBot "+strings.ToUpper(id), "Allowed by")
	assert.True(t, receive(t, build).Allowed)
}

func TestAlwaysSavesAGrantThatCanBeRevoked(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		fixer := n.schedule("fixer")
		build := fixer.wants("make build")
		card := n.Next("make build")
		n.tap(card, "Always for this job")
		receive(t, build)
		n.WaitEdit(card, "Saved for fixer: this exact command")
		assert.True(t, receive(t, fixer.wants("make build")).Allowed)

		list := n.say("/grants", "#1 fixer", "Bash: make build")
		n.tap(list, "Revoke")
		n.WaitEdit(list, "Nothing is allowed for good")
		fixer.wants("make build")
		n.Next("wants to run", "make build")

		n.say("/grants add fixer Bash(npm test:*)", "fixer may now")
		assert.True(t, receive(t, fixer.wants("npm test -- cart")).Allowed)
	})
}

func TestASeriousRequestHasNoAlwaysEvenForAForgedButton(t *testing.T) {
	n, server := inTelegram(t, twoJobs+quietNow())
	n.schedule("fixer").wants("git push --force")
	card := n.Next("Serious", "git push --force")
	assert.True(t, card.Silent)
	assert.NotContains(t, card.Labels(), "Always for this job")
	id := idOn(card)
	for _, data := range []string{
		"always:" + id + ":", "choose:" + id + ":0.0", "tick:" + id, "page:x:-1", "::", "allow::",
	} {
		n.WaitAnswer(server.User(telegramtest.OwnerID).TapData(card, data))
	}
	assert.Equal(t, 1, n.status().Pending)
}

func TestPendingShowsHeldRequestsAndOneTapSettlesEveryCopy(t *testing.T) {
	inEveryChat(t, twoJobs+quietNow(), func(t *testing.T, n *night) {
		n.say("/pending", "Nothing is waiting")
		build := n.schedule("fixer").wants("make build")
		n.eventually(func() bool { return n.status().Pending == 1 })
		first, second := n.say("/pending", "make build"), n.say("/pending", "make build")
		n.tap(second, "Allow")
		assert.True(t, receive(t, build).Allowed)
		assert.Empty(t, n.WaitEdit(first, "Allowed by").Labels())
		assert.Empty(t, n.WaitEdit(second, "Allowed by").Labels())
	})
}

func TestManyPendingRequestsComeAFewAtATime(t *testing.T) {
	n, _ := inTelegram(t, twoJobs+quietNow())
	fixer := n.schedule("fixer")
	for i := range 7 {
		fixer.wants(fmt.Sprint("make part", i))
		n.eventually(func() bool { return n.status().Pending == i+1 })
	}
	more := n.say("/pending", "2 more requests")
	n.tap(n.WaitMessage("make part4"), "Deny")
	n.tap(more, "Show requests")
	n.Next("make part5")
	n.Next("make part6")
	assert.Len(t, n.Messages(), 8)
}

func TestALongCommandArrivesWholeAndItsCardCanStillBeSettled(t *testing.T) {
	inEveryChat(t, twoJobs, func(_ *testing.T, n *night) {
		command := "make " + strings.Repeat("`a` <b>*🌙 ", 900) + "; make the-end"
		n.schedule("fixer").wants(command)
		card := n.Next("Read it all in action.txt", "make the-end")
		n.WaitFor("the whole command", func(m transporttest.Message) bool {
			return strings.Contains(m.Text, command) || len(m.Files) == 1 && string(m.Files[0].Data) == command+"\n"
		})
		n.tap(card, "Deny")
		n.WaitEdit(card, "Denied by", "make the-end")
	})
}

func TestQuestionsTakeButtonsTicksAndWords(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		options := []core.Option{{Label: "Linux"}, {Label: "macOS"}, {Label: "Windows"}}
		answers := n.schedule("fixer").asks(core.Action{Tool: core.ToolQuestion, Questions: []core.Question{
			{Text: "Build on?", Options: options},
			{Text: "Test on?", Options: options, Multiple: true},
			{Text: "Name?", Options: options},
		}})
		first := n.Next("question 1 of 3", "Build on?")
		n.tap(first, "macOS")
		second := n.WaitEdit(first, "Test on?")
		assert.Contains(t, n.tap(first, "Linux"), "already has its answer")
		assert.Contains(t, n.tap(second, "Done"), "Tick at least one")
		for _, label := range []string{"Windows", "macOS", "Linux", "macOS"} {
			n.tap(second, label)
		}
		n.WaitFor("the ticks", func(m transporttest.Message) bool {
			return strings.Contains(strings.Join(m.Labels(), " "), "☑ 1. Linux ☐ 2. macOS ☑ 3. Windows")
		})
		n.tap(second, "Done")
		third := n.WaitEdit(second, "Name?")
		n.owner.Tap(third, "Type an answer")
		n.owner.Fill("Aurora")
		assert.Equal(t, []string{"macOS", "Linux, Windows", "Aurora"}, receive(t, answers).Choices)
		n.WaitEdit(third, "Answered by", "→ Aurora")
	})
}

func TestANumberInReplyToAQuestionIsThatOption(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	answers := n.schedule("fixer").asks(core.Action{Tool: core.ToolQuestion, Questions: []core.Question{
		{Text: "Which?", Options: []core.Option{{Label: "SQLite"}, {Label: "Postgres"}}},
	}})
	server.User(telegramtest.OwnerID).Reply(n.Next("Which?"), "2")
	assert.Equal(t, []string{"Postgres"}, receive(t, answers).Choices)
}

func TestAnExpiredRequestCanBeAllowedFromTheReport(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	fixer := n.schedule("fixer")
	command := "make " + strings.Repeat("all ", 400)
	build := fixer.wants(command)
	card := n.Next("action.txt")
	n.eventually(func() bool {
		n.clock.Set(n.clock.Now().Add(30 * time.Second))
		return n.status().Pending == 0
	})
	assert.False(t, receive(t, build).Allowed)
	assert.Empty(t, n.WaitEdit(card, "no answer in time").Labels())
	assert.Contains(t, n.tap(card, "Allow"), "Already settled")
	fixer.finishes("Could not build.")
	n.eventually(func() bool { return n.status().Running == 0 })

	server.User(telegramtest.OwnerID).Ago(-2 * time.Hour).Type("/report now")
	n.tap(n.Next("nobody there to answer"), "Show")
	n.tap(n.Next("Read it all in action.txt"), "Allow and continue")
	resumed := n.agent()
	assert.Equal(t, "conversation", resumed.work.Session)
	assert.True(t, receive(t, resumed.wants(command)).Allowed)
}

func TestWithBothChatsOnOppositeTapsGiveOneDecision(t *testing.T) {
	t.Parallel()
	here, there := telegramtest.New(t), discordtest.New(t)
	fixer := prepare(t, twoJobs, here, there).start().schedule("fixer")

	build := fixer.wants("make build")
	card, otherCard := here.Next("make build"), there.Next("make build")
	there.Owner().Tap(otherCard, "Allow")
	require.True(t, receive(t, build).Allowed)
	assert.Empty(t, here.WaitEdit(card, "Allowed by", "(Discord)").Labels())

	for i := range 10 {
		command := fmt.Sprint("make part", i)
		permission := fixer.wants(command)
		card, otherCard = here.Next(command), there.Next(command)
		yes, no := here.Owner().Tap(card, "Allow"), there.Owner().Tap(otherCard, "Deny")
		winner, loser, outcome := here.WaitAnswer(yes), there.WaitAnswer(no), "Allowed by"
		if !receive(t, permission).Allowed {
			winner, loser, outcome = loser, winner, "Denied by"
		}
		assert.NotContains(t, winner, "Already settled")
		assert.Contains(t, loser, "Already settled")
		here.WaitEdit(card, outcome)
		there.WaitEdit(otherCard, outcome)
	}
}
