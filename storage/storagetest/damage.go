package storagetest

import (
	"bytes"
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/storage"
)

// Overwrite stores any bytes under a key, as a bug or a fault of memory might.
func Overwrite(tb testing.TB, store *storage.Store, key, value string) {
	tb.Helper()
	var export bytes.Buffer
	lines := json.NewEncoder(&export)
	require.NoError(tb, lines.Encode(map[string]any{"format": storage.Format, "counted": true}))
	require.NoError(tb, lines.Encode(map[string][]byte{"key": []byte(key), "damaged": []byte(value)}))
	require.NoError(tb, lines.Encode(map[string]int{"entries": 1}))
	require.NoError(tb, store.Import(&export, "the test"))
}
