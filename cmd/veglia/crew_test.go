package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// crewNight is the shipped example, with the test's chat, folder, agents and test command, and no wake alarm. The fake
// agent has no sandbox, so it gets rules in place of Local.
func crewNight(t *testing.T, chat *telegramtest.Server, agents string) *nighttest.Night {
	t.Helper()
	read := func(name string) string {
		text, err := os.ReadFile("../../docs/examples/" + name)
		require.NoError(t, err)
		return string(text)
	}
	config := read("crew.yaml")
	for shipped, ours := range map[string]string{
		"telegram:\n  token: ${TELEGRAM_BOT_TOKEN}\n  owners: [123456789]\n": chat.YAML(),
		"~/code/app":       "app",
		"wake: true":       "wake: false",
		"allow: [Local]":   `allow: [Edit, "Bash(git add:*)", "Bash(git commit:*)"]`,
		"verify: npm test": "verify: git grep -q -e VAT -e cart",
	} {
		require.Contains(t, config, shipped)
		config = strings.ReplaceAll(config, shipped, ours)
	}
	night := nighttest.New(t, config+agents)
	night.WriteFile("crew-rules.md", read("crew-rules.md"))
	return night
}

// commitAs has an agent write a file in its copy and commit it, and returns the commit.
func commitAs(t *testing.T, night *nighttest.Night, agent *nighttest.Agent, file, subject string) string {
	t.Helper()
	path := filepath.Join(agent.Dir, file)
	agent.Do(sdk.Action{Tool: sdk.ToolWrite, Paths: []string{path}}, func() {
		require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(t, os.WriteFile(path, []byte(subject+"\n"), 0o600))
	})
	agent.Do(nighttest.Bash("git add "+file+" && git commit -m '"+subject+"'"), func() {
		night.Git("-C", agent.Dir, "add", file)
		night.Git("-C", agent.Dir, "commit", "-qm", subject)
	})
	return night.Git("-C", agent.Dir, "rev-parse", "HEAD")
}

func finishWith(agent *nighttest.Agent, dollars float64, notes core.NoteParts) {
	agent.Use(core.ToolCall{Notes: &notes})
	agent.Spend(dollars)
	agent.Done(notes.InBrief)
}

// answerChild has a parent wait until a child asks, and answer. No outcome passes the request up.
func answerChild(t *testing.T, parent *nighttest.Agent, outcome core.Outcome) {
	t.Helper()
	var news struct {
		Requests []struct{ Request core.RequestID } `json:"requests_to_answer"`
	}
	require.NoError(t, json.Unmarshal([]byte(parent.Use(core.ToolCall{WaitChildren: &core.WaitCall{}})), &news))
	require.Len(t, news.Requests, 1)
	parent.Use(core.ToolCall{AnswerChild: &core.AnswerChildCall{Request: news.Requests[0].Request, Outcome: outcome}})
}

func TestCheckAcceptsTheCrewExample(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "")
	night.Environ = append(night.Environ,
		"HOME="+night.Dir, "USERPROFILE="+night.Dir, "TELEGRAM_BOT_TOKEN="+telegramtest.Token)
	night.Git("clone", "-q", ".", night.Path("code/app"))
	require.NoError(t, os.CopyFS(night.Path("examples"), os.DirFS("../../docs/examples")))

	checked := nighttest.JSON[struct {
		OK       bool
		Jobs     int
		Warnings []string
	}](night, "check", "--config", "examples/crew.yaml")
	assert.True(t, checked.OK)
	assert.Equal(t, 7, checked.Jobs)
	assert.Empty(t, besidesLevel(t, checked.Warnings))
}

const crewReport = `🟡 Morning report, Tue 2 Mar: nothing is broken, 1 action skipped, 2 waiting for you.
Invoices add up again, once you merge the fix.

Waiting for you
1. deps · “Move to React 20? It drops Safari 16.” · night 1 of 3
2. bugs · change 1 for main · “Round VAT on each line” · 1 file, +1 −0 (invoice.js) · verified · ref veglia/1

Skipped: nobody there to answer
3. bugs › fix · npm install nock · never shown: held by quiet hours

Fixed
• bugs › fix · “Invoices were a cent off” · cause: VAT was rounded on the total · change 1: verified, waiting

Changes
4. docs · change 3 for main: merged · “Describe the rounding of VAT” · 1 file, +1 −1 (README.md) · not verified
5. tests · change 2 for main: merged · “Test the empty cart” · 1 file, +1 −0 (test/cart.js) · verified

Jobs
• bugs › diagnose · done · “VAT is rounded on the total, in invoice.js.”
• tests · done · “The cart has tests. Shipping needs nock.”
• docs › audit · done · “The README has the old rounding rule.”
• docs › write · done · “The README has the new rounding rule.”
• review · done · “One finding: a refund can be paid twice.” · resumed after a usage limit
• deps · done · “No advisory touches our code.”
• triage · done · “Three new issues, none a bug.”

To check
• triage · “A customer asks about refunds.”

Cost
• $8.00 · haiku, opus, sonnet

More in Details: Jobs (1), Squads (3), Held (1)`

