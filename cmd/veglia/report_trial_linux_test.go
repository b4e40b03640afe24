package main

import (
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/api"
	"github.com/veglia-bot/veglia/storage"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

var reportRuns = flag.Int("report-runs", 0, "measure the daemon while it reports on nights of this many runs")

// largeNight is one shape of a night with very many runs.
type largeNight struct {
	name string
	jobs int
	// add stores the run at a position, which comes as a success of a tenth of a second.
	add func(tx *core.Tx, position int, run core.Run)
}

func largeNights() []largeNight {
	words := func(position, sentences int) string {
		return fmt.Sprintf("See https://ci.example/%d. ", position) +
			strings.Repeat("I looked at **the tests** and changed `one` thing. ", sentences)
	}
	return []largeNight{
		{"one job", 1, func(tx *core.Tx, _ int, run core.Run) {
			run.Agent, run.Summary = "shell", "200 OK"
			addEnded(tx, run)
		}},
		{"many jobs fail", 5000, func(tx *core.Tx, position int, run core.Run) {
			run.Status, run.Summary = core.RunFailed, words(position, 15)
			run.Reason = core.Say("fail.start").With("Error", fmt.Sprint("exit status ", position))
			addEnded(tx, run)
		}},
		{"long summaries", 40, func(tx *core.Tx, position int, run core.Run) {
			run.Summary = words(position, 100)
			addEnded(tx, run)
		}},
		{"everything", 2000, func(tx *core.Tx, position int, run core.Run) {
			addTeamMember(tx, position, run, words(position, 5))
		}},
	}
}

// addTeamMember makes teams of two steps, whose runs have commits, notes, a request and a denial, all different.
func addTeamMember(tx *core.Tx, position int, run core.Run, words string) {
	commit := core.Commit{Hash: fmt.Sprintf("%040d", position/2), Subject: "Mend one thing", Unpushed: true}
	run.Step, run.Steps, run.Name, run.Summary = position%2, 2, fmt.Sprint("step-", position), words
	run.Git = &core.GitFacts{Commits: []core.Commit{commit}, Modified: []string{fmt.Sprint("file-", position)}}
	if run.Step == 1 {
		first, _ := tx.Runs().Get(core.RunID(position))
		commit.Unpushed, commit.Pushed, commit.URL = false, true, "https://forge.example/commit/"+commit.Hash
		run.Squad, run.Job, run.Git = first.ID, first.Job, &core.GitFacts{AlsoPushed: []core.Commit{commit}}
	}
	if position%7 == 0 {
		run.Status = core.RunFailed
	}
	run = addEnded(tx, run)
	tx.Notes().Put(core.Notes{Run: run.ID, Job: run.Job, At: run.Ended, NoteParts: core.NoteParts{
		InBrief: words, ToCheck: []string{words}, Fixed: []core.Fix{{Symptom: words}},
	}})
	command := fmt.Sprint("make target-", position)
	request := core.Request{
		ID: core.NewRequestID(), Run: run.ID, Job: run.Job, Outcome: core.Expired, Opened: run.Started,
		Action: core.Action{Tool: core.ToolBash, Command: command},
	}
	tx.Requests().Put(request)
	event := core.Event{Kind: core.RequestSettled, At: run.Ended, Job: run.Job, Run: run.ID, Request: request.ID}
	tx.Record(event)
	event.Kind, event.Text = core.ActionDenied, core.Say("event.denied").With("Action", command).With("Why", "a rule")
	tx.Record(event)
}

func addEnded(tx *core.Tx, run core.Run) core.Run {
	run = tx.AddRun(run)
	tx.Record(core.Event{Kind: core.RunStarted, At: run.Started, Job: run.Job, Run: run.ID})
	tx.Record(core.Event{Kind: core.RunEnded, At: run.Ended, Job: run.Job, Run: run.ID})
	if run.Agent != "shell" {
		tx.Charge(core.LedgerEntry{At: run.Ended, Job: run.Job, Run: run.ID, Cost: core.Cost{Dollars: 0.01}})
	}
	return run
}

// fill writes the night, and leaves no tables to merge, since a merge would be measured together with the report.
func (shape largeNight) fill(t *testing.T, dir string, runs int) {
	const batch, compactEvery = 100, 50_000
	store, err := storage.Open(dir)
	require.NoError(t, err)
	began := time.Now().Add(-12 * time.Hour)
	for first := 0; first < runs; first += batch {
		storagetest.Write(t, store, func(tx *core.Tx) {
			for position := first; position < min(first+batch, runs); position++ {
				at := began.Add(12 * time.Hour / time.Duration(runs) * time.Duration(position))
				shape.add(tx, position, core.Run{
					Job: fmt.Sprint("job-", position%shape.jobs), Agent: "fake", Cause: core.BySchedule,
					Status: core.RunDone, Created: at, Started: at, Ended: at.Add(time.Second / 10),
				})
			}
		})
		if first%compactEvery == 0 {
			require.NoError(t, store.Compact())
		}
	}
	// Closing writes one more table.
	require.NoError(t, store.Close())
	store, err = storage.Open(dir)
	require.NoError(t, err)
	require.NoError(t, store.Compact())
	require.NoError(t, store.Close())
}

// usageOf gives the most memory that a process has had resident, in MiB, and the CPU time that it has used.
func usageOf(t *testing.T, pid int) (peak int, cpu time.Duration) {
	fieldsAfter := func(file, marker string) []string {
		text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
		require.NoError(t, err)
		_, rest, _ := strings.Cut(string(text), marker)
		return strings.Fields(rest)
	}
	number := func(text string) int {
		value, err := strconv.Atoi(text)
		require.NoError(t, err)
		return value
	}
	const userTicks, systemTicks, tick = 11, 12, 10 * time.Millisecond
	stat := fieldsAfter("stat", ")")
	ticks := number(stat[userTicks]) + number(stat[systemTicks])
	return number(fieldsAfter("status", "VmHWM:")[0]) >> 10, time.Duration(ticks) * tick
}

func TestAReportOnALargeNightStaysUnder100MiB(t *testing.T) {
	if *reportRuns == 0 {
		t.Skip("needs -report-runs")
	}
	for _, shape := range largeNights() {
		t.Run(shape.name, func(t *testing.T) {
			var jobs strings.Builder
			for job := range shape.jobs {
				fmt.Fprintf(&jobs, "\n  job-%d: {dir: app, prompt: Work.}", job)
			}
			night := nighttest.New(t, "report: {prose: off}\njobs:"+jobs.String())
			shape.fill(t, night.Path("data/store"), *reportRuns)
			began := time.Now()
			daemon := night.Start()
			var used time.Duration
			measure := func(what string) {
				peak, cpu := usageOf(t, daemon.PID())
				took := time.Since(began).Round(time.Millisecond)
				t.Logf("%-16s peak so far %4d MiB, CPU %v, took %v", what, peak, cpu-used, took)
				assert.Less(t, peak, 100, what)
				used, began = cpu, time.Now()
			}
			measure("start")
			report := nighttest.JSON[api.Report](night, "report", "--now")
			measure("report --now")
			headline, _, _ := strings.Cut(report.Text, "\n")
			t.Log(headline)
			assert.Contains(t, strings.ReplaceAll(night.Veglia("diary"), ",", ""), fmt.Sprint(*reportRuns, " runs"))
			for _, command := range []string{
				"report", "today", "status", "cost", "runs --json", "journal --json", "journal --owners",
				"runs -n 0", "journal -n 0",
			} {
				night.Veglia(strings.Fields(command)...)
				measure(command)
			}
		})
	}
}
