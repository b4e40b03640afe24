package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
)

func TestALongListFromADaemonThatKnowsNoPartsHasEachRecordOnce(t *testing.T) {
	var all []core.RunID
	for id := core.RunID(3 * partSize); id > 0; id-- {
		all = append(all, id)
	}
	for limit, want := range map[int][]core.RunID{0: all, partSize + 1: all[:partSize+1]} {
		calls := 0
		ignoringBefore := func(listing api.Listing) ([]core.RunID, error) {
			calls++
			require.Less(t, calls, 10, "the list never ends")
			if listing.Limit == 0 {
				return all, nil
			}
			return all[:listing.Limit], nil
		}
		listed, err := listInParts("", limit, ignoringBefore, func(id core.RunID) core.RunID { return id })
		require.NoError(t, err)
		assert.Equal(t, want, listed)
	}
}