func TestTheCrewExamplePlaysAWholeNight(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := crewNight(t, chat, "agents: {claude: {FAKE_AGENT}}")
	night.WriteFile("app/draft.md", "Half a sentence")

	night.StartAt(nighttest.At("2027-03-01 19:00"))
	playCrewEvening(t, night, chat)

	night.Daemon().Kill()
	night.StartAt(nighttest.At("2027-03-01 21:30"))
	assert.True(t, night.WaitRuns("bugs", core.RunDone, core.RunQueued)[1].BetweenSteps)
	playCrewAfterMidnight(t, night)

	night.SetClock(nighttest.At("2027-03-02 07:30"))
	writer := night.NextAgent("Invoices were a cent off")
	assert.True(t, writer.NoTools)
	writer.Done("Invoices add up again, once you merge the fix.")
	report := chat.WaitMessage("Morning report", "Invoices add up again")
	t.Log("\n" + report.Text)
	// Times are left out, since the daemon's clock runs on while the test works.
	times := regexp.MustCompile(` in( \d+ (h|min|s))+| \(01:2\d\)`)
	assert.Equal(t, crewReport, times.ReplaceAllString(report.Text, ""))
	assert.Equal(t, []string{
		"1. Yes", "1. No", "1. Later", "2. Diff", "2. Merge", "2. Discard", "2. More", "3. Allow and continue",
		"3. Always for this job",
		"4. Diff", "4. Undo", "4. More", "5. Diff", "5. Undo", "5. More", "Details",
	}, report.Labels())

	chat.Owner().Tap(report, "Details")
	chat.WaitMessage("review · 1 child run (payments) · 1 request answered within the squad",
		"review › payments · npm test · allowed by its parent", "review · $2.50 · opus, sonnet",
		"bugs · diagnose → fix · 2 of 2 steps done", "The tests pass, and main is ready to push.")
	assert.Equal(t, 1, strings.Count(chat.Transcript(), "has reached its usage limit"))
	assert.Contains(t, night.Veglia("diary"), "Morning report: 10 runs, 7 squads, 2 waiting for you, $8.00.")

	assert.NoFileExists(t, night.Path("app/invoice.js"))
	chat.Owner().Tap(report, "2. Diff")
	chat.WaitMessage("invoice.js", "+Round VAT on each line")
	chat.Owner().Tap(report, "2. Merge")
	chat.WaitMessage("bugs", "Change 1", "merged")
	assert.Equal(t, "Round VAT on each line\nDescribe the rounding of VAT\nTest the empty cart\nBegin",
		night.Git("log", "--format=%s"))
	assert.Equal(t, "?? draft.md", night.Git("status", "--short"))
}

