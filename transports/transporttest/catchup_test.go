package transporttest_test

import (
	"context"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// catchUp fails the test if it takes as long as a transport needs to notice a dead connection by itself.
func (f *fixture) catchUp() {
	f.TB.Helper()
	ctx, cancel := context.WithTimeout(f.TB.Context(), 9*time.Second)
	defer cancel()
	require.NoError(f.TB, f.transport.CatchUp(ctx))
}

func texts(inputs []core.Input) (texts []string) {
	for _, input := range inputs {
		texts = append(texts, input.Command+input.Text)
	}
	return texts
}

// typeMany types more than two pages of any service, and then a command.
func (f *fixture) typeMany(command string) (typed []string) {
	for i := range 250 {
		typed = append(typed, strconv.Itoa(i))
		f.owner.Type(typed[i])
	}
	f.owner.Type("/" + command)
	return append(typed, command)
}

func TestCatchingUpWithNothingWaitingIsNoTroubleAndNoGap(t *testing.T) {
	inEveryChat(t, func(t *testing.T, f *fixture) {
		for range 5 {
			f.catchUp()
		}
		f.owner.Type("/status")
		assert.Equal(t, "status", f.receiver.NextInput().Command)
		for f.receiver.Connections() > 0 {
			assert.False(t, f.receiver.NextConnection())
		}
		assert.Empty(t, f.receiver.TakeTroubles())
	})
}

func TestCatchingUpGetsAllThatWaitedBehindADeadConnection(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.catchUp()
		f.fake.WaitListening()
		f.SilenceConnections()
		typed := f.typeMany("stopall")
		f.catchUp()
		assert.Equal(t, typed, texts(f.receiver.TakeInputs()))
	})
}

func TestCatchingUpGetsAllThatCameBetweenTwoDaemons(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.catchUp()
		f.receiver.Stop()
		typed := f.typeMany("stopall")
		f.transport = f.open(f.fake.Config())
		f.receiver = f.Attach(f.transport)
		f.catchUp()
		assert.Equal(t, typed, texts(f.receiver.TakeInputs()))
	})
}

func TestCatchingUpOutlastsAnOutage(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.catchUp()
		f.SetOutage(true)
		f.owner.Type("/stopall")
		done := make(chan error, 1)
		go func() { done <- f.transport.CatchUp(t.Context()) }()
		assert.NotEmpty(t, f.receiver.NextTrouble().ID)
		assert.Empty(t, done, "the service has not answered")

		f.SetOutage(false)
		require.NoError(t, <-done)
		assert.Equal(t, []string{"stopall"}, texts(f.receiver.TakeInputs()))
	})
}

func TestInputsKeptInMemoryHideNoLaterOne(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		f.receiver.SetFailure(core.ErrKeptInMemory)
		typed := f.typeMany("stopall")
		f.catchUp()
		assert.Subset(t, texts(f.receiver.TakeInputs()), typed)
		assert.Empty(t, f.receiver.TakeTroubles())
	})
}

func TestAMenuThatIsNotRegisteredIsReportedUntilItIs(t *testing.T) {
	inEveryService(t, func(t *testing.T, f *fixture) {
		require.NoError(t, f.send("warm"))
		require.NoError(t, f.receiver.NextMenuResult())
		f.catchUp()
		f.Fail(transporttest.Other, transporttest.ServerError)
		f.receiver.SetMenu(transporttest.Menu()[:1])
		require.NoError(t, f.send("Fatto"))
		require.ErrorContains(t, f.receiver.NextMenuResult(), "500")
		require.NoError(t, f.receiver.NextMenuResult())
	})
}
