package digest_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/digest"
	"github.com/veglia-bot/veglia/locales"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

var update = flag.Bool("update", false, "rewrite the golden files and docs/night.png")

func busyNight(f *fixture) {
	fixer := f.run("20:00-21:25", core.Run{
		Job: "fixer", Cost: spent(2.85, "opus"), Summary: "I fixed two bugs. All tests pass.",
	})
	f.change(fixer, core.Change{
		Subject: "Round VAT per line", Revision: touching(42, 9, "tax.go", "session.go"), Verification: verified(),
	})
	f.notes(fixer, core.NoteParts{
		InBrief: "Fixed the two oldest bugs.", Details: "Looked at tax.go first.",
		Fixed: []core.Fix{
			{Symptom: "Invoices were a cent off", Cause: "VAT was rounded on the total.", Commit: "a1b2c3d"},
			{Symptom: "The basket emptied at login", Cause: "the session was replaced", Commit: "f6e5d4c"},
		},
		ToCheck: []string{"Old invoices still have the wrong cent: see https://forge.example/shop/issues/212."},
	})

	deps := f.run("20:00-20:50", core.Run{
		Job: "deps", Cost: spent(0.42, "sonnet"), Summary: "## Done\n\nUpdated **14 packages**.",
		Waits: []core.Period{{From: f.at("20:12"), To: f.at("20:42")}},
	})
	f.change(deps, core.Change{
		Status: core.ChangeProposed, Subject: "Update 14 packages", Revision: touching(14, 14, "package.json"),
		Verification: verified(),
		Landed:       core.Landed{Proposal: &core.Proposal{Number: 88, Page: "https://forge.example/shop/pull/88"}},
	})
	f.request(deps, "20:12", refused("npm audit fix"))
	f.task(core.Task{Job: "deps", Run: deps.ID, Title: "Move to React 20? It drops Safari 16.", Nights: 1})

	writer := f.run("21:30-22:20", core.Run{
		Job: "docs", Name: "writer", Steps: 2, Cost: spent(0.6, "sonnet"), Summary: "Rewrote the install guide.",
	})
	reviewer := f.run("22:20-22:45", core.Run{
		Job: "docs", Name: "reviewer", Squad: writer.Squad, Cause: core.ByStep, Step: 1, Steps: 2,
		Cost: spent(0.9, "opus"), Summary: "Tried each command and corrected two.",
	})
	f.change(reviewer, core.Change{
		Status: core.ChangeMerged, Subject: "Rewrite the install guide", Revision: touching(80, 61, "docs/install.md"),
	})

	limited := f.run("23:00-00:10", core.Run{
		Job: "tests", Status: core.RunLimited, Session: "s", Cost: spent(1.1, "sonnet"),
	})
	f.run("03:00-04:05", core.Run{
		Job: "tests", Cause: core.ByReset, Continues: limited.ID, Cost: spent(0.7, "sonnet"),
		Summary: "Checkout coverage went from 61% to 84%.", Git: made(pushed("1122334455", "Test the checkout")),
	})
	f.write(func(tx *core.Tx) {
		for at := f.at("20:00"); at.Before(f.input.Now); at = at.Add(20 * time.Minute) {
			addRun(tx, core.Run{
				Job: "uptime", Agent: "shell", Started: at, Ended: at.Add(time.Second), Summary: "200 OK",
			})
		}
		addRun(tx, core.Run{
			Job: "deps", Status: core.RunQueued, Cause: core.ByFollowUp, NotBefore: f.input.Now.Add(150 * time.Minute),
			Params: core.RunParams{Prompt: "See whether CI passed on the pull request."},
		})
	})
	f.run("02:00-02:25", core.Run{Job: "backup", Agent: "shell", Summary: "3.1 GB copied\n"})
	triage := f.run("06:15-", core.Run{Job: "triage", Status: core.RunRunning})
	f.notes(triage, core.NoteParts{InBrief: "Labelled 18 of 25 new issues so far."})
}

