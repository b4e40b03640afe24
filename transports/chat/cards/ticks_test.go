package cards_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func TestTicksKeepTheirStoredNames(t *testing.T) {
	put := func(tx *core.Tx, ticks cards.Ticks) { cards.TickTable.In(tx).Put(ticks) }
	keys := storagetest.StoredKeys(t, `{"request": "abc", "question": 1, "options": [0, 2]}`, put)
	assert.Equal(t, []string{"ticks/abc"}, keys)
}
