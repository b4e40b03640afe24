package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/transports/telegram/telegramtest"
	"github.com/veglia-bot/veglia/transports/transporttest"
)

// waitButton returns the oldest message that has a button and holds a text.
func waitButton(chat transporttest.Fake, label, text string) transporttest.Message {
	return chat.Base().WaitFor("a message with "+text+" and the button "+label, func(m transporttest.Message) bool {
		hasLabel := slices.ContainsFunc(m.Labels(), func(one string) bool { return strings.Contains(one, label) })
		return hasLabel && strings.Contains(m.Text, text)
	})
}

func TestAMorningOfDiffAskForChangesMergeAndUndo(t *testing.T) {
	t.Parallel()
	const wish = "Greet in Italian instead."
	chat := telegramtest.New(t)
	model := modeltest.Start(t,
		modeltest.Bash("echo Hello > greeting.txt && git add greeting.txt && git commit -qm 'Greet the user'"),
		modeltest.Bash("echo first turn > scratch.log && pwd"),
		modeltest.Say("It greets now."),
	).Route(wish,
		modeltest.Bash("sed -i s/Hello/Ciao/ greeting.txt && git commit -qam 'Greet in Italian'"),
		modeltest.Bash("cat scratch.log && pwd"),
		modeltest.Say("It says Ciao."))
	night := nighttest.New(t, chat.YAML()+fixerOn(agenttest.Claude(t, model))+`
    allow: [Local, `+gitRules+`]
    verify: test -s greeting.txt`)
	night.Commit(".gitignore", "*.log\n", "Ignore logs")
	night.WriteFile("app/README.md", "An app, half described\n")
	before := night.Checkout()
	night.Start()
	night.Veglia("run", "fixer")
	night.WaitRuns("fixer", core.RunDone)
	first := night.WaitChanges("fixer", core.ChangeWaiting)[0]
	assert.True(t, first.Verified)
	assert.Equal(t, before, night.Checkout())
	calls := len(model.Requests())

	night.Veglia("report", "--now")
	report := chat.WaitMessage("Morning report", "Greet the user", "main", "1 file, +1 −0", "verified")
	assert.NotContains(t, report.Text, "not verified")
	chat.Owner().Tap(report, "Diff")
	diff := chat.WaitMessage("greeting.txt", "+Hello")
	chat.Owner().Tap(diff, "As a file")
	whole := chat.WaitFor("the diff as a file", func(m transporttest.Message) bool {
		return len(m.Files) > 0 && strings.HasSuffix(m.Files[0].Name, ".diff")
	})
	assert.Equal(t, night.Veglia("changes", "diff", first.ID.String()), string(whole.Files[0].Data))
	assert.Contains(t, string(whole.Files[0].Data), "+++ b/greeting.txt\n@@ -0,0 +1 @@\n+Hello\n")
	assert.Len(t, model.Requests(), calls, "Diff calls no model")

	chat.Owner().Tap(report, "More")
	card := waitButton(chat, "Ask for changes", "Greet the user")
	chat.Owner().Tap(card, "Ask for changes")
	chat.Owner().Fill(wish)
	night.WaitRuns("fixer", core.RunDone, core.RunDone)
	revised := night.WaitChanges("fixer", core.ChangeWaiting)[0]
	assert.True(t, revised.Verified)
	assert.Contains(t, lastRequest(t, model).Everything, "It greets now.", "it is the same conversation")
	results := model.Results()
	require.Len(t, results, 4)
	assert.Equal(t, "first turn\n"+results[1].Text, results[3].Text, "it is the same copy, with its ignored files")
	assert.NotContains(t, results[1].Text, night.App)
	calls = len(model.Requests())

	stale := chat.Owner().Tap(card, "Merge")
	refusal := chat.WaitAnswer(stale)
	if refusal == "" {
		refusal = chat.WaitMessage("no longer what you were shown").Text
	}
	assert.Contains(t, refusal, "no longer what you were shown")
	assert.Equal(t, before, night.Checkout())

	chat.Owner().Tap(waitButton(chat, "Merge", "It says Ciao."), "Merge")
	night.WaitChanges("fixer", core.ChangeMerged)
	assert.Equal(t, revised.Revision, night.Git("rev-parse", "main"))
	assert.Equal(t, "Ciao\n", night.ReadFile("app/greeting.txt"))
	assert.Equal(t, "M README.md", night.Git("status", "--short"))

	chat.Owner().Tap(waitButton(chat, "Undo", "It says Ciao."), "Undo")
	night.WaitChanges("fixer", core.ChangeUndone)
	undone := night.Checkout()
	assert.Equal(t, before.Files, undone.Files)
	assert.Equal(t, before.Index, undone.Index)
	night.Git("merge-base", "--is-ancestor", revised.Revision, undone.Head)
	chat.Owner().Tap(waitButton(chat, "reason", "undone"), "reason")
	chat.Owner().Fill("Greetings annoy our users.")
	chat.WaitMessage("will read your reason")
	assert.Len(t, model.Requests(), calls, "Merge and Undo call no model")

	model.Route("", modeltest.Say("Nothing to do."))
	night.Veglia("run", "fixer")
	night.WaitRuns("fixer", core.RunDone, core.RunDone, core.RunDone)
	assert.Regexp(t, `(?s)undone this job's change.*Greet the user.*Greetings annoy our users\.`,
		lastRequest(t, model).Everything)
	assert.Len(t, night.Changes(""), 1, "a squad that leaves nothing makes no change")
}

