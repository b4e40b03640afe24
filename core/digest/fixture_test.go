package digest_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/bundled"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

// fixture writes runs, requests and events into a real store, as the engine would.
type fixture struct {
	tb    testing.TB
	store core.Store
	input digest.Input
}

func newFixture(tb testing.TB) *fixture {
	tb.Helper()
	rome, err := time.LoadLocation("Europe/Rome")
	require.NoError(tb, err)
	cfg, err := config.Parse(filepath.Join(tb.TempDir(), "config.yaml"), nil, bundled.Types(), config.Options{})
	require.NoError(tb, err)
	return &fixture{tb: tb, store: storagetest.Open(tb), input: digest.Input{
		Now:          time.Date(2027, 3, 9, 7, 30, 0, 0, rome),
		Preferences:  core.Preferences{Language: "en", Zone: rome, Quiet: core.Hours{From: 22 * 60, To: 7 * 60}},
		RunsCommands: cfg.RunsCommands,
	}}
}

// at is the last time that the clock showed hh:mm before the report.
func (f *fixture) at(clock string) time.Time {
	parsed, err := time.Parse("15:04", clock)
	require.NoError(f.tb, err)
	return core.TimeOfDay(parsed.Hour()*60 + parsed.Minute()).Next(f.input.Now.Add(-24 * time.Hour))
}

func (f *fixture) write(change func(*core.Tx)) { storagetest.Write(f.tb, f.store, change) }

func addRun(tx *core.Tx, run core.Run) core.Run {
	run.Status, run.Cause = cmp.Or(run.Status, core.RunDone), cmp.Or(run.Cause, core.BySchedule)
	run.Agent, run.Created = cmp.Or(run.Agent, "claude"), cmp.Or(run.Created, run.Started, run.Slot)
	if earlier, found := tx.Runs().Get(run.Continues); found {
		run.Squad = earlier.Squad
		run = tx.AddRun(run)
		earlier.ContinuedBy = run.ID
		tx.Runs().Put(earlier)
	} else {
		run = tx.AddRun(run)
	}
	if !run.Started.IsZero() {
		tx.Record(core.Event{Kind: core.RunStarted, At: run.Started, Job: run.Job, Run: run.ID})
	}
	if run.Status.HasEnded() {
		tx.Record(core.Event{Kind: core.RunEnded, At: run.Ended, Job: run.Job, Run: run.ID})
	}
	if !run.Cost.IsZero() {
		tx.Charge(core.LedgerEntry{At: run.Ended, Job: run.Job, Run: run.ID, Cost: run.Cost})
	}
	return run
}

// run adds a run that worked during "20:00-20:41", has worked since "20:00-", or had the slot "20:00".
func (f *fixture) run(when string, run core.Run) core.Run {
	from, to, began := strings.Cut(when, "-")
	if began {
		run.Started = f.at(from)
	} else {
		run.Slot = f.at(from)
	}
	if to != "" {
		run.Ended = f.at(to)
	}
	f.write(func(tx *core.Tx) { run = addRun(tx, run) })
	return run
}

func (f *fixture) notes(run core.Run, parts core.NoteParts) {
	f.write(func(tx *core.Tx) { tx.Notes().Put(core.Notes{Run: run.ID, Job: run.Job, NoteParts: parts}) })
}

// change stores what a run left in its private copy, as waiting unless it has a status.
func (f *fixture) change(run core.Run, change core.Change) core.Change {
	change.ID, change.Job, change.Squad, change.Run = core.ChangeID(run.Squad), run.Job, run.Squad, run.ID
	change.Status, change.Created, change.Updated = cmp.Or(change.Status, core.ChangeWaiting), run.Ended, run.Ended
	revision := &change.Revision
	revision.Repository, revision.Ref, revision.Branch = "/code/shop", "refs/veglia/"+change.ID.String(), "main"
	revision.Remote, revision.Base, revision.Head = "origin", "base", fmt.Sprintf("c0ffee%06d00", change.ID)
	f.write(func(tx *core.Tx) {
		for _, member := range slices.Collect(tx.Runs().In(core.RunsOfSquad(run.Squad))) {
			member.Change = change.ID
			tx.Runs().Put(member)
		}
		tx.Changes().Put(change)
		tx.Record(core.Event{Kind: core.ChangeSettled, Job: run.Job, Run: run.ID, Change: change.ID})
	})
	return change
}

// touching is a revision with one commit, which adds and removes so many lines in all.
func touching(added, removed int, paths ...string) core.Revision {
	revision := core.Revision{CommitCount: 1, FileCount: len(paths), Added: added, Removed: removed}
	for _, path := range paths {
		revision.Files = append(revision.Files, core.ChangedFile{Path: path})
	}
	return revision
}

