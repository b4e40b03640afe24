package main

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
)

// fixerOn is a config whose one job, fixer, runs on a real program. More keys of the job can follow.
func fixerOn(program *agenttest.Program) string {
	return fmt.Sprintf(`
report: {prose: off}
agents:
  real: %s
jobs:
  fixer:
    agent: real
    dir: app
    prompt: Fix the oldest bug.
`, program.YAML())
}

func useVeglia(tool string, input modeltest.Input) modeltest.Reply {
	return modeltest.MCP("veglia", tool, input)
}

func lastRequest(t *testing.T, model *modeltest.Model) modeltest.Request {
	t.Helper()
	requests := model.Requests()
	require.NotEmpty(t, requests)
	return requests[len(requests)-1]
}

func TestClaudeCodeReadsFreelyAndWritesOnlyAfterTheTap(t *testing.T) {
	t.Parallel()
	chat, model := telegramtest.New(t), modeltest.Start(t)
	claude := agenttest.Claude(t, model)
	agenttest.WriteFiles(t, claude.Home, agenttest.Files{
		".claude/settings.json": `{"permissions": {"allow": ["Write", "Bash(touch:*)"]}}`,
	})
	night := nighttest.New(t, strings.ReplaceAll(chat.YAML(), telegramtest.Token, "${BOT_HOME}")+fixerOn(claude)+`
    model: opus
    allow: ["Bash(sh environment.sh)"]
    deny: ["Bash(touch forbidden)"]`)
	// Both names are of a kind that commands inherit.
	night.Environ = append(night.Environ, "BOT_HOME="+telegramtest.Token, "HARMLESS_HOME=inherited")
	night.Commit("environment.sh", "env\n", "Add a script")
	model.Route("",
		modeltest.Read("README.md"),
		modeltest.Write("fix.txt", "fixed\n"),
		modeltest.Bash("touch unwanted"),
		modeltest.Bash("touch forbidden"),
		modeltest.Bash("sh environment.sh"),
		modeltest.Say("Fixed it."))
	night.Start()
	chat.Owner().Type("/run fixer")

	card := chat.WaitMessage("fixer", "fix.txt")
	require.Len(t, model.Results(), 1, "the read has passed, and the write waits")
	written := filepath.Join(night.CopyOf("fixer"), "fix.txt")
	assert.NoFileExists(t, written)
	chat.Owner().Tap(card, "Allow")

	chat.WaitMessage("touch unwanted")
	assert.FileExists(t, written)
	chat.Owner().Type("/deny " + string(night.WaitPending(1)[0].ID) + " We have enough files")

	run := night.WaitRuns("fixer", core.RunDone)[0]
	results := model.Results()
	require.Len(t, results, 5)
	assert.Contains(t, results[0].Text, "An app.")
	assert.Contains(t, results[2].Text, "We have enough files")
	assert.Contains(t, results[3].Text, "Bash(touch forbidden)")
	assert.Equal(t, "?? fix.txt", night.Git("status", "--short"))
	assert.Equal(t, "fixed\n", night.ReadFile("app/fix.txt"))
	assert.Contains(t, results[4].Text, "HARMLESS_HOME=inherited")
	assert.False(t, model.Saw(telegramtest.Token))

	assert.Equal(t, "Fixed it.", run.Summary)
	assert.EqualValues(t, 6*modeltest.InputTokens, run.Spent.Tokens.Input)
	assert.False(t, run.Spent.Estimated)
	assert.InDelta(t, 0.036, float64(run.Cost), 1e-9, "six calls at $0.006")
	assert.Contains(t, night.Veglia("cost"), "$0.04")
}

func TestClaudeCodeResumesItsConversationAfterTheDaemonIsKilled(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	model := modeltest.Start(t, modeltest.Bash("cat README.md"), modeltest.Bash("touch late")).
		Route("cut short when Veglia stopped", modeltest.Say("Picked it up again."))
	night := nighttest.New(t, chat.YAML()+fixerOn(agenttest.Claude(t, model)))
	night.Start()
	night.Veglia("run", "fixer")
	card := chat.WaitMessage("touch late")
	// A chat's confirmation is stored a moment after it is given.
	night.Eventually("the card to be confirmed", func() bool { return night.Status().Outbox == 0 })

	night.Daemon().Kill()
	night.Start()

	runs := night.WaitRuns("fixer", core.RunInterrupted, core.RunDone)
	assert.Equal(t, "Picked it up again.", runs[1].Summary)
	assert.Contains(t, lastRequest(t, model).Everything, "An app.", "it remembers what it read before the crash")
	assert.Empty(t, chat.WaitEdit(card).Buttons)
	assert.NoFileExists(t, night.Path("app/late"))
}

