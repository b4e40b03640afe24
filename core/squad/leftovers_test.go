package squad

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestALeftoverKeepsItsStoredNames(t *testing.T) {
	const record = `{"run": 7, "kind": "followers", "reason": {"id": "stop.owner"}, "done": 2, "checksum": 9}`
	keys := storagetest.StoredKeys(t, record, func(tx *core.Tx, rest leftover) { leftovers.In(tx).Put(rest) })
	assert.Equal(t, []string{"leftover/" + core.NumberKey(core.RunID(7)) + "followers"}, keys)
}
