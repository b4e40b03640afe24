package storagetest

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

// StoredKeys lets a package pin the format of a table or cell that it owns. It decodes record, puts it in a new
// store, and checks that the same JSON was stored. It returns the keys that put wrote, those of indexes included.
func StoredKeys[V any](tb testing.TB, record string, put func(*core.Tx, V)) (keys []string) {
	tb.Helper()
	var decoded V
	require.NoError(tb, json.Unmarshal([]byte(record), &decoded))
	store := Open(tb)
	export := func() (values map[string]string) {
		var lines bytes.Buffer
		require.NoError(tb, store.Export(&lines))
		values = map[string]string{}
		for decoder := json.NewDecoder(&lines); decoder.More(); {
			var entry struct {
				Key   []byte
				Value json.RawMessage
			}
			require.NoError(tb, decoder.Decode(&entry))
			values[string(entry.Key)] = string(entry.Value)
		}
		return values
	}
	before := export()
	Write(tb, store, func(tx *core.Tx) { put(tx, decoded) })
	for key, value := range export() {
		if _, found := before[key]; found {
			continue
		}
		keys = append(keys, key)
		if value != "" {
			require.JSONEq(tb, record, value, key)
		}
	}
	return keys
}
