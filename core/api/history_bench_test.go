package api_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/api/apitest"
	"github.com/veglia-bot/veglia/core/runindex"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// withAYear stores 100,000 runs of 10,000 jobs over 360 days of 2020, and indexes them as the daemon does.
func withAYear(b *testing.B, summary func() string) *api.Service {
	const runs, jobs, batch = 100_000, 10_000, 100
	store := storagetest.Open(b)
	for first := 0; first < runs; first += batch {
		storagetest.Write(b, store, func(tx *core.Tx) {
			for i := first; i < first+batch; i++ {
				at := utc(time.January, 1+i*360/runs, 3)
				storagetest.AddFinishedRun(tx, fmt.Sprintf("job-%05d", i%jobs), summary(), at)
			}
		})
		if first%8000 == 0 {
			require.NoError(b, store.Compact())
		}
	}
	began := time.Now()
	require.NoError(b, runindex.Refresh(store, time.Time{}))
	indexed := time.Now()
	require.NoError(b, runindex.Refresh(store, time.Time{}))
	b.Logf("indexing the year took %v, and the next refresh %v", indexed.Sub(began), time.Since(indexed))
	require.NoError(b, store.Compact())
	return newService(b, store, "")
}

func measure[In, Out any](b *testing.B, name string, service *api.Service, op api.Op[In, Out], input In) (record Out) {
	record, err := op.Call(b.Context(), service, apitest.Owner, input)
	require.NoError(b, err)
	b.Run(name, func(b *testing.B) {
		for b.Loop() {
			_, err := op.Call(b.Context(), service, apitest.Owner, input)
			require.NoError(b, err)
		}
	})
	return record
}

func BenchmarkHistory(b *testing.B) {
	service := withAYear(b, func() string { return storagetest.UsualSummary })
	month := api.MonthListing{Month: "2020-07", Listing: api.Listing{Limit: 50}}
	require.Greater(b, measure(b, "Calendar", service, api.GetCalendar, month).JobCount, 8000)
	require.Greater(b, measure(b, "Costs", service, api.GetMonthCosts, month).JobCount, 8000)
	day := api.DayListing{Day: "2020-07-04", Listing: api.Listing{Limit: 50}}
	require.Len(b, measure(b, "Day", service, api.ListRunsOfDay, day), 50)
	require.Len(b, measure(b, "Search", service, api.Search, api.Query{Text: "oldest BUGS"}).Hits, 20)
	require.Empty(b, measure(b, "SearchForNothing", service, api.Search, api.Query{Text: "bugs zebra"}).Hits)
	// Each block has these letters in its list of jobs, and so is decoded.
	require.Empty(b, measure(b, "SearchForNearlyNothing", service, api.Search, api.Query{Text: "job"}).Hits)
	ofJob := api.Query{Text: "bugs", Listing: api.Listing{Job: "job-00007"}}
	require.Len(b, measure(b, "SearchInAJob", service, api.Search, ofJob).Hits, 10)
}

// BenchmarkSearchInVariedText gives each run 60 words out of 100,000, some far more frequent than others.
func BenchmarkSearchInVariedText(b *testing.B) {
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 100_000)
	service := withAYear(b, func() string {
		var text strings.Builder
		for range 60 {
			text.WriteString("word" + strconv.FormatUint(words.Uint64(), 36) + ". ")
		}
		return text.String()
	})
	require.Len(b, measure(b, "Frequent", service, api.Search, api.Query{Text: "word1. word2."}).Hits, 20)
	require.Empty(b, measure(b, "Nothing", service, api.Search, api.Query{Text: "word1. zebra"}).Hits)
	require.Empty(b, measure(b, "NeverTogether", service, api.Search, api.Query{Text: "worda0. wordb0. wordc0."}).Hits)
}