func TestClaudeCodeLeavesNotesAndWritesTheProseWithNoTools(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	worker := modeltest.Start(t, useVeglia("notes", modeltest.Input{
		"in_brief":  "The login works again.",
		"to_decide": []string{"Drop the old form?"},
		"details":   "Only for the curious.",
	}), modeltest.Say("Done."))
	writer := modeltest.Start(t, modeltest.Say("A calm night, with one question for you."))
	night := nighttest.New(t, chat.YAML()+fmt.Sprintf(`
report: {prose: {agent: writer}}
agents:
  claude: %s
  writer: %s
jobs:
  fixer: {dir: app, prompt: Fix the oldest bug.}`,
		agenttest.Claude(t, worker).YAML(), agenttest.Claude(t, writer).YAML()))
	night.Start()
	night.Veglia("run", "fixer")
	night.WaitRuns("fixer", core.RunDone)
	night.Veglia("report", "--now")

	report := chat.WaitMessage(
		"Morning report", "A calm night, with one question for you.", "Drop the old form?", "The login works again.")
	assert.NotContains(t, report.Text, "Only for the curious.")
	require.Len(t, writer.Requests(), 1)
	assert.Empty(t, writer.Requests()[0].Tools)
	assert.Contains(t, writer.Requests()[0].Model, "haiku")
	assert.True(t, writer.Saw("The login works again."))
	assert.Positive(t, night.WaitRuns("", core.RunDone, core.RunDone)[1].Cost)
}

func TestClaudeCodeAsTheOwnersAssistantPausesTheDaemon(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t, modeltest.MCP("veglia-owner", "pause", nil), modeltest.Say("Paused."))
	claude := agenttest.Claude(t, model)
	night := nighttest.New(t, "")
	night.Start()
	require.False(t, night.Status().Paused)

	for _, args := range [][]string{
		{
			"mcp", "add", "--scope", "user", "veglia-owner", "--",
			nighttest.Binary(t), "mcp", "--config", night.Path("config.yaml"),
		},
		{"--print", "Pause Veglia.", "--allowedTools", "mcp__veglia-owner__pause"},
	} {
		command := exec.CommandContext(t.Context(), claude.Command, args...)
		command.Dir, command.Env = claude.Home, claude.Environ()
		output, err := command.CombinedOutput()
		require.NoError(t, err, "%s", output)
	}
	assert.True(t, night.Status().Paused)
}

func TestClaudeCodeStartsAChildAndReadsItsResult(t *testing.T) {
	t.Parallel()
	model := modeltest.Start(t,
		useVeglia("start_child", modeltest.Input{
			"name": "counter", "prompt": "Count the pages.", "model": "haiku", "allow": []string{},
		}),
		useVeglia("wait_children", nil),
		modeltest.Say("My child has counted."),
	).Route("Count the pages.", modeltest.Bash("ls"), modeltest.Say("There is one page."))
	night := nighttest.New(t, fixerOn(agenttest.Claude(t, model)))
	night.Start()
	night.Veglia("run", "fixer")

	runs := night.WaitRuns("fixer", core.RunDone, core.RunDone)
	assert.Equal(t, runs[0].ID, runs[1].Parent)
	assert.Contains(t, runs[1].Spent.Models[0], "haiku")
	last := lastRequest(t, model)
	require.Len(t, last.Results, 1)
	assert.Contains(t, last.Results[0].Text, "There is one page.")
}

