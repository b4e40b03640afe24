package chat_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func (n *night) storedPause() core.Pause {
	pause, err := core.Read(n.store, func(tx *core.Tx) core.Pause { return tx.Pause().Get() })
	require.NoError(n.t, err)
	return pause
}

func TestStatusAndPauseAnswerWhileNothingCanBeWritten(t *testing.T) {
	inEveryChat(t, twoJobs, func(t *testing.T, n *night) {
		n.say("/status", "on watch")
		n.eventually(n.isDelivered)
		n.store.full.Store(true)
		n.say("/pause fixer", "The pause holds", "no space left")
		n.say("/status", "cannot be saved", "fixer")
		assert.Empty(t, n.storedPause().Jobs)

		n.store.full.Store(false)
		n.WaitMessage("fixer is paused")
		assert.Equal(t, []string{"fixer"}, n.storedPause().Jobs)
	})
}

func TestCommandsThatWaitedForTheStoreKeepTheirOrder(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.store.full.Store(true)
	n.say("/pause", "The pause holds")
	n.say("/resume", "has not been carried out yet")
	n.say("/pause fixer", "The pause holds")

	n.store.full.Store(false)
	n.WaitMessage("fixer is paused")
	assert.Equal(t, core.Pause{Jobs: []string{"fixer"}}, n.storedPause())
	n.eventually(func() bool { return !n.engine.IsBlocked() })
}

func TestAPauseThatOnlyTheEngineCouldNotStoreIsStoredLater(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	n.engineStore.full.Store(true)
	n.say("/pause", "The pause holds")
	n.engineStore.full.Store(false)
	n.engine.Wake()
	n.eventually(func() bool { return n.storedPause().All })

	n.engineStore.full.Store(true)
	n.say("/pause fixer", "The pause holds")
	n.engineStore.full.Store(false)
	n.say("/resume fixer", "has ended")
	assert.Empty(t, n.storedPause().Jobs)
}
