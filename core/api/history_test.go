package api_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/core/runindex"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

func utc(month time.Month, day, hour int) time.Time {
	return time.Date(2020, month, day, hour, 0, 0, 0, time.UTC)
}

func (r *rig) setZone(name string) {
	zone, err := time.LoadLocation(name)
	require.NoError(r, err)
	cfg := *r.service.Live.Current()
	cfg.Preferences.Zone = zone
	r.service.Live.Replace(&cfg)
}

func TestTheCalendarCountsEachJobsRunsByTheOwnersDay(t *testing.T) {
	r := newRig(t, jobs)
	r.setZone("Europe/Rome")
	add := func(job string, status core.RunStatus, at time.Time) core.RunID {
		return r.addRun(core.Run{Job: job, Status: status, Created: at})
	}
	add("fixer", core.RunDone, utc(time.February, 29, 22))
	failed, done := add("fixer", core.RunFailed, utc(time.February, 29, 23)), add("Fixer", core.RunDone, utc(3, 1, 9))
	r.addRun(core.Run{Job: "fixer", Parent: done, Status: core.RunFailed, Created: utc(time.March, 1, 9)})
	add("", core.RunDone, utc(time.March, 1, 9))
	missed := add("backup", core.RunMissed, utc(time.March, 31, 21))
	add("backup", core.RunDone, utc(time.March, 31, 22))

	calendar := must(r, api.GetCalendar, api.MonthListing{Month: "2020-03"})
	first := api.DayOutcomes{
		Day: "2020-03-01", Runs: 2, Run: failed,
		Statuses: []api.StatusCount{{Status: core.RunFailed, Runs: 1}, {Status: core.RunDone, Runs: 1}},
	}
	last := api.DayOutcomes{
		Day: "2020-03-31", Runs: 1, Run: missed, Statuses: []api.StatusCount{{Status: core.RunMissed, Runs: 1}},
	}
	assert.Equal(t, api.Month{Month: "2020-03", Earlier: "2020-02", Later: "2020-04"}, calendar.Month)
	assert.Equal(t, []api.JobOutcomes{
		{Job: "backup", Days: []api.DayOutcomes{last}}, {Job: "Fixer", Days: []api.DayOutcomes{first}},
	}, calendar.Jobs)
	require.Len(t, calendar.Days, 31)
	assert.Equal(t, []api.DayOutcomes{first, last}, []api.DayOutcomes{calendar.Days[0], calendar.Days[30]})

	second := must(r, api.GetCalendar, api.MonthListing{Month: "2020-03", Listing: api.Listing{Skip: 1, Limit: 1}})
	assert.Equal(t, calendar.Jobs[1:], second.Jobs)
	assert.Equal(t, 2, second.JobCount)
	assert.Empty(t, must(r, api.GetCalendar, api.MonthListing{}).Later)

	runs := must(r, api.ListRunsOfDay, api.DayListing{Day: "2020-03-01", Listing: api.Listing{Job: "fixer"}})
	require.Len(t, runs, 2)
	assert.Equal(t, []core.RunID{done, failed}, []core.RunID{runs[0].ID, runs[1].ID})
}

