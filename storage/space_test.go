package storage

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

// A disk that is really full needs a mount of its own, and is among the scenarios in cmd/veglia.
func TestAWriteThatCannotFitIsRefusedAndSpendsNoBallast(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, allocate(filepath.Join(dir, ballastFile), ballastSize))

	err := makeRoom(dir, 1<<62)
	require.ErrorIs(t, err, ErrDiskFull)
	assert.Equal(t, "The disk of "+dir+" is full, so nothing can be stored. Free some space.",
		locales.For(core.Preferences{}).Error(err))
	assert.EqualValues(t, ballastSize, ballastHeld(dir))
}
