// Package storagetest gives tests a real store.
package storagetest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
)

// Open returns an empty store that is closed when the test ends.
func Open(tb testing.TB) *storage.Store {
	tb.Helper()
	store, err := storage.Open(tb.TempDir())
	require.NoError(tb, err)
	tb.Cleanup(func() { require.NoError(tb, store.Close()) })
	return store
}

// Write commits a change, or fails the test.
func Write(tb testing.TB, store core.Store, change func(*core.Tx)) {
	tb.Helper()
	require.NoError(tb, store.Update(func(tx *core.Tx) error {
		change(tx)
		return nil
	}))
}

// Read returns what query finds, or fails the test.
func Read[T any](tb testing.TB, store core.Store, query func(*core.Tx) T) T {
	tb.Helper()
	found, err := core.Read(store, query)
	require.NoError(tb, err)
	return found
}
