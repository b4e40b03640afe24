package storage_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func TestAnExportBringsBackRecordsIndexesAndCounters(t *testing.T) {
	original, copied := storagetest.Open(t), storagetest.Open(t)
	storagetest.Write(t, original, func(tx *core.Tx) {
		for range 200 {
			tx.AddRun(core.Run{Job: "fixer", Status: core.RunQueued, Summary: "perché <b>"})
		}
		tx.AddRun(core.Run{Summary: strings.Repeat("large ", 1<<18)})
	})
	var export bytes.Buffer
	require.NoError(t, original.Export(&export))
	require.NoError(t, copied.Import(&export, "backup"))

	assert.Equal(t, storagetest.Read(t, original, allRuns), storagetest.Read(t, copied, allRuns))
	storagetest.Write(t, copied, func(tx *core.Tx) {
		assert.Equal(t, 200, tx.Runs().Count(core.QueuedRuns))
		assert.Equal(t, core.RunID(202), tx.AddRun(core.Run{}).ID)
	})
}

func TestAnImportThatFailsSaysWhyAndStoresNothing(t *testing.T) {
	original := storagetest.Open(t)
	addRun(t, original, "first")
	addRun(t, original, "second")
	var export strings.Builder
	require.NoError(t, original.Export(&export))
	whole := export.String()

	for name, test := range map[string]struct {
		in   io.Reader
		want string
	}{
		"empty":             {strings.NewReader(""), "reading saved.zip: EOF"},
		"cut in the header": {strings.NewReader(whole[:5]), "reading saved.zip: unexpected EOF"},
		"cut in a record":   {strings.NewReader(whole[:len(whole)-5]), "reading saved.zip: unexpected EOF"},
		"unreadable part of the way": {
			io.MultiReader(strings.NewReader(whole), iotest.ErrReader(errors.New("checksum error"))),
			"reading saved.zip: checksum error",
		},
		"not JSON":         {strings.NewReader("PK\x03\x04"), "reading saved.zip: invalid character 'P'"},
		"followed by junk": {strings.NewReader(whole + "junk\n"), "reading saved.zip: invalid character 'j'"},
		"JSON of another program": {
			strings.NewReader(`{"name": "app"}`),
			"saved.zip is not a whole backup of Veglia. Nothing was changed.",
		},
		"a line that is no record": {
			strings.NewReader(whole + `{"name": "app"}`),
			"saved.zip is not a whole backup of Veglia. Nothing was changed.",
		},
		"a newer format": {
			strings.NewReader(strings.Replace(whole, `{"format":4`, `{"format":99`, 1)),
			"saved.zip has store format 99, and this Veglia reads format 4. Nothing was changed. Use a newer Veglia.",
		},
	} {
		t.Run(name, func(t *testing.T) {
			store := storagetest.Open(t)
			assert.Contains(t, inEnglish(t, store.Import(test.in, "saved.zip")), test.want)
			assert.Empty(t, jobsOfRuns(t, store))
		})
	}
}

var errNoRoom = errors.New("no room")

// flakyWriter refuses one write, counted from 1, and accepts the others.
type flakyWriter struct{ writes, refused int }

func (w *flakyWriter) Write(data []byte) (int, error) {
	w.writes++
	if w.writes == w.refused {
		return 0, errNoRoom
	}
	return len(data), nil
}

func TestAnExportFailsIfAnyOneWriteDoes(t *testing.T) {
	store := storagetest.Open(t)
	addRun(t, store, "kept")
	var counter flakyWriter
	require.NoError(t, store.Export(&counter))
	require.Greater(t, counter.writes, 2)

	for refused := 1; refused <= counter.writes; refused++ {
		assert.ErrorIs(t, store.Export(&flakyWriter{refused: refused}), errNoRoom, "write %d", refused)
	}
	assert.Equal(t, []string{"kept"}, jobsOfRuns(t, store))
}

func TestAnExportCutAtTheEndOfAnyLineIsRefused(t *testing.T) {
	original := storagetest.Open(t)
	addRun(t, original, "first")
	lines := slices.Collect(strings.Lines(exported(t, original)))
	for count := 1; count < len(lines); count++ {
		err := storagetest.Open(t).Import(strings.NewReader(strings.Join(lines[:count], "")), "saved.zip")
		assert.Contains(t, inEnglish(t, err), "not a whole backup", "%d lines", count)
	}
	gap := strings.Join(slices.Delete(slices.Clone(lines), 1, 2), "")
	assert.Contains(t, inEnglish(t, storagetest.Open(t).Import(strings.NewReader(gap), "saved.zip")), "not a whole")

	// The exports of early releases have no count.
	early := slices.Concat([]string{"{\"format\":1}\n"}, lines[1:len(lines)-1])
	copied := storagetest.Open(t)
	require.NoError(t, copied.Import(strings.NewReader(strings.Join(early, "")), "saved.zip"))
	assert.Equal(t, []string{"first"}, jobsOfRuns(t, copied))
	for _, count := range []int{1, len(early) - 1} {
		err := storagetest.Open(t).Import(strings.NewReader(strings.Join(early[:count], "")), "saved.zip")
		assert.Contains(t, inEnglish(t, err), "not a whole backup", "%d lines", count)
	}
}

func TestADamagedRecordIsExportedAsItIs(t *testing.T) {
	original, copied := storagetest.Open(t), storagetest.Open(t)
	addRun(t, original, "first")
	storagetest.Overwrite(t, original, "run/"+core.NumberKey[core.RunID](1), "{\"id\": \xff")
	export := exported(t, original)
	assert.Contains(t, export, `"damaged":"eyJpZCI6IP8="`)
	require.NoError(t, copied.Import(strings.NewReader(export), "saved.zip"))
	assert.Equal(t, export, exported(t, copied))
}