func TestAMonthsCostsAddUpByDayAndByJob(t *testing.T) {
	r := newRig(t, jobs)
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		charge := func(job string, at time.Time, dollars core.Dollars) {
			tx.Charge(core.LedgerEntry{Job: job, At: at, Cost: core.Cost{Dollars: dollars}})
		}
		charge("fixer", utc(time.February, 29, 23), 100)
		charge("", utc(time.March, 1, 0), 1)
		charge("fixer", utc(time.March, 1, 0), 2)
		charge("fixer", utc(time.March, 31, 23), 4)
		charge("writer", utc(time.March, 31, 23), 5)
		charge("writer", utc(time.April, 1, 0), 100)
	})
	told := func(listing api.Listing) string {
		costs := must(r, api.GetMonthCosts, api.MonthListing{Month: "2020-03", Listing: listing})
		parts := []string{fmt.Sprint(costs.Total.Cost, costs.Days[0].Cost, costs.Days[30].Cost, costs.JobCount)}
		for _, job := range costs.Jobs {
			parts = append(parts, fmt.Sprintf("%q %v on %d", job.Job, job.Cost, len(job.Days)))
		}
		return strings.Join(parts, ", ")
	}
	assert.Equal(t, `12 3 9 3, "fixer" 6 on 2, "writer" 5 on 1, "" 1 on 1`, told(api.Listing{}))
	assert.Equal(t, `12 3 9 3, "fixer" 6 on 2`, told(api.Listing{Limit: 1}))
	assert.Equal(t, `5 0 5 1, "writer" 5 on 1`, told(api.Listing{Job: "writer"}))
}

func TestWhatIsMistypedInTheHistoryIsRefused(t *testing.T) {
	r := newRig(t, jobs)
	assert.Contains(t, refusal(r, api.GetCalendar, api.MonthListing{Month: "march"}), `"march" is not a month`)
	assert.Contains(t, refusal(r, api.GetMonthCosts, api.MonthListing{Month: "2020-13"}), "is not a month")
	assert.Contains(t, refusal(r, api.ListRunsOfDay, api.DayListing{Day: "2021-02-29"}), "is not a day")
	assert.Contains(t, refusal(r, api.Search, api.Query{Text: " "}), "at least one word")
	assert.Contains(t, refusal(r, api.Search, api.Query{Text: strings.Repeat("é", 201)}), "at most 200")
	assert.Contains(t, refusal(r, api.Search, api.Query{Text: "a", Listing: api.Listing{Job: "fixr"}}), "fixer")
}

func TestASearchMarksItsWordsInAnExcerpt(t *testing.T) {
	r := newRig(t, jobs)
	filler := strings.Repeat("word ", 100)
	id := r.addRun(core.Run{Job: "fixer", Summary: filler + "İstanbul's\n\u202eCACHE was stale"})
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		parts := core.NoteParts{ToCheck: []string{"Ⱥ caches"}, Details: filler}
		tx.Notes().Put(core.Notes{Run: id, NoteParts: parts})
	})
	hits := must(r, api.Search, api.Query{Text: "ⱥ cache ISTANBUL ache"}).Hits
	require.Len(t, hits, 1)
	text := hits[0].Text
	for _, mark := range slices.Backward(hits[0].Marks) {
		text = text[:mark.Start] + "[" + text[mark.Start:mark.End] + "]" + text[mark.End:]
	}
	assert.Regexp(t, `^…(word ){11}\[İstanbul\]'s ⟨U\+202E⟩\[CACHE\] was stale · \[Ⱥ\] \[cache\]s · word .*…$`, text)
}

// storedRuns are the runs in a store, oldest first, by which a test works out what the index should answer.
type storedRuns struct {
	*rig
	runs  []core.Run
	notes map[core.RunID]string
}

var someWords = []string{"Alpha", "beta", "<b>", `"direct":`, `a\n`, "été", "ΣΟΦΟΣ", "🎉", "job", "main.go", "\u2028"}

func (s *storedRuns) addSome(random *rand.Rand, count int) {
	text := func() string {
		rare, frequent := someWords[random.IntN(len(someWords))], someWords[random.IntN(3)]
		return fmt.Sprint(rare, " w", random.IntN(400), "w ", frequent)
	}
	storagetest.Write(s.T, s.store, func(tx *core.Tx) {
		for range count {
			run := tx.AddRun(core.Run{
				Job: []string{"fixer", "writer"}[random.IntN(2)], Summary: text(),
				Status:  []core.RunStatus{core.RunDone, core.RunFailed}[random.IntN(2)],
				Created: utc(time.February, 19, len(s.runs)+7),
			})
			if run.ID%300 == 0 {
				run.Status = core.RunRunning
				tx.Runs().Put(run)
			}
			if s.runs = append(s.runs, run); run.ID%3 == 0 {
				s.notes[run.ID] = text()
				parts := core.NoteParts{Details: s.notes[run.ID]}
				tx.Notes().Put(core.Notes{Run: run.ID, Job: run.Job, NoteParts: parts})
			}
		}
	})
}

