package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

func TestWhatARunLackedIsOnItsCardAndInTheListOfRuns(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+"jobs: {fixer: {agent: fake, dir: app, prompt: Fix it., notify: always}}")
	night.Start()
	night.Veglia("run", "fixer")
	agent := night.NextAgent("Fix it.")
	agent.Emit(sdk.Event{Trouble: &sdk.Trouble{Kind: sdk.MissingMCPServer, Subject: "tracker", Detail: "no such file"}})
	agent.Done("Nothing to fix.")

	const trouble = "the MCP server tracker did not start: no such file"
	assert.Equal(t, []string{trouble}, night.WaitRuns("fixer", core.RunDone)[0].Troubles)
	assert.Contains(t, night.Veglia("runs"), trouble)
	chat.WaitMessage(trouble, "Nothing to fix.")
}

func TestNotesByFileAndByToolAllReachTheReport(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, `
report: {prose: off}
jobs: {fixer: {agent: fake, dir: app, prompt: Fix it., notes_dir: notes}}`)
	night.StartAt(nighttest.At("2027-03-01 12:00"))
	night.Veglia("run", "fixer")
	agent := night.NextAgent("Fix it.")
	var questions strings.Builder
	for i := range 20 {
		fmt.Fprintf(&questions, "- Question %d?\n", i+1)
	}
	file := "## In due parole\nTutto bene.\n## Da decidere\n" + questions.String()
	night.WriteFile("app/notes/2027-03-01/fixer.md", file)
	agent.Use(core.ToolCall{Notes: &core.NoteParts{ToDecide: []string{"Ship it?"}, ToCheck: []string{"A draft."}}})
	agent.Use(core.ToolCall{Notes: &core.NoteParts{ToCheck: []string{}}})
	agent.Done("")
	night.WaitRuns("fixer", core.RunDone)

	// Twenty decisions fill the message, so the other lines are behind Details.
	report := night.Veglia("report", "--now", "--details")
	for _, words := range []string{"Tutto bene.", "Ship it?", "Question 1?", "Question 20?"} {
		assert.Contains(t, report, words)
	}
	assert.NotContains(t, report, "A draft.")
}

func TestARemovedShellProfileKeepsItsErrorLineAndItsFilesAreCounted(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, `
report: {prose: off}
agents: {tools: {type: shell}}
jobs:
  build: {agent: tools, dir: app, run: [sh build.sh]}`)
	night.WriteFile("app/build.sh",
		"touch $(seq 500); echo compiling; echo '__init__.py: error: <module> is missing'; echo stopped; exit 1")
	night.Start()
	night.Veglia("run", "build")
	night.WaitRuns("build", core.RunFailed)
	night.Daemon().Stop()
	night.Configure("report: {prose: off}")
	night.Start()

	report := night.Veglia("report", "--now")
	assert.Contains(t, report, "“__init__.py: error: <module> is missing”")
	assert.Contains(t, report, "500 files left uncommitted")
}

func TestAShellProfileOnAWorkerKeepsItsErrorLine(t *testing.T) {
	t.Parallel()
	fleet := nighttest.NewFleet(t, "office")
	home := fleet.Daemon(longLease, `
report: {prose: off}
agents: {tools: {type: shell}}
jobs:
  build:
    host: office
    agent: tools
    dir: "~"
    run: ["echo compiling; echo '__init__.py: error: <module> is missing'; echo stopped; false"]`)
	home.Start()
	fleet.Worker("office", "agents: {tools: {type: shell}}\nworker: {dirs: ['~'], agents: [tools]}")
	home.Veglia("run", "build")
	home.WaitRuns("build", core.RunFailed)

	assert.Contains(t, home.Veglia("report", "--now"), "“__init__.py: error: <module> is missing”")
}
