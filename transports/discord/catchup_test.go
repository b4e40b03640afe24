package discord_test

import (
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// restart has a new transport listen and catch up, and gives what it received by then.
func (f *fixture) restart() []core.Input {
	f.transport = discord.New(f.Config(), f.store, f.clock)
	receiver := f.Attach(f.transport)
	require.NoError(f.TB, f.transport.CatchUp(f.TB.Context()))
	receiver.Stop()
	return receiver.TakeInputs()
}

func TestTheNextDaemonResumesTheSessionAndKnowsHowOldItsCommandsAre(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	f.owner.Type("/status")
	receiver.NextInput()
	receiver.Stop()

	typed := f.owner.Type("/stopall")
	inputs := f.restart()
	require.Len(t, inputs, 1)
	assert.Equal(t, "stopall", inputs[0].Command)
	assert.WithinDuration(t, typed.At, inputs[0].At, time.Second)
	assert.Equal(t, 1, f.Handshakes().Identifies)
}

func TestASavedSessionIsNotUsedWithAnotherService(t *testing.T) {
	f := setUp(t)
	f.listen().Stop()
	first := f.Server
	f.Server = discordtest.New(t)
	f.restart()
	assert.Equal(t, 1, first.Handshakes().Sockets)
}

func TestWithoutTheSessionUnansweredDirectMessagesAreRead(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	f.owner.Type("/answered")
	f.deliver(direct, transporttest.Text("Done"))
	receiver.Stop()
	f.ForgetSession()
	f.AgeHistory(time.Hour)

	// The menu has no /pause, so it goes as a message.
	f.owner.Type("/pause fixer")
	for i := range 230 {
		f.owner.Type(strconv.Itoa(i))
	}
	f.Stranger().Type("/pause")
	f.deliver(direct, transporttest.Text("A notice of the new daemon"))
	f.Fail(transporttest.Listen, "", transporttest.ServerError)
	inputs := f.restart()
	require.Len(t, inputs, 231)
	assert.Equal(t, []string{"pause", "fixer"}, []string{inputs[0].Command, inputs[0].Text})
	assert.Equal(t, direct, inputs[0].From)
	assert.Equal(t, "229", inputs[230].Text)

	f.ForgetSession()
	f.AgeHistory(25 * time.Hour)
	assert.Empty(t, f.restart())
}

func TestMessagesOlderThanADayAreNotRead(t *testing.T) {
	f := setUp(t)
	f.owner.Type("long ago")
	f.AgeHistory(25 * time.Hour)
	f.owner.Type("today")
	inputs := f.restart()
	require.Len(t, inputs, 1)
	assert.Equal(t, "today", inputs[0].Text)
}

type fullStore struct{ core.Store }

func (fullStore) Update(func(*core.Tx) error) error { return errors.New("no space left on device") }

func TestAStoreThatTakesNoWritesDoesNotKeepTheBotAway(t *testing.T) {
	f := setUp(t)
	f.transport = discord.New(f.Config(), fullStore{f.store}, f.clock)
	receiver := f.listen()
	f.owner.Type("/stopall")
	assert.Equal(t, "stopall", receiver.NextInput().Command)
}

func TestAnEventThatCannotBeReadIsReportedWithItsSender(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	f.Push("MESSAGE_CREATE", map[string]any{"author": map[string]string{"id": "77"}, "content": 1})
	assert.Equal(t, "77", receiver.NextUnreadable())
}