func TestClaudeCodeResolvesAConflictWithTheOwnersNewCommit(t *testing.T) {
	t.Parallel()
	ownerHasCommitted := make(chan struct{})
	model := modeltest.Start(t,
		modeltest.Bash("echo By the agent. >> README.md && git commit -qam 'Describe the app'"),
		modeltest.Say("Described.").After(ownerHasCommitted),
	).Route("Resolving that is now your task.",
		modeltest.Bash("cat README.md"),
		modeltest.Bash("sed -i '/^[<=>|]/d' README.md && git commit -qam 'Describe the app'"),
		modeltest.Say("Kept both."))
	night := nighttest.New(t, fixerOn(agenttest.Claude(t, model))+`
    allow: [`+gitRules+`]
    verify: grep -q agent README.md`)
	night.Start()
	night.Veglia("run", "fixer")
	night.Eventually("the agent's commit", func() bool { return len(model.Results()) == 1 })
	owners := night.Commit("README.md", "An app.\nBy the owner.\n", "Sign the description")
	close(ownerHasCommitted)

	assert.Equal(t, core.ByConflict, night.WaitRuns("fixer", core.RunDone, core.RunDone)[1].Cause)
	assert.True(t, night.WaitChanges("fixer", core.ChangeMerged)[0].Verified)
	assert.Regexp(t, `(?s)<<<<<<<.*By the owner.*=======.*By the agent.*>>>>>>>`, model.Results()[1].Text)
	assert.Contains(t, lastRequest(t, model).Everything, "Described.", "it is the same conversation")
	assert.Equal(t, "An app.\nBy the owner.\nBy the agent.\n", night.ReadFile("app/README.md"))
	assert.Equal(t, owners, night.Git("rev-parse", "main^"))
	assert.Empty(t, night.Git("status", "--short"))
}

func TestCodexAndGeminiGoOnWithTheirConversationInTheirCopy(t *testing.T) {
	t.Parallel()
	for name, program := range map[string]func(testing.TB, *modeltest.Model) *agenttest.Program{
		"codex": agenttest.Codex, "gemini": agenttest.Gemini,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			model := modeltest.Start(t,
				modeltest.Write("fix.txt", "fixed\n"),
				modeltest.Bash("git add fix.txt && git commit -qm 'Fix it'"),
				modeltest.Say("The first turn is over."),
			).Route("Rename the file.",
				modeltest.Bash("git mv fix.txt mended.txt && git commit -qm 'Rename it'"),
				modeltest.Say("Renamed."))
			night := nighttest.New(t, fixerOn(program(t, model))+`
    allow: ["Bash(git mv:*)", `+gitRules+`]
    land: review`)
			before := night.Checkout()
			night.Start()
			night.Veglia("run", "fixer")
			night.WaitRuns("fixer", core.RunDone)
			id := night.WaitChanges("fixer", core.ChangeWaiting)[0].ID.String()

			assert.Contains(t, night.Veglia("changes", "revise", id, "Rename the file."), "Renamed.")
			assert.Contains(t, lastRequest(t, model).Everything, "The first turn is over.")
			assert.Equal(t, []string{"mended.txt"}, changedPaths(night.WaitChanges("fixer", core.ChangeWaiting)[0]))
			assert.Equal(t, before, night.Checkout())
			night.Veglia("changes", "merge", id)
			assert.Equal(t, "Rename it by Owner\nFix it by Owner\nBegin by Owner",
				night.Git("log", "--format=%s by %an"))
			assert.Equal(t, "fixed\n", night.ReadFile("app/mended.txt"))
			for _, run := range night.Runs("") {
				assert.Empty(t, run.Troubles)
			}
		})
	}
}
