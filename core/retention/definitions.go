package retention

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// expireDefinitions removes the definitions that no stored squad began with.
func expireDefinitions(store core.Store) error {
	isUsed := func(tx *core.Tx, id core.DefinitionID) bool {
		_, found := core.First(tx.Runs().In(core.SquadsWith(id)))
		return found
	}
	unused, err := core.Read(store, func(tx *core.Tx) (unused []core.DefinitionID) {
		for definition := range tx.Definitions().All() {
			if !isUsed(tx, definition.ID) {
				unused = append(unused, definition.ID)
			}
		}
		return unused
	})
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(unused, batchSize) {
		if err := store.Update(func(tx *core.Tx) error {
			for _, id := range batch {
				// A squad may have begun with it since the snapshot.
				if !isUsed(tx, id) {
					tx.Definitions().Delete(id)
				}
			}
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}