func (s *storedRuns) checkSearch(text, job string) {
	var want, got []core.RunID
	for _, run := range slices.Backward(s.runs) {
		held := strings.ToUpper(run.Summary + " " + s.notes[run.ID])
		isLacking := func(word string) bool { return !strings.Contains(held, word) }
		if cmp.Or(job, run.Job) == run.Job && !slices.ContainsFunc(strings.Fields(strings.ToUpper(text)), isLacking) {
			want = append(want, run.ID)
		}
	}
	for query := (api.Query{Text: text, Listing: api.Listing{Job: job, Limit: 90}}); ; {
		found := must(s.rig, api.Search, query)
		for _, hit := range found.Hits {
			got = append(got, hit.Run)
		}
		if query.Before = found.Next; found.Next == 0 {
			break
		}
	}
	require.Equal(s, want, got, "%q in %q", text, job)
}

func (s *storedRuns) check() {
	texts := []string{"w7w", "<B> w1", `"direct":`, `a\n ÉTÉ`, "σοφος", "🎉", "n.g", "fixer", "late", "none"}
	for _, text := range texts {
		s.checkSearch(text, "")
	}
	s.checkSearch("job", "writer")
	want, got := map[string]int{}, map[string]int{}
	for _, run := range s.runs {
		if at := run.Created.In(s.service.Preferences().Zone); at.Month() == time.March {
			want[fmt.Sprint(run.Job, core.DayOf(at), run.Status)]++
		}
	}
	for _, job := range must(s.rig, api.GetCalendar, api.MonthListing{Month: "2020-03"}).Jobs {
		for _, day := range job.Days {
			for _, count := range day.Statuses {
				got[fmt.Sprint(job.Job, day.Day, count.Status)] = count.Runs
			}
		}
	}
	require.Equal(s, want, got)
}

func TestTheIndexNeverChangesAnAnswer(t *testing.T) {
	s, random := &storedRuns{rig: newRig(t, jobs), notes: map[core.RunID]string{}}, rand.New(rand.NewPCG(1, 2))
	// The first block ends on February 29 in UTC, which is March 1 here.
	s.setZone("Pacific/Kiritimati")
	for range 11 {
		s.addSome(random, 100)
	}
	s.check()
	require.NoError(t, runindex.Refresh(s.store, time.Time{}))
	s.check()

	s.runs[299].Status, s.runs[299].Summary = core.RunStopped, "It ended late"
	storagetest.Write(t, s.store, func(tx *core.Tx) { tx.Runs().Put(s.runs[299]) })
	s.check()

	const expired = 550
	for _, run := range s.runs[:expired] {
		storagetest.Write(t, s.store, func(tx *core.Tx) { tx.Runs().Delete(run.ID) })
	}
	for i, run := range s.runs[:expired] {
		s.runs[i] = core.Run{ID: run.ID, Job: run.Job}
	}
	require.NoError(t, runindex.Refresh(s.store, s.runs[expired].Created.Add(-time.Minute)))
	s.check()
}

func TestTheLatestReportIsFoundWithoutItsLineInTheDiary(t *testing.T) {
	r := newRig(t, jobs)
	storagetest.Write(t, r.store, func(tx *core.Tx) {
		tx.Reports().Put(core.Report{ID: 1})
		tx.Diary().Put(core.DiaryLine{Report: 1})
		tx.Reports().Put(core.Report{ID: 2})
	})
	assert.Equal(t, core.ReportID(2), must(r, api.FindReport, "").ID)
}
