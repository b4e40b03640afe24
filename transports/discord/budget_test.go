package discord_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/discord"
)

func TestADayOfCrashesStaysUnderDiscordsThousandSessions(t *testing.T) {
	var budget discord.ConnectionBudget
	start, sessions := time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC), 0
	for at := time.Duration(0); at <= 24*time.Hour; at += 5 * time.Second {
		if budget.Spend(start.Add(at)) == 0 {
			sessions++
		}
	}
	assert.Equal(t, 860, sessions)

	yearBefore := start.AddDate(-1, 0, 0)
	assert.Equal(t, 4*time.Minute, budget.Spend(yearBefore), "a clock set back costs one wait")
	assert.Zero(t, budget.Spend(yearBefore.Add(4*time.Minute)))
}

func TestTheBudgetKeepsItsStoredName(t *testing.T) {
	put := func(tx *core.Tx, budget discord.ConnectionBudget) { discord.ConnectionBudgetIn(tx).Put(budget) }
	keys := storagetest.StoredKeys(t, `{"full": "2027-03-01T20:00:00Z"}`, put)
	assert.Equal(t, []string{"cell/connection-budget"}, keys)
}
