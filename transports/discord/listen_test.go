package discord_test

import (
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/discord"
	"github.com/veglia-bot/veglia/transports/discord/discordtest"
)

// advanceUntil moves the clock on until a condition holds.
func (f *fixture) advanceUntil(step time.Duration, done func() bool) {
	require.Eventually(f.TB, func() bool {
		f.skip(step)
		return done()
	}, 30*time.Second, 20*time.Millisecond)
}

func TestABrokenConnectionIsResumedAndReplays(t *testing.T) {
	f := setUp(t)
	receiver := f.Attach(f.transport)
	// A new session also reads the chat's history. What it finds there too comes twice, under one id.
	require.NoError(t, f.transport.CatchUp(t.Context()))
	receiver.NextConnection()
	f.CloseGateway(4000)
	f.owner.Type("while away")
	assert.False(t, receiver.NextConnection())
	assert.Equal(t, "while away", receiver.NextInput().Text)

	f.AskReconnect()
	assert.False(t, receiver.NextConnection())
	f.owner.Type("once more")
	assert.Equal(t, "once more", receiver.NextInput().Text, "nothing comes twice")
	assert.Equal(t, 1, f.Handshakes().Identifies)
}

func TestANewSessionIsAGap(t *testing.T) {
	f := setUp(t)
	receiver := f.listen()
	for _, code := range []int{4007, 4009} {
		f.CloseGateway(code)
		assert.True(t, receiver.NextConnection(), code)
	}
	f.ForgetSession()
	assert.True(t, receiver.NextConnection())
	assert.Equal(t, 4, f.Handshakes().Identifies)
	assert.Zero(t, f.Handshakes().Resumes)
}

func TestAFinalCloseCodeStopsWithTheFix(t *testing.T) {
	for code, fix := range map[int]string{
		4004: "put it in discord.token",
		4010: "restart", 4011: "restart", 4012: "restart", 4013: "restart", 4014: "restart",
	} {
		t.Run(strconv.Itoa(code), func(t *testing.T) {
			f := setUp(t)
			receiver := f.listen()
			f.CloseGateway(code)
			assert.Contains(t, locales.For(core.Preferences{}).Say(receiver.NextTrouble()), fix)
			assert.Never(t, func() bool {
				f.skip(time.Hour)
				return f.Handshakes().Sockets > 1
			}, 300*time.Millisecond, 20*time.Millisecond)
		})
	}
}

func TestNoHandshakeHangs(t *testing.T) {
	for _, fault := range []discordtest.GatewayFault{
		discordtest.NoHello, discordtest.AckForReady, discordtest.ReconnectForReady,
	} {
		t.Run(string(fault), func(t *testing.T) {
			f := setUp(t)
			f.SetGatewayFault(fault)
			receiver := f.Attach(f.transport)
			f.advanceUntil(10*time.Second, func() bool { return f.Handshakes().Sockets > 3 })
			assert.Equal(t, "discord.unreachable", receiver.NextTrouble().ID)

			f.SetGatewayFault(discordtest.NoFault)
			f.advanceUntil(5*time.Second, func() bool { return receiver.Connections() > 0 })
			assert.True(t, receiver.NextConnection(), "a slow start is a gap")
		})
	}
}

func TestStoppingEndsAHandshakeThatHangs(t *testing.T) {
	f := setUp(t)
	f.SetGatewayFault(discordtest.NoHello)
	receiver := f.Attach(f.transport)
	f.WaitHandshakes(func(h discordtest.Handshakes) bool { return h.Sockets == 1 })
	receiver.Stop()
	assert.Equal(t, discordtest.Handshakes{Sockets: 1}, f.Handshakes())
}

func TestARefusedSessionIsNotAskedForAgainAtOnce(t *testing.T) {
	f := setUp(t)
	f.SetGatewayFault(discordtest.RefuseSessions)
	start := time.Now()
	f.Attach(f.transport)
	f.WaitHandshakes(func(h discordtest.Handshakes) bool { return h.Identifies > 1 })
	assert.GreaterOrEqual(t, time.Since(start), time.Second)
}

func TestOneUnansweredHeartbeatEndsTheConnection(t *testing.T) {
	f := setUp(t)
	f.SetHeartbeat(300 * time.Millisecond)
	f.SetGatewayFault(discordtest.NoHeartbeatAck)
	receiver := f.listen()
	counts := f.WaitHandshakes(func(h discordtest.Handshakes) bool { return h.Sockets > 1 })
	assert.Positive(t, counts.Heartbeats)
	assert.False(t, receiver.NextConnection())
}

func TestAnAnsweredHeartbeatKeepsIt(t *testing.T) {
	f := setUp(t)
	f.SetHeartbeat(time.Second)
	f.listen()
	assert.Equal(t, 1, f.WaitHandshakes(func(h discordtest.Handshakes) bool { return h.Heartbeats > 1 }).Sockets)
}

func TestTheBudgetOutlivesARestart(t *testing.T) {
	f := setUp(t)
	storagetest.Write(t, f.store, func(tx *core.Tx) {
		var budget discord.ConnectionBudget
		for range 499 {
			budget.Spend(f.clock.Now())
		}
		discord.ConnectionBudgetIn(tx).Put(budget)
	})
	f.listen().Stop()
	f.ForgetSession()

	receiver := f.Attach(discord.New(f.Config(), f.store, f.clock))
	assert.Equal(t, "discord.over_budget", receiver.NextTrouble().ID)
	assert.Equal(t, 1, f.Handshakes().Identifies)
	f.advanceUntil(5*time.Second, func() bool { return f.Handshakes().Identifies == 2 })
}
