package nats

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestRecordsKeepTheirStoredNames(t *testing.T) {
	const (
		one   = "\x00\x00\x00\x00\x00\x00\x00\x01"
		at    = `"2027-03-01T20:00:00Z"`
		piece = `{"id": 1, "host": "h", "data": "eA==", "piece": 1, "more": true, "letter": true,
			"uploads": ["f"], "checksum": "eQ=="}`
	)
	for want, keys := range map[string][]string{
		"dispatch/" + one: storagetest.StoredKeys(t, piece, func(tx *core.Tx, p packet) { packetTable(tx).Put(p) }),
		"piece/s/" + one:  storagetest.StoredKeys(t, piece, func(tx *core.Tx, p packet) { pieceTable(tx, "s").Put(p) }),
		"cell/dispatcher": storagetest.StoredKeys(t, `{"origin": "o", "last": 2, "last_letter": 1}`,
			func(tx *core.Tx, state outboxState) { outboxCell(tx).Put(state) }),
		"bookmark/s": storagetest.StoredKeys(t, `{"source": "s", "last": 1}`,
			func(tx *core.Tx, c cursor) { cursorTable(tx).Put(c) }),
		"offer/" + one: storagetest.StoredKeys(t,
			`{"run": 1, "host": "h", "made": `+at+`, "order": 2, "claimant": "o", "lease": 3}`,
			func(tx *core.Tx, offer runOffer) { offerTable(tx).Put(offer) }),
		"silence/h": storagetest.StoredKeys(t, `{"host": "h", "since": `+at+`}`,
			func(tx *core.Tx, o outage) { outageTable(tx).Put(o) }),
		"held-run/" + one: storagetest.StoredKeys(t, `1`,
			func(tx *core.Tx, id core.RunID) { activeRunTable(tx).Put(id) }),
		"action-stop/" + one: storagetest.StoredKeys(t, `{"action": {"change": 1, "number": 2}, "reason": {"id": "r"}}`,
			func(tx *core.Tx, stop actionStop) { actionStopTable(tx).Put(stop) }),
		"action-answer/" + one: storagetest.StoredKeys(t,
			`{"action": "merge", "tip": "t", "result": {"change": 1, "number": 2}}`,
			func(tx *core.Tx, answer actionAnswer) { answerTable(tx).Put(answer) }),
	} {
		assert.Equal(t, []string{want}, keys)
	}
}
