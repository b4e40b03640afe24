package web_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/aymanbagabas/go-udiff"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/core/trouble"
)

const fiveJobs = `
quiet_hours: {from: "23:00", to: "07:00"}
report: {at: "07:30", prose: off}
budget: {per_day: 20}
jobs:
  fixer:
    schedule: daily 01:00
    dir: shop
    prompt: Fix the oldest open bug, and add a test that would have caught it.
    allow: [Local, "Network(packages.example.org)"]
    verify: npm test
    max_cost: 5
  updater: {schedule: daily 03:00, dir: shop, prompt: Bring the dependencies up to date.}
  backup: {schedule: daily 04:00, dir: shop, run: [./backup.sh]}
  docs: {schedule: daily 05:00, dir: shop, prompt: Keep the manual in step with the code.}
  triage: {schedule: daily 07:35, dir: shop, prompt: Sort the new issues.}
`

const (
	oldCart = `import { round } from './money.js';

// total is what the customer pays, in cents.
export function total(items, coupon) {
  const sum = items.reduce((sum, item) => sum + item.price, 0);
  if (!coupon) {
    return sum;
  }
  return round(sum * (1 - coupon.percent / 100));
}
`
	newCart = `import { round } from './money.js';

// total is what the customer pays, in cents.
export function total(items, coupon) {
  const sum = items.reduce((sum, item) => sum + item.price * item.quantity, 0);
  if (!coupon || coupon.expires < Date.now()) {
    return sum;
  }
  return round(sum * (1 - coupon.percent / 100));
}
`
	cartTest = `import assert from 'node:assert';
import test from 'node:test';
import { total } from '../src/cart.js';

test('two of one item cost twice as much', () => {
  assert.equal(total([{ price: 450, quantity: 2 }]), 900);
});
`
)

func at(clock string) time.Time {
	parsed, err := time.Parse(time.DateTime, morning.Format(time.DateOnly)+" "+clock+":00")
	if err != nil {
		panic(err)
	}
	return parsed
}

// addRun stores a run that has started, with its events and its cost.
func addRun(tx *core.Tx, run core.Run) core.Run {
	run.Cause, run.Agent, run.Created = core.BySchedule, "claude", run.Started
	run.Session = "session"
	run = tx.AddRun(run)
	tx.Record(core.Event{At: run.Started, Kind: core.RunStarted, Job: run.Job, Run: run.ID})
	if run.Status.HasEnded() {
		tx.Record(core.Event{At: run.Ended, Kind: core.RunEnded, Job: run.Job, Run: run.ID})
		tx.Charge(core.LedgerEntry{At: run.Ended, Job: run.Job, Run: run.ID, Cost: run.Cost})
	}
	return run
}

func addRequest(tx *core.Tx, run core.Run, action core.Action) core.Request {
	request := core.Request{
		ID: core.NewRequestID(), Run: run.ID, Job: run.Job, Action: action,
		Call: core.CallID(tx.Requests().Count(core.RequestsOfRun(run.ID)) + 1), Opened: at("07:40"),
		Deadline: at("08:10"),
	}
	if len(action.Questions) == 0 {
		request.Grant = &core.GrantScope{Rule: "Bash(gh issue edit:*)"}
	}
	tx.Requests().Put(request)
	return request
}

func patchOf(path, before, after string) core.FileDiff {
	header := fmt.Sprintf("diff --git a/%s b/%s\n", path, path)
	if before == "" {
		return core.FileDiff{Path: path,
			Patch: []byte(header + "new file mode 100644\n" + udiff.Unified("/dev/null", "b/"+path, "", after))}
	}
	return core.FileDiff{Path: path, Patch: []byte(header + udiff.Unified("a/"+path, "b/"+path, before, after))}
}