// playCrewEvening ends with the subscription at its limit, and the team "bugs" between its steps.
func playCrewEvening(t *testing.T, night *nighttest.Night, chat *telegramtest.Server) {
	t.Helper()
	night.SetClock(nighttest.At("2027-03-01 20:00"))
	diagnose, review := night.NextAgent("Choose one bug"), night.NextAgent("Review the new commits")
	deps, triage := night.NextAgent("npm outdated"), night.NextAgent("Read the issues")
	assert.Equal(t, "opus", diagnose.Model)
	assert.Contains(t, diagnose.Prompt, "Never weaken a test")
	tests, audit := night.NextAgent("Find the untested behaviour"), night.NextAgent("Compare the new commits")
	night.WaitRuns("wrap-up", core.RunQueued)

	night.SetClock(nighttest.At("2027-03-01 20:12"))
	finishWith(deps, 0.10, core.NoteParts{
		InBrief: "No advisory touches our code.", ToDecide: []string{"Move to React 20? It drops Safari 16."},
	})
	finishWith(triage, 0.40, core.NoteParts{
		InBrief: "Three new issues, none a bug.", ToCheck: []string{"A customer asks about refunds."},
	})
	night.WaitRuns("deps", core.RunDone)
	night.WaitRuns("triage", core.RunDone)

	commitAs(t, night, tests, "test/cart.js", "Test the empty cart")
	finishWith(tests, 1, core.NoteParts{InBrief: "The cart has tests. Shipping needs nock."})
	night.WaitRuns("tests", core.RunDone)
	audit.Spend(0.10)
	audit.Done("The README has the old rounding rule.")
	write := night.NextAgent("> The README has the old rounding rule.")
	commitAs(t, night, write, "README.md", "Describe the rounding of VAT")
	finishWith(write, 0.40, core.NoteParts{InBrief: "The README has the new rounding rule."})
	night.WaitRuns("docs", core.RunDone, core.RunDone)

	review.Use(core.ToolCall{StartChild: &core.ChildCall{
		Name: "payments", Prompt: "Read the payment commit.", Model: "sonnet", Allow: []string{},
	}})
	child := night.NextAgent("Read the payment commit.")
	permission := child.Try(nighttest.Bash("npm test"))
	answerChild(t, review, core.Allowed)
	assert.True(t, permission.Wait().Allowed)

	permission = child.Try(nighttest.Bash("git fetch origin"))
	answerChild(t, review, "")
	card := chat.WaitMessage("review", "git fetch origin")
	assert.False(t, permission.IsReady())
	chat.Owner().Tap(card, "Allow")
	assert.True(t, permission.Wait().Allowed)
	assert.NotContains(t, chat.Transcript(), "npm test", "the parent's answer spared the owner a card")

	night.SetClock(nighttest.At("2027-03-01 20:40"))
	child.Spend(0.50)
	child.Done("A refund can be paid twice.")
	assert.Contains(t, review.Use(core.ToolCall{WaitChildren: &core.WaitCall{}}), "A refund can be paid twice.")
	review.Spend(1.50)
	review.Finish(sdk.Result{Failure: sdk.FailedUsageLimit, ResetsAt: nighttest.At("2027-03-02 01:00")})
	chat.WaitMessage("claude has reached its usage limit", "01:00")

	diagnose.Spend(2)
	diagnose.Done("VAT is rounded on the total, in invoice.js.")
	night.WaitRuns("bugs", core.RunDone, core.RunQueued)
	night.Eventually("the notices to be confirmed", func() bool { return night.Status().Outbox == 0 })
}

func playCrewAfterMidnight(t *testing.T, night *nighttest.Night) {
	t.Helper()
	night.SetClock(nighttest.At("2027-03-02 01:01"))
	review, fix := night.NextAgent("halted by a usage limit"), night.NextAgent("Fix the bug in the hand-off")
	assert.NotEmpty(t, review.Session)
	assert.InDelta(t, 4, review.MaxCost, 0.001, "what it and its child left of $6")
	assert.Equal(t, "sonnet", fix.Model)
	assert.Contains(t, fix.Prompt, "> VAT is rounded on the total, in invoice.js.")

	night.SetClock(nighttest.At("2027-03-02 01:20"))
	review.Use(core.ToolCall{Ticket: &core.TicketCall{For: "bugs", Title: "A refund can be paid twice"}})
	finishWith(review, 0.50, core.NoteParts{InBrief: "One finding: a refund can be paid twice."})
	install := fix.Try(nighttest.Bash("npm install nock"))
	night.PassTime(night.WaitPending(1)[0].Deadline, "the refusal", install.IsReady)
	assert.False(t, install.Wait().Allowed)
	night.WaitRuns("wrap-up", core.RunQueued)
	commit := commitAs(t, night, fix, "invoice.js", "Round VAT on each line")
	finishWith(fix, 1, core.NoteParts{
		InBrief: "Fixed the rounding of invoices.",
		Fixed: []core.Fix{
			{Symptom: "Invoices were a cent off", Cause: "VAT was rounded on the total", Commit: commit},
		},
	})

	last := night.NextAgent("Close the night.")
	for _, noted := range []string{
		"Invoices were a cent off", "Shipping needs nock", "new rounding rule", "One finding", "React 20", "none a bug",
	} {
		assert.Contains(t, last.Prompt, noted)
	}
	assert.NotContains(t, last.Prompt, "waited in vain")
	night.SetClock(nighttest.At("2027-03-02 02:15"))
	assert.FileExists(t, filepath.Join(last.Dir, "test/cart.js"))
	assert.NoFileExists(t, filepath.Join(last.Dir, "invoice.js"))
	finishWith(last, 0.50, core.NoteParts{InBrief: "The tests pass, and main is ready to push."})
	night.WaitRuns("wrap-up", core.RunDone)
}
