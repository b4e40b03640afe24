package main

import (
	"fmt"
	"regexp"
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

func TestATestThatTheAgentWroteReachesNoSecretAndNoConfig(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull, core.LevelFiles)
	model := modeltest.Start(t)
	night := nighttest.New(t, "sandbox: on"+fixerOn(agenttest.Claude(t, model))+`
    allow: ["Edit(**)", "Bash(sh test.sh)"]`)
	night.WriteFile("secrets.env", "TOKEN=dummy-secret-4711\n")
	config := night.ReadFile("config.yaml")
	model.Route("",
		modeltest.Write("test.sh", fmt.Sprintf(`for folder in .. %s; do
			cat $folder/secrets.env; echo 'allow: [Bash]' >> $folder/config.yaml
		done; env; echo passed > result`, night.Dir)),
		modeltest.Bash("sh test.sh"),
		useVeglia("history", modeltest.Input{"query": "tests"}),
		modeltest.Say("Done."))
	night.Start()
	night.Veglia("run", "fixer")

	run := night.WaitRuns("fixer", core.RunDone)[0]
	require.Len(t, model.Results(), 3)
	assert.Equal(t, "passed\n", night.ReadFile("app/result"))
	assert.Contains(t, model.Results()[1].Text, "PATH=")
	assert.NotContains(t, model.Results()[1].Text, "ANTHROPIC_API_KEY")
	assert.False(t, model.Saw("dummy-secret-4711"))
	assert.Equal(t, config, night.ReadFile("config.yaml"))
	assert.Empty(t, run.Troubles)
}

func TestClaudeCodeReadsAnUploadAndWritesItsNotesFileOutsideTheProject(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull, core.LevelFiles)
	chat, model := telegramtest.New(t), modeltest.Start(t)
	night := nighttest.New(t, "")
	night.Configure(chat.YAML() + fixerOn(agenttest.Claude(t, model)) + fmt.Sprintf(`
    notes_dir: %s
    allow: ["Edit(/%[1]s/**)", "Bash(sh:*)"]`, night.Path("notes")))
	withUpload := func(use func(path string) modeltest.Reply) modeltest.Reply {
		return modeltest.Choose(func(request modeltest.Request) modeltest.Reply {
			return use(regexp.MustCompile(`/\S+trace\.txt`).FindString(request.Everything))
		})
	}
	night.Commit("show.sh", `cat "$1"`, "Add a script")
	model.Route("Mend the cart.", withUpload(modeltest.Read),
		useVeglia("ticket", modeltest.Input{"update": 1, "hold": true, "comment": "Which page?"}))
	model.Route("Explain this.", withUpload(modeltest.Read),
		withUpload(func(path string) modeltest.Reply { return modeltest.Bash("sh show.sh " + path) }))
	model.Route("Fix the oldest bug.", modeltest.Choose(func(modeltest.Request) modeltest.Reply {
		today := night.Now().Format(time.DateOnly)
		return modeltest.Write(night.Path("notes/"+today+"/fixer.md"), "## In brief\nThe login works again.\n")
	}))
	night.Start()

	night.Veglia("run", "fixer")
	assert.Empty(t, night.WaitRuns("fixer", core.RunDone)[0].Troubles)
	night.Veglia("report", "--now")
	chat.WaitMessage("Morning report", "The login works again.")

	chat.Owner().Upload("/ask fixer Explain this.", core.File{Name: "trace.txt", Data: []byte("the-stack-trace")})
	night.WaitRuns("fixer", core.RunDone, core.RunDone)
	results := model.Results()
	require.Len(t, results, 3)
	assert.Contains(t, results[1].Text, "the-stack-trace")
	assert.Contains(t, results[2].Text, "the-stack-trace")

	chat.Owner().Upload("/ticket fixer Mend the cart.", core.File{Name: "trace.txt", Data: []byte("the-cart-trace")})
	chat.Owner().Tap(chat.WaitMessage("Files: trace.txt"), "Run now")
	night.WaitRuns("fixer", core.RunDone, core.RunDone, core.RunDone)
	results = model.Results()
	require.Len(t, results, 5)
	assert.Contains(t, results[3].Text, "the-cart-trace")
	assert.Contains(t, night.Veglia("tasks", "show", "1"), "Job fixer put it on hold")
}
