package storage_test

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestTheFailedRunsOfAnEarlierFormatAreIndexed(t *testing.T) {
	const failures = 450
	export := bytes.NewBufferString(`{"format":2}`)
	for id := range core.RunID(2 * failures) {
		run := core.Run{ID: id + 1, Job: "Fixer", Status: []core.RunStatus{core.RunDone, core.RunFailed}[id%2]}
		require.NoError(t, json.NewEncoder(export).Encode(struct {
			Key   []byte   `json:"key"`
			Value core.Run `json:"value"`
		}{[]byte("run/" + core.NumberKey(run.ID)), run}))
	}
	store := storagetest.Open(t)
	require.NoError(t, store.Import(export, "saved.zip"))
	storagetest.Write(t, store, func(tx *core.Tx) {
		assert.Equal(t, failures, tx.Runs().Count(core.FailedRunsOfJob("fixer")))
		tx.Runs().Delete(2)
		assert.Equal(t, failures-1, tx.Runs().Count(core.FailedRuns))
	})
}
