package chat_test

import (
	"context"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

func (n *night) inbox() []core.InboxEntry {
	return storagetest.Read(n.t, n.store, func(tx *core.Tx) []core.InboxEntry {
		return slices.Collect(tx.Inbox().All())
	})
}

func TestStrangersCostNoWriteAndGetNoAnswerEvenInTheOwnersGroup(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	ada := server.User(telegramtest.OwnerID).In(telegramtest.GroupID, 0)
	eve := server.User(telegramtest.StrangerID).In(telegramtest.GroupID, 0)
	ada.Type("/run@NightBot fixer")
	n.agent().wants("make build")
	card := n.WaitMessage("make build")
	n.WaitMessage("is starting")

	for _, text := range []string{
		"/stopall", "/approve " + idOn(card), "/ask fixer hello", "/start GUESS", "/pair GUESS",
	} {
		eve.Type(text)
		server.Stranger().Type(text)
	}
	eve.Tap(card, "Allow")
	eve.Reply(card, "no")
	ada.Type("owners also talk among themselves")
	ada.Ago(time.Hour).Type("and did so earlier")
	ada.Type("/status@NightBot")
	n.Next("Running: 1", "Waiting for you: 1")
	assert.Len(t, n.Messages(), 3)
	assert.Empty(t, n.Calls(transporttest.Answer))
	for _, entry := range n.inbox() {
		assert.Equal(t, ada.ID(), entry.Input.Sender.ID)
	}
}

func TestWithNoOwnerOnlyThePairingCodeIsAccepted(t *testing.T) {
	t.Parallel()
	for command, fake := range map[string]transporttest.Fake{
		"/start ": telegramtest.New(t),
		"/pair ":  discordtest.New(t),
	} {
		n := prepare(t, twoJobs, fake)
		n.live.Current().Chat(fake.Config().Service).Owners = nil
		pairing := apitest.Call(t, n.start().api, api.Invite, api.None{})
		n.owner.Type("/run fixer")
		n.owner.Type(command + "WRONG")
		n.say(command+strings.ToLower(pairing.Code), "You are now an owner")
		fake.Stranger().Type(command + pairing.Code)
		assert.NotContains(t, n.say("/owners", n.owner.ID()).Text, fake.Stranger().ID())
		assert.Len(t, n.Messages(), 2)
		assert.Zero(t, n.status().Running+n.status().Queued)
	}
}

func TestAnOwnerCanInviteAndRemoveAnother(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	server.User(telegramtest.OwnerID).In(telegramtest.GroupID, 0).Type("/pair@NightBot")
	invitation := n.WaitMessage("start=")
	assert.Equal(t, n.owner.ID(), invitation.Chat, "the group must not see the code")
	n.Next("goes to your private chat")

	guest := server.Stranger()
	guest.Type("/start " + regexp.MustCompile(`start=(\w+)`).FindStringSubmatch(invitation.Text)[1])
	n.Next("You are now an owner")
	guest.Type("/owners remove " + guest.ID())
	n.Next("cannot remove yourself")
	list := n.say("/owners", guest.ID())
	n.tap(list, "Remove")
	n.WaitEdit(list, "is no longer an owner")
	guest.Type("/pause")
	assert.NotContains(t, n.say("/status", "on watch").Text, "Paused")
}

func TestGuessingEndsThePairing(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	pairing := apitest.Call(t, n.api, api.Invite, api.None{})
	for range 20 {
		server.Stranger().Type("/start GUESS")
	}
	server.Stranger().Type("/start " + pairing.Code)
	assert.NotContains(t, n.say("/owners", "Owners").Text, server.Stranger().ID())
}

func TestACommandThatWaitedIsNotObeyedBlindly(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	earlier := server.User(telegramtest.OwnerID).Ago(11 * time.Minute)
	earlier.Type("/run fixer")
	n.Next("“/run fixer” waited 11 min", "not carried out")
	earlier.Type("/pause")
	n.Next("Paused.")
	earlier.Type("/resume")
	n.Next("not carried out")
	earlier.Type("/stopAll")
	n.Next("Nothing was running")
	assert.True(t, n.status().Paused)
}

func TestABacklogKeepsItsOrder(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	server.SetOutage(true)
	for range 10 {
		n.owner.Type("/pause")
		n.owner.Type("/stopall")
		n.owner.Type("/resume")
	}
	n.owner.Type("/run fixer")
	n.stop()
	server.SetOutage(false)
	n.start().agent()
	assert.False(t, n.status().Paused)
}

func TestARestartFinishesEachInputOnce(t *testing.T) {
	t.Parallel()
	n := prepare(t, twoJobs, telegramtest.New(t))
	stored := func(id core.InputID, job string) core.Input {
		return core.Input{
			ID: id, Command: "run", Text: job, Sender: core.Sender{ID: n.owner.ID()},
			From: core.Address{Service: "telegram", User: n.owner.ID()},
		}
	}
	n.write(func(tx *core.Tx) {
		tx.AddInput(stored("z", "fixer"), n.clock.Now())
		tx.MarkExecuted("z")
		tx.AddInput(stored("y", "fixer"), n.clock.Now().Add(-time.Hour))
		tx.AddInput(stored("x", "writer"), n.clock.Now())
		tx.AddInput(stored("ancient", "fixer"), n.clock.Now().AddDate(0, 0, -4))
	})
	n.start()
	n.Next("“/run fixer” was carried out just before Veglia restarted")
	n.Next("waited 1 h")
	n.Next("writer is starting")
	n.agent().finishes("Done.")
	n.WaitMessage("writer · done")

	n.stop()
	n.start()
	assert.NotContains(t, n.say("/runs", "#1 writer").Text, "#2")
	n.eventually(func() bool {
		return !slices.ContainsFunc(n.inbox(), func(entry core.InboxEntry) bool { return entry.Input.ID == "ancient" })
	})
}

// repeating hands every batch over twice, as Telegram does after a crash.
type repeating struct {
	core.Transport
	core.Receiver
}

func (r repeating) Listen(ctx context.Context, receiver core.Receiver) {
	r.Transport.Listen(ctx, repeating{Receiver: receiver})
}

func (r repeating) Receive(inputs []core.Input) error {
	if err := r.Receiver.Receive(inputs); err != nil {
		return err
	}
	return r.Receiver.Receive(inputs)
}

func TestAnInputThatIsRepeatedCountsOnce(t *testing.T) {
	t.Parallel()
	n := prepare(t, twoJobs, telegramtest.New(t))
	n.wrap = func(transport core.Transport) core.Transport { return repeating{Transport: transport} }
	n.start().say("/diary", "empty")
	n.say("/cost", "Nothing has been spent")
	assert.Len(t, n.Messages(), 2)
}

// stuck is a service that takes inputs, and from then on answers nothing.
type stuck struct{ core.Transport }

func (stuck) Respond(ctx context.Context, _ core.Input, _ core.Response) error {
	<-ctx.Done()
	return ctx.Err()
}

func (stuck) Edit(ctx context.Context, _ core.MessageRef, _ core.Message) error {
	<-ctx.Done()
	return ctx.Err()
}

func (stuck) Download(ctx context.Context, _ core.Upload) (io.ReadCloser, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func TestNoCallToTheServiceStandsBeforeATapOrAStop(t *testing.T) {
	t.Parallel()
	n := prepare(t, twoJobs, telegramtest.New(t))
	n.wrap = func(transport core.Transport) core.Transport { return stuck{transport} }
	fixer := n.start().schedule("fixer")
	build := fixer.wants("make build")
	card := n.Next("make build")

	n.owner.Upload("/ask writer see this", core.File{Name: "a.txt", Data: []byte("x")})
	for range 40 {
		n.owner.Tap(card, "Allow")
	}
	assert.True(t, receive(t, build).Allowed)
	n.owner.Type("/stop fixer")
	receive(t, fixer.ctx.Done())
}

func TestStopAllWorksWhenNothingCanBeWritten(t *testing.T) {
	n, server := inTelegram(t, twoJobs)
	fixer := n.schedule("fixer")
	n.store.full.Store(true)
	n.owner.Type("/stopall")
	receive(t, fixer.ctx.Done())
	n.WaitMessage("told to stop", "no space left")
	assert.Equal(t, 1, server.Unconfirmed())
	n.store.full.Store(false)
	n.WaitMessage("stays paused")
}

func TestStopAllSaysWhatHoldsWhenThePauseCannotBeStored(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	fixer := n.schedule("fixer")
	n.engineStore.full.Store(true)
	n.say("/stopall", "told to stop", "the pause could not be stored", "no space left")
	assert.Error(t, fixer.ctx.Err())
}

func TestAfterAGapOpenRequestsAreShownAgain(t *testing.T) {
	t.Parallel()
	n := prepare(t, twoJobs, telegramtest.New(t))
	receivers := make(chan core.Receiver, 1)
	n.wrap = func(transport core.Transport) core.Transport { return receiverSpy{transport, receivers} }
	build := n.start().schedule("fixer").wants("make build")
	first, connection := n.Next("make build"), receive(t, receivers)
	n.eventually(n.isDelivered)

	connection.Troubled(core.Say("chat.failed").With("Error", "the line is down"))
	n.say("/status", "1 thing needs your attention", "the line is down")
	connection.Connected(true)
	connection.Connected(true)
	n.Next("a tap may have been lost")
	n.tap(n.Next("make build"), "Allow")
	assert.True(t, receive(t, build).Allowed)
	n.WaitEdit(first, "Allowed by")
	n.say("/status", "on watch")
	assert.Equal(t, 1, strings.Count(n.Transcript(), "may have been lost"))
}

// receiverSpy hands the receiver to the test, which can then report the connection's state in place of the
// transport.
type receiverSpy struct {
	core.Transport
	receivers chan<- core.Receiver
}

func (o receiverSpy) Listen(ctx context.Context, receiver core.Receiver) {
	o.receivers <- receiver
	o.Transport.Listen(ctx, receiver)
}