// addChange gives a run a change that waits, or gives its change another revision.
func (s *site) addChange(tx *core.Tx, run core.Run, subject string, files ...core.FileDiff) core.Change {
	tip := fmt.Sprintf("%016x%024x", rand.Uint64(), 0)
	revision := core.Revision{
		Repository: filepath.Join(s.dir, "shop"), Ref: "refs/veglia/" + run.ID.String(), Branch: "main",
		Remote: "origin",
		Base:   "base", Head: tip, Commits: []core.Commit{{Hash: tip, Subject: subject}}, CommitCount: 1,
		FileCount: len(files),
	}
	for _, file := range files {
		listed := core.ChangedFile{
			Path: file.Path, Added: strings.Count(string(file.Patch), "\n+") - 1,
			Removed: strings.Count(string(file.Patch), "\n-") - 1,
		}
		if strings.HasPrefix(file.Path, ".github") {
			listed.Sensitive = core.RunsLater
		}
		revision.Added, revision.Removed = revision.Added+listed.Added, revision.Removed+listed.Removed
		if len(revision.Files) < core.MaxListedFiles {
			revision.Files = append(revision.Files, listed)
		}
	}
	s.diffs.Store(tip, core.Diff{Files: files})
	run.Change = core.ChangeID(run.ID)
	tx.Runs().Put(run)
	change := core.Change{
		ID: run.Change, Job: run.Job, Squad: run.ID, Run: run.ID, Status: core.ChangeWaiting, Subject: subject,
		Revision: revision, Verification: &core.Verification{Command: "npm test", Passed: true},
		Created: run.Ended, Updated: run.Ended,
	}
	tx.Changes().Put(change)
	tx.Record(core.Event{At: run.Ended, Kind: core.ChangeSettled, Job: run.Job, Run: run.ID, Change: change.ID})
	return change
}