func badNight(f *fixture) {
	f.run("20:00-22:00", core.Run{
		Job: "fixer", Status: core.RunFailed, Reason: core.Say("runner.timeout").WithDuration("Limit", 2*time.Hour),
		Cost: core.Cost{Dollars: 4.2, Models: []string{"opus"}, Subscription: true},
		Git: &core.GitFacts{
			Commits:  []core.Commit{{Hash: "aa11bb22cc", Subject: "Reproduce the crash", Unpushed: true}},
			Modified: []string{"shop/cart.go", "shop/cart_test.go"},
		},
	})
	lint := f.run("20:30-20:45", core.Run{Job: "lint", Git: made(), Cost: spent(0.3, "haiku")})
	f.notes(lint, core.NoteParts{Fixed: []core.Fix{{Symptom: "Search ignored accents", Commit: "deadbee"}}})
	f.event("20:40", core.Event{Kind: core.ActionDenied, Job: "lint", Run: lint.ID, Text: denial("git stash")})

	search := f.run("21:00-21:30", core.Run{
		Job: "search", Status: core.RunFailed, Failure: core.FailedVerify, Reason: verifyFailure(),
	})
	f.change(search, failingChange())
	workflow := touching(6, 1, ".github/workflows/test.yml", "Makefile")
	workflow.Files[0].Sensitive = core.RunsLater
	f.change(f.run("22:00-22:10", core.Run{Job: "ci"}), core.Change{
		Subject: "Cache the modules", Revision: workflow, Verification: verified(),
		Reason: core.Say("change.sensitive").With("Files", workflow.Files[0].Path),
	})

	release := f.run("23:00-23:40", core.Run{
		Job: "release", Summary: "Built and tested, but I could not deploy.", Cost: spent(0.5, "sonnet"),
		Waits: []core.Period{{From: f.at("23:05"), To: f.at("23:35")}},
	})
	held := f.request(release, "23:05", core.Request{
		Action: bash("make deploy-staging"), Outcome: core.Expired, Unseen: true, Held: true,
	})
	f.event("23:05", core.Event{Kind: core.NoticeHeld, Request: held.ID, Text: core.Say("card.about_reply")})
	f.event("23:39", core.Event{Kind: core.NoticeHeld, Text: core.Say("card.about_message").With("From", "release")})

	f.run("01:00-01:50", core.Run{
		Job: "tests", Status: core.RunLimited, Session: "s", Summary: "Half of the checkout is covered.",
	})
	f.run("02:00-02:01", core.Run{
		Job: "backup", Agent: "shell", Status: core.RunFailed, Reason: failure("exit status 23"),
		Summary: "rsync: write failed: No space left on device",
	})
	f.run("04:00", core.Run{Job: "docs", Status: core.RunMissed, Reason: core.Say("missed.away")})
	f.run("05:00", core.Run{Job: "deps", Status: core.RunSkipped, Reason: core.Say("runner.nothing_to_do")})
	asking := f.run("06:40-", core.Run{
		Job: "cleanup", Status: core.RunWaiting, Waits: []core.Period{{From: f.at("07:10")}},
	})
	f.request(asking, "07:10", core.Request{Action: bash("git push --force origin old-ui"), Serious: true})
	f.task(core.Task{Job: "fixer", Title: "Drop support for the old coupon format?", Nights: 2})
	f.input.Backlog = core.Backlog{Waiting: 3, Oldest: f.at("02:01")}
}

func TestNightsReadAsTheGoldenFilesSay(t *testing.T) {
	nights := map[string]func(*fixture){"quiet": func(*fixture) {}, "busy": busyNight, "bad": badNight}
	for name, fillStore := range nights {
		f := newFixture(t)
		fillStore(f)
		report := f.report()
		diary := storagetest.Read(t, f.store, func(tx *core.Tx) core.DiaryLine {
			line, _ := tx.Diary().Get(report.ID)
			return line
		})
		for _, language := range locales.Languages() {
			t.Run(name+" "+language, func(t *testing.T) {
				f.input.Preferences.Language = language
				rendered := transcript(f.render(digest.RenderText, report)) + "\n\n----\n" +
					transcript(f.render(digest.RenderDetails, report)) +
					"\n----\n" + locales.For(f.input.Preferences).Say(diary.Text) + "\n"
				path := filepath.Join("testdata", name+"."+language+".txt")
				if *update {
					require.NoError(t, os.WriteFile(path, []byte(rendered), 0o600))
				}
				golden, err := os.ReadFile(path)
				require.NoError(t, err)
				assert.Equal(t, string(golden), rendered)
			})
		}
	}
}

func TestTheReportComesWithItsPicture(t *testing.T) {
	f := newFixture(t)
	busyNight(f)
	f.run("05:00-05:20", core.Run{Job: "backup", Status: core.RunFailed})
	report := f.report()
	files := f.render(digest.Render, report).Files
	require.Len(t, files, 1)
	assert.Equal(t, "night.png", files[0].Name)
	assert.Len(t, report.Timeline.Rows, 7)
	if *update {
		require.NoError(t, os.WriteFile("../../docs/night.png", files[0].Data, 0o600))
	}
	assert.Empty(t, f.render(digest.RenderText, report).Files)
}
