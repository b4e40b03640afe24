package mailbox

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestAMailboxsStateKeepsItsStoredNames(t *testing.T) {
	const record = `{"name": "Desk", "in_use": true, "last": {"chain": 1, "length": 2},
		"received": "2027-03-01T20:00:00Z", "answered": 3, "passed_on": 4}`
	keys := storagetest.StoredKeys(t, record, func(tx *core.Tx, box state) { states.In(tx).Put(box) })
	assert.Equal(t, []string{"mailbox/desk"}, keys)
}
