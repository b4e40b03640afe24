package core_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestATicketAndItsCommentsKeepTheirStoredNames(t *testing.T) {
	one := core.NumberKey(uint64(1))
	keys := storagetest.StoredKeys(t, `{"id": 1, "task": 7, "at": `+storedTime+`, "action": "held",
		"author": "owner", "job": "fixer", "run": 2, "text": "Later."}`,
		func(tx *core.Tx, comment core.Comment) { tx.Comments().Put(comment) })
	assert.ElementsMatch(t, []string{"comment/" + one, "comment#task/7\x00" + one, "comment#owner/7\x00" + one}, keys)

	keys = storagetest.StoredKeys(t, `{"id": 1, "kind": "ticket", "job": "fixer", "opened": `+storedTime+`,
		"author": "assistant", "body": "b", "labels": ["ui"], "comments": 1,
		"files": [{"name": "a", "stored": "x-a", "size": 1}], "held": true, "held_by": "owner",
		"asked": `+storedTime+`, "closing": "dropped"}`,
		func(tx *core.Tx, task core.Task) { tx.Tasks().Put(task) })
	assert.Contains(t, keys, "task/"+one)
}
