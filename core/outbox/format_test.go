package outbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestRecordsKeepTheirStoredNames(t *testing.T) {
	const (
		one     = "\x00\x00\x00\x00\x00\x00\x00\x01"
		inIndex = "\x00" + one
		at      = `"2027-03-01T20:00:00Z"`
		to      = `{"channel": "s", "chat": "c"}`
		notice  = `{"kind": "report", "at": ` + at + `, "report": 7}`
	)
	putEntry := func(tx *core.Tx, entry Entry) { entryTable(tx).Put(entry) }
	assert.ElementsMatch(t, []string{
		"parcel/" + one, "parcel#due" + inIndex, "parcel#news/s/c//" + inIndex, "parcel#about/report/7" + inIndex,
		"parcel#set-aside" + inIndex,
	}, storagetest.StoredKeys(t, `{"id": 1, "notice": `+notice+`, "journalled": true, "revision": 2, "legs": [
		{"to": `+to+`, "over": true, "set_aside": true},
		{"to": `+to+`, "parts": 1, "checksum": "x", "sends": 2, "plain": true, "alone": true}]}`, putEntry))

	assert.ElementsMatch(t, []string{
		"parcel/" + one, "parcel#held" + inIndex, "parcel#held/s/c//" + inIndex, "parcel#about/report/7" + inIndex,
		"parcel#unjournalled" + inIndex,
	}, storagetest.StoredKeys(t, `{"id": 1, "notice": `+notice+`, "held": true, "legs": [{"to": `+to+`}]}`, putEntry))

	assert.ElementsMatch(t, []string{
		"copy/" + one, "copy#at/s/c/9" + inIndex, "copy#of/report/7" + inIndex, "copy#stale" + inIndex,
		"copy#edit/s/c//" + inIndex,
	}, storagetest.StoredKeys(t, `{"id": 1, "ref": {"at": `+to+`, "id": "9"}, "to": `+to+`, "sent": `+at+`,
		"notice": `+notice+`, "subject": "report/7", "blocks": [{}], "presses": [],
		"shown": 1, "wanted": 2, "replacement": {}}`,
		func(tx *core.Tx, sent SentMessage) { sentTable(tx).Put(sent) }))

	assert.Contains(t, storagetest.StoredKeys(t, `{"id": 1, "notice": `+notice+`, "missing": ["night.png"],
		"whole": true, "legs": [{"to": `+to+`, "files_rejected": true, "withheld": true}]}`, putEntry), "parcel/"+one)

	assert.Equal(t, []string{"refresh/report/7"}, storagetest.StoredKeys(t, `{"subject": "report/7", "calls": 1}`,
		func(tx *core.Tx, refresh pendingRefresh) { refreshTable(tx).Put(refresh) }))

	assert.Equal(t, []string{"route/s/c//"},
		storagetest.StoredKeys(t, `{"to": `+to+`, "moved_to": "d", "failures": 1, "since": `+at+`, "tried": `+at+`,
		"error": "x", "unreachable": {"id": "x"}, "retry_at": `+at+`, "embargo": `+at+`}`,
			func(tx *core.Tx, state addressState) { stateTable(tx).Put(state) }))
}

// Each record is read and written back. A field or an index that was renamed or dropped would change the export.
func TestTheRecordsOfEachStoreFixtureAreReadWhole(t *testing.T) {
	for format := 1; format <= storage.Format; format++ {
		assertIsReadWhole(t, fmt.Sprintf("../../cmd/veglia/testdata/store-%d.zip", format))
	}
}

func assertIsReadWhole(t *testing.T, fixture string) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "store")
	storagetest.Unpack(t, fixture, dir)
	store, err := storage.Open(dir)
	require.NoError(t, err)
	defer store.Close()
	var before, after strings.Builder
	require.NoError(t, store.Export(&before))

	storagetest.Write(t, store, func(tx *core.Tx) {
		assert.NotZero(t, rewrite(entryTable(tx)))
		assert.NotZero(t, rewrite(sentTable(tx)))
		rewrite(stateTable(tx)) // A fixture has these only if a send had failed when it was made.
	})

	require.NoError(t, store.Export(&after))
	assert.Equal(t, before.String(), after.String())
}

// rewrite reads and puts back each record of a table, and counts them.
func rewrite[K comparable, V any](table core.Table[K, V]) int {
	records := slices.Collect(table.All())
	for _, record := range records {
		table.Put(record)
	}
	return len(records)
}