func TestClaudeCodeAtAUsageLimitGoesOnAfterTheReset(t *testing.T) {
	t.Parallel()
	chat, reset := telegramtest.New(t), time.Now().Add(2*time.Hour)
	model := modeltest.Start(t, modeltest.Bash("cat README.md"), modeltest.UsageLimit(reset)).
		Route("halted by a usage limit", modeltest.Say("Finished after all."))
	night := nighttest.New(t, chat.YAML()+fixerOn(agenttest.ClaudeSubscriber(t, model)))
	night.StartAt(time.Now())
	night.Veglia("run", "fixer")

	night.WaitRuns("fixer", core.RunLimited, core.RunQueued)
	chat.WaitMessage("has reached its usage limit", reset.Add(5*time.Second).UTC().Format("15:04"))
	night.SetClock(reset.Add(time.Minute))

	resumed := night.WaitRuns("fixer", core.RunLimited, core.RunDone)[1]
	assert.Equal(t, "Finished after all.", resumed.Summary)
	assert.True(t, resumed.Spent.Subscription)
	assert.EqualValues(t, modeltest.InputTokens, resumed.Spent.Tokens.Input,
		"the calls before the limit are not charged again")
	assert.Contains(t, lastRequest(t, model).Everything, "An app.")
}

func TestTwoClaudeCodeResidentsExchangeAQuestionAndAnAnswer(t *testing.T) {
	t.Parallel()
	const question, answer = "Which port does staging use?", "Staging uses port 8443."
	mayAnswer := make(chan struct{})
	home := modeltest.Start(t).
		Route("Find the port.",
			useVeglia("send_mail", modeltest.Input{"to": "office", "text": question}),
			modeltest.Say("Asked.")).
		Route(answer, modeltest.Say("Noted."))
	office := modeltest.Start(t).
		Route(question,
			useVeglia("send_mail", modeltest.Input{"to": "home", "text": answer}).After(mayAnswer),
			modeltest.Say("Answered."))
	night := nighttest.New(t, fmt.Sprintf(`
report: {prose: off}
agents:
  first: %s
  second: %s
jobs:
  home: {agent: first, mailbox: true, mail_to: [office], dir: app, prompt: Do what the owner asks.}
  office: {agent: second, mailbox: true, mail_to: [home], dir: app, prompt: Answer questions.}`,
		agenttest.Claude(t, home).YAML(), agenttest.Claude(t, office).YAML()))
	night.Start()
	require.Empty(t, night.Runs(""))

	night.Veglia("mail", "send", "home", "Find the port.")
	night.Eventually("the question to arrive", func() bool { return office.Saw(question) })
	night.WaitRuns("home", core.RunDone)
	assert.Len(t, home.Requests(), 2, "one call sends the question, and one ends the turn")

	close(mayAnswer)
	night.WaitRuns("office", core.RunDone)
	assert.Equal(t, "Noted.", night.WaitRuns("home", core.RunDone, core.RunDone)[1].Summary)
	assert.Len(t, home.Requests(), 3, "the next call is the one that reads the answer")
	assert.Len(t, office.Requests(), 2)
	assert.Contains(t, lastRequest(t, home).Everything, question, "it is still the same conversation")
	assert.Empty(t, night.Status().Mail)
}

func TestCodexAndGeminiWorkThroughTheWholeDaemon(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]func(testing.TB, *modeltest.Model) *agenttest.Program{
		"codex": agenttest.Codex, "gemini": agenttest.Gemini,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			chat, model := telegramtest.New(t), modeltest.Start(t)
			night := nighttest.New(t, chat.YAML()+fixerOn(program(t, model)))
			model.Route("",
				modeltest.Read("README.md"),
				modeltest.Write("fix.txt", "fixed\n"),
				useVeglia("notes", modeltest.Input{"in_brief": "The login works again."}),
				modeltest.Say("Done."))
			night.Start()
			night.Veglia("run", "fixer")

			// Gemini CLI takes longer to start on a busy machine than a chat waits.
			night.WaitPending(1)
			card := chat.WaitMessage("fixer", "fix.txt")
			assert.True(t, model.Saw("An app."))
			assert.NoFileExists(t, filepath.Join(night.CopyOf("fixer"), "fix.txt"))
			chat.Owner().Tap(card, "Allow")
			night.WaitRuns("fixer", core.RunDone)
			assert.Equal(t, "fixed\n", night.ReadFile("app/fix.txt"))

			night.Veglia("report", "--now")
			report := chat.WaitMessage("The login works again.", "merged", "(fix.txt)", "not committed", "tokens")
			assert.NotContains(t, report.Text, "$0")
		})
	}
}