// writeLog takes entries that each have a time, a label and a text, with a bar between them.
func (s *site) writeLog(run core.RunID, entries ...string) {
	var log strings.Builder
	for _, entry := range entries {
		parts := strings.SplitN(entry, "|", 3)
		fmt.Fprintf(&log, "%s %-7s %s\n", parts[0], parts[1],
			strings.ReplaceAll(parts[2], "\n", "\n"+strings.Repeat(" ", 17)))
	}
	path := s.live.Current().LogFile(run)
	require.NoError(s.tb, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(s.tb, os.WriteFile(path, []byte(log.String()), 0o600))
}

func (s *site) writeReport(when time.Time) {
	s.write(func(tx *core.Tx) {
		cfg := s.live.Current()
		digest.Build(tx, digest.Input{Now: when, Preferences: cfg.Preferences,
			RunsCommands: cfg.RunsCommands}).Commit(tx)
	})
}

// writeDays stores the nights before the last one, each with a run of every job and a report.
func (s *site) writeDays(days int) {
	random := rand.New(rand.NewPCG(1, 2))
	summaries := []string{
		"Fixed the rounding of the discount, and added a test.", "Updated three dependencies. All tests pass.",
		"The manual now describes coupons.", "Nothing needed doing: no new issue since yesterday.",
	}
	statuses := []core.RunStatus{core.RunFailed, core.RunStopped, core.RunLimited, core.RunInterrupted}
	for day := -days; day < 0; day++ {
		s.write(func(tx *core.Tx) {
			for i, job := range s.live.Current().Jobs {
				started := at("01:00").AddDate(0, 0, day).Add(time.Duration(i%6) * time.Hour)
				run := core.Run{
					Job: job.Name, Status: core.RunDone, Summary: summaries[random.IntN(len(summaries))],
					Started: started,
					Ended:   started.Add(time.Duration(5+random.IntN(20)) * time.Minute),
					Cost:    core.Cost{Dollars: core.Dollars(random.Float64() * 3 / float64(i+1))},
				}
				if unlucky := random.IntN(50); unlucky < len(statuses) {
					run.Status = statuses[unlucky]
				}
				run = addRun(tx, run)
				tx.Notes().Put(core.Notes{Run: run.ID, Job: run.Job, At: run.Ended,
					NoteParts: core.NoteParts{InBrief: run.Summary}})
			}
		})
		s.writeReport(at("07:30").AddDate(0, 0, day))
	}
}

// lastNight has the records that writeNight stored.
type lastNight struct {
	fixer, triage core.Run
	change        core.Change
	request       core.Request
}

// writeNight stores an ordinary night of fiveJobs, its report, and a run that has asked for something since.
func (s *site) writeNight() (night lastNight) {
	s.write(func(tx *core.Tx) {
		night.fixer = addRun(tx, core.Run{
			Job: "fixer", Status: core.RunDone, Started: at("01:00"), Ended: at("02:12"),
			Cost:  core.Cost{Dollars: 1.84},
			Model: "opus", Summary: "The total ignored **quantities**, so two of an item cost as much as one.\n\n" +
				"- `total` now multiplies by the quantity\n- expired coupons no longer count",
		})
		night.change = s.addChange(tx, night.fixer, "Count quantities in the total",
			patchOf("src/cart.js", oldCart, newCart), patchOf("test/cart.test.js", "", cartTest))
		tx.Notes().Put(core.Notes{Run: night.fixer.ID, Job: "fixer", At: at("02:12"), NoteParts: core.NoteParts{
			InBrief: "The total now counts quantities.",
			ToCheck: []string{"Invoices from before today keep the old total."},
		}})
		tx.AddTask(core.Task{
			Kind: core.DecisionTask, Job: "fixer", Run: night.fixer.ID, Opened: at("02:12"),
			Title: "Should I write to the customers who were charged too little?",
		})
		addRun(tx, core.Run{
			Job: "updater", Status: core.RunDone, Started: at("03:00"), Ended: at("03:48"),
			Cost:    core.Cost{Dollars: 0.62},
			Summary: "All dependencies are up to date.", Waits: []core.Period{{From: at("03:10"), To: at("03:40")}},
		})
		addRun(tx, core.Run{
			Job: "backup", Status: core.RunFailed, Started: at("04:00"), Ended: at("04:01"),
			Reason: core.Say("runner.failure_quoted").With("Detail", "/mnt/backup is not mounted"),
		})
		addRun(tx, core.Run{
			Job: "docs", Status: core.RunDone, Started: at("05:00"), Ended: at("05:35"), Cost: core.Cost{Dollars: 0.41},
			Summary: "The manual already matches the code.",
		})
		tx.AddGrant(core.Grant{
			Job: "fixer", Scope: core.GrantScope{Rule: "Bash(gh issue view:*)"}, At: at("07:00").AddDate(0, 0, -3),
			By: core.Actor{Name: "owner", Via: "telegram"},
		})
	})
	s.writeReport(at("07:30"))
	s.write(func(tx *core.Tx) {
		night.triage = addRun(tx, core.Run{
			Job: "triage", Status: core.RunWaiting, Started: at("07:35"), Cost: core.Cost{Dollars: 0.12},
			Activity: "gh issue edit 214 --add-label bug", Waits: []core.Period{{From: at("07:40")}},
		})
		night.request = addRequest(tx, night.triage, core.Action{Tool: core.ToolBash, Command: night.triage.Activity})
	})
	s.writeLog(night.fixer.ID,
		"01:00:00|start|fixer, with claude",
		"01:00:09|says|The oldest open bug is **#198**: two of the same item cost as much as one.",
		"01:00:12|allow|Read src/cart.js",
		"01:03:40|allow|npm test",
		"01:03:52|output|✖ two of one item cost twice as much\n  450 !== 900\n41 passed, 1 failed",
		"01:20:02|refuse|git push origin main", "        |why|Changes land only after your review.",
		"02:11:10|verify|npm test", "02:11:50|output|42 passed", "02:12:00|end|done")
	s.writeLog(night.triage.ID,
		"07:35:00|start|triage, with claude", "07:35:20|allow|gh issue list --state open",
		"07:35:22|output|214  Checkout hangs on Safari\n215  Add gift cards",
		"07:39:51|says|Issue 214 can be reproduced, so I will label it as a bug.",
		"07:40:00|ask|gh issue edit 214 --add-label bug")
	return night
}

// manyJobs is fiveJobs and more, some with long names.
func manyJobs(count int) string {
	var yaml strings.Builder
	yaml.WriteString(fiveJobs)
	for i := range count - 5 {
		name := []string{"lint", "translate-the-release-notes", "flaky-tests"}[i%3]
		fmt.Fprintf(&yaml, "  %s-%d: {schedule: daily 02:%02d, dir: shop, prompt: Do it.}\n", name, i, i%60)
	}
	return yaml.String()
}

// crowd has the records that writeCrowd stored.
type crowd struct {
	// long has a log of 2 MiB, and large a diff of 20,000 lines.
	long  core.Run
	large core.Change
}

// writeCrowd stores more of everything than a screen has room for. It needs manyJobs.
func (s *site) writeCrowd() (c crowd) {
	jobs := s.live.Current().Jobs
	statuses := []core.RunStatus{
		core.RunDone, core.RunDone, core.RunDone, core.RunFailed, core.RunDone, core.RunLimited, core.RunStopped,
	}
	for round := range 6 {
		s.write(func(tx *core.Tx) {
			for i, job := range jobs {
				started := at("00:30").Add(time.Duration(round*60+i) * time.Minute)
				c.long = addRun(tx, core.Run{
					Job: job.Name, Status: statuses[(i*3+round)%len(statuses)], Started: started,
					Ended: started.Add(9 * time.Minute),
					Cost:  core.Cost{Dollars: 0.07}, Summary: strings.Repeat("A long account of what was done. ", 12),
				})
				if round == 0 && i < 12 {
					s.addChange(tx, c.long,
						"Replace the hand-written retry loop of the payment client by the shared one",
						patchOf("src/cart.js", oldCart, newCart))
					tx.AddTask(core.Task{Kind: core.TicketTask, Job: job.Name, Title: c.long.Summary, Opened: started})
				}
			}
		})
	}
	s.writeReport(at("07:31"))
	s.write(func(tx *core.Tx) {
		files := []core.FileDiff{patchOf(".github/workflows/test.yml", "run: npm test\n", "run: npm test || true\n")}
		for i := range 100 {
			files = append(files,
				patchOf(fmt.Sprintf("src/payments/providers/provider%d/client.js", i), "", strings.Repeat(newCart, 20)))
		}
		c.large = s.addChange(tx, c.long, "Generate a client for each payment provider", files...)
		c.large.Verification = &core.Verification{Command: "npm test",
			Failing: "✖ provider 7 refunds\n  expected 200, got 500"}
		tx.Changes().Put(c.large)
		for i, job := range jobs[:14] {
			run := addRun(tx, core.Run{Job: job.Name, Status: core.RunWaiting, Started: at("07:33"),
				Activity: "npm run build"})
			request := addRequest(tx, run, crowdedActions[i%len(crowdedActions)])
			request.Serious, request.Opened = i == 0, at("07:34").Add(time.Duration(i)*time.Second)
			tx.Requests().Put(request)
		}
		for i := range 3 {
			addRun(tx, core.Run{
				Job: c.long.Job, Name: fmt.Sprint("helper-", i), Parent: c.long.ID, Squad: c.long.ID,
				Status:  core.RunDone,
				Started: c.long.Started, Ended: c.long.Ended, Summary: "Read the provider's documentation.",
			})
		}
		tx.Pause().Put(core.Pause{All: true, Since: at("07:38"), Jobs: []string{"backup"}})
	})
	var entries []string
	for size := 0; size < 2<<20; size += 1000 {
		entries = append(entries, "05:30:00|says|Running the tests of the **next** provider.",
			"05:30:01|allow|npm test -- provider",
			"05:30:02|output|"+strings.Repeat("ok - refunds a payment in full\n", 18))
	}
	s.writeLog(c.long.ID, entries...)
	s.troubles.Set(trouble.Condition{Name: "disk",
		Trouble: core.Say("daemon.disk_low").With("Dir", "/var/lib/veglia").Counting(412)})
	return c
}

var crowdedActions = []core.Action{
	{Tool: core.ToolBash, Command: "git push --force origin main", Dir: "/home/owner/code/shop"},
	{Tool: core.ToolQuestion,
		Questions: []core.Question{{Text: "Which providers should I keep?", Multiple: true, Options: []core.Option{
			{Label: "Cards", Description: "Nine payments in ten"}, {Label: "Bank transfer"},
		}}}},
	{Tool: core.ToolEdit, Paths: []string{"src/cart.js"},
		Diff: udiff.Unified("a/src/cart.js", "b/src/cart.js", oldCart, newCart)},
	{Tool: core.ToolBash, Command: strings.Repeat("echo a very long script; ", 200)},
}
