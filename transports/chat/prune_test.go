package chat_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/transports/chat/cards"
)

func TestMoreOldTicksThanATransactionHoldsAreDeleted(t *testing.T) {
	n, _ := inTelegram(t, twoJobs)
	var all []cards.Ticks
	for i := range 5000 {
		all = append(all, cards.Ticks{Request: core.RequestID(fmt.Sprint(i, strings.Repeat("x", 500)))})
	}
	for batch := range slices.Chunk(all, 200) {
		n.write(func(tx *core.Tx) {
			for _, ticks := range batch {
				cards.TickTable.In(tx).Put(ticks)
			}
		})
	}
	require.Error(t, n.store.Update(func(tx *core.Tx) error {
		for _, ticks := range all {
			cards.TickTable.In(tx).Delete(ticks.Request)
		}
		return nil
	}))

	n.say("/status", "on watch")
	n.eventually(func() bool {
		left, err := core.Read(n.store, func(tx *core.Tx) []cards.Ticks {
			return slices.Collect(cards.TickTable.In(tx).All())
		})
		return err == nil && len(left) == 0
	})
}