func verified() *core.Verification { return &core.Verification{Command: "npm test", Passed: true} }

func (f *fixture) task(task core.Task) core.Task {
	task.Kind = cmp.Or(task.Kind, core.DecisionTask)
	f.write(func(tx *core.Tx) { task = tx.AddTask(task) })
	return task
}

func (f *fixture) request(run core.Run, opened string, request core.Request) core.Request {
	request.ID = cmp.Or(request.ID, core.RequestID("r"+strings.ReplaceAll(opened, ":", "")))
	request.Run, request.Job, request.Opened = run.ID, run.Job, f.at(opened)
	request.Deadline = request.Opened.Add(30 * time.Minute)
	f.write(func(tx *core.Tx) {
		tx.Requests().Put(request)
		if !request.IsOpen() {
			tx.Record(core.Event{Kind: core.RequestSettled, Job: run.Job, Run: run.ID, Request: request.ID})
		}
	})
	return request
}

func (f *fixture) event(when string, event core.Event) {
	event.At = f.at(when)
	f.write(func(tx *core.Tx) { tx.Record(event) })
}

// build makes a draft from a snapshot, in which any write would fail.
func (f *fixture) build() digest.Draft {
	return storagetest.Read(f.tb, f.store, func(tx *core.Tx) digest.Draft { return digest.Build(tx, f.input) })
}

func (f *fixture) commit(draft digest.Draft) (report core.Report, stored bool) {
	f.write(func(tx *core.Tx) { report, stored = draft.Commit(tx) })
	return report, stored
}

// report writes a report, and returns it as the store gives it back.
func (f *fixture) report() core.Report {
	report, stored := f.commit(f.build())
	require.True(f.tb, stored)
	return storagetest.Read(f.tb, f.store, func(tx *core.Tx) core.Report {
		stored, _ := tx.Reports().Get(report.ID)
		return stored
	})
}

func (f *fixture) nextDay() { f.input.Now = f.input.Now.AddDate(0, 0, 1) }

type renderFunc func(*core.Tx, core.Report, core.Preferences) core.Message

func (f *fixture) render(with renderFunc, report core.Report) core.Message {
	return storagetest.Read(f.tb, f.store, func(tx *core.Tx) core.Message {
		return with(tx, report, f.input.Preferences)
	})
}

// text writes a report and gives its words.
func (f *fixture) text() string { return f.render(digest.RenderText, f.report()).Text() }

func bash(command string) core.Action { return core.Action{Tool: core.ToolBash, Command: command} }

func pushed(hash, subject string) core.Commit {
	return core.Commit{Hash: hash, Subject: subject, Pushed: true, URL: "https://forge.example/shop/commit/" + hash}
}

func made(commits ...core.Commit) *core.GitFacts { return &core.GitFacts{Commits: commits} }

func spent(dollars core.Dollars, model string) core.Cost {
	return core.Cost{Dollars: dollars, Models: []string{model}}
}

func failure(detail string) core.Phrase {
	return core.Say("runner.failure_quoted").With("Detail", detail)
}

func presses(message core.Message) (all []string) {
	for _, row := range message.Buttons {
		for _, button := range row {
			all = append(all, button.Press.String())
		}
	}
	return all
}

// section gives the lines under a heading.
func section(text, heading string) string {
	_, rest, _ := strings.Cut(text, "\n"+heading+"\n")
	lines, _, _ := strings.Cut(rest, "\n\n")
	return lines
}

// transcript writes a message out as a chat would show it, with links as [words] and the buttons below.
func transcript(message core.Message) string {
	var text strings.Builder
	for _, block := range message.Blocks {
		text.WriteString(map[core.BlockKind]string{core.Heading: "# ", core.Quote: "> "}[block.Kind])
		for _, span := range block.Spans {
			switch {
			case span.URL != "":
				fmt.Fprintf(&text, "[%s]", span.Text)
			case span.Style == core.Code:
				fmt.Fprintf(&text, "`%s`", span.Text)
			default:
				text.WriteString(span.Text)
			}
		}
		text.WriteByte('\n')
	}
	for _, row := range message.Buttons {
		text.WriteByte('\n')
		for _, button := range row {
			fmt.Fprintf(&text, "[ %s ]", button.Label)
		}
	}
	return text.String()
}

func denial(action string) core.Phrase {
	return core.Say("event.denied").With("Action", action).With("Why", "config.yaml:12")
}
