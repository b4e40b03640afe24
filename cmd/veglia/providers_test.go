package main

import (
	"io/fs"
	"os"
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

type newProgram func(testing.TB, *modeltest.Model) *agenttest.Program

// forSubscribers runs a scenario with Claude Code and with Codex, each on a subscription and its default model.
func forSubscribers(t *testing.T, scenario func(*testing.T, newProgram)) {
	t.Parallel()
	for name, program := range map[string]newProgram{
		"claude": agenttest.ClaudeSubscriber, "codex": agenttest.CodexSubscriber,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario(t, program)
		})
	}
}

// transcriptsWith counts the files in an agent's home folder that hold a text.
func transcriptsWith(program *agenttest.Program, text string) (count int) {
	home := os.DirFS(program.Home)
	_ = fs.WalkDir(home, ".", func(name string, _ fs.DirEntry, _ error) error { // A file may go meanwhile.
		if strings.HasSuffix(name, ".jsonl") {
			content, _ := fs.ReadFile(home, name)
			count += min(1, strings.Count(string(content), text))
		}
		return nil
	})
	return count
}

func TestAnOutageAfterTheFirstWriteIsResumedAndItsTranscriptLaterExpires(t *testing.T) {
	forSubscribers(t, func(t *testing.T, start newProgram) {
		model := modeltest.Start(t, modeltest.Bash("echo once >> done.txt"), modeltest.Fail(503))
		program := start(t, model)
		night := nighttest.New(t, fixerOn(program)+"    allow: [Bash, Edit]")
		// Transcripts are dated by the machine's clock.
		night.StartAt(time.Now())
		night.Veglia("run", "fixer")
		night.WaitRuns("fixer", core.RunFailed, core.RunQueued)

		model.Route("provider", modeltest.Say("Finished."))
		night.SetClock(night.Now().Add(time.Minute))
		night.WaitRuns("fixer", core.RunFailed, core.RunDone)
		assert.Contains(t, lastRequest(t, model).Everything, "echo once", "it is the same conversation")
		assert.Equal(t, "once\n", night.ReadFile("app/done.txt"))

		require.Positive(t, transcriptsWith(program, "echo once"))
		night.PassTime(night.Now().AddDate(1, 0, 0), "the transcript to go", func() bool {
			return transcriptsWith(program, "echo once") == 0
		})
	})
}

func TestNoCommandWaitsForAnEditorOrAPager(t *testing.T) {
	forSubscribers(t, func(t *testing.T, start newProgram) {
		model := modeltest.Start(t,
			modeltest.Bash("echo a > a.txt && git add a.txt && git commit -qm Add"),
			modeltest.Bash("git commit --amend && git --paginate log -1 --format=amended-%s"), modeltest.Say("Done."))
		night := nighttest.New(t, fixerOn(start(t, model))+`    allow: [Bash, Edit, "Bash(git commit --amend:*)"]`)
		night.Git("config", "core.editor", "sleep 600 #")
		night.Git("config", "core.pager", "sleep 600")
		night.Start()
		night.Veglia("run", "fixer")
		night.WaitRuns("fixer", core.RunDone)
		assert.Contains(t, model.Results()[1].Text, "amended-Add")
	})
}

func TestAWeeklyLimitOfOneModelStopsNoOtherAndTheOwnerCanTryAgain(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	limit := modeltest.ModelLimit("seven_day_opus", time.Now().Add(5*24*time.Hour))
	model := modeltest.Start(t, limit).Route("Tidy up.", modeltest.Say("Tidied."))
	night := nighttest.New(t, chat.YAML()+fixerOn(agenttest.ClaudeSubscriber(t, model))+`    catch_up: true
  tidier: {agent: real, model: sonnet, dir: app, prompt: Tidy up., after: go}
  go: {run: "true"}`)
	night.Start()
	night.Veglia("run", "fixer")
	notice := chat.WaitMessage("real (default model)", "other models go on")
	night.Veglia("run", "go")
	night.WaitRuns("tidier", core.RunDone)
	night.WaitRuns("fixer", core.RunLimited, core.RunQueued)

	model.Route("", modeltest.Say("Fixed."))
	chat.Owner().Tap(notice, "Try again now")
	night.WaitRuns("fixer", core.RunLimited, core.RunDone)
}

func TestAResidentWhosePromptIsTooLongGoesOnInANewConversationWithItsNotes(t *testing.T) {
	t.Parallel()
	const earlier = "Only in the first conversation."
	model := modeltest.Start(t,
		useVeglia("notes", modeltest.Input{"in_brief": "The cache is cold."}), modeltest.Say(earlier))
	model.Route("The second question", modeltest.Choose(func(request modeltest.Request) modeltest.Reply {
		if strings.Contains(request.Everything, earlier) {
			return modeltest.TooLong()
		}
		return modeltest.Say("The second answer.")
	}))
	night := nighttest.New(t, fixerOn(agenttest.ClaudeSubscriber(t, model))+"    mailbox: true")
	night.Start()
	night.Veglia("mail", "send", "fixer", "The first question")
	night.WaitRuns("fixer", core.RunDone)

	night.Veglia("mail", "send", "fixer", "The second question")
	runs := night.WaitRuns("fixer", core.RunDone, core.RunFailed, core.RunDone)
	assert.Equal(t, "The second answer.", runs[2].Summary)
	assert.Contains(t, lastRequest(t, model).Everything, "The cache is cold.")
	assert.Contains(t, night.Veglia("reset", "fixer"), "new conversation")
}

func TestAShellJobThatFindsNoNetworkIsTriedAgainFromThatCommand(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, `jobs: {sync: {retry: 2, run: ["echo one >> log", "cat online", "echo three >> log"]}}`)
	night.StartAt(nighttest.At("2027-03-01 02:00"))
	night.Veglia("run", "sync")
	night.WaitRuns("sync", core.RunFailed, core.RunQueued)
	night.WriteFile("online", "")
	night.SetClock(night.Now().Add(30 * time.Second))
	night.WaitRuns("sync", core.RunFailed, core.RunDone)
	assert.Equal(t, "one\nthree\n", night.ReadFile("log"))
}

func TestAJobThatKeepsFailingIsPausedUntilTheOwnerTapsResume(t *testing.T) {
	t.Parallel()
	chat := telegramtest.New(t)
	night := nighttest.New(t, chat.YAML()+`jobs: {sync: {pause_after: 2, run: "cat absent"}}`)
	night.Start()
	night.Veglia("run", "sync")
	night.WaitRuns("sync", core.RunFailed)
	night.Veglia("run", "sync")
	notice := chat.WaitMessage("sync has failed 2 times in a row")
	assert.Equal(t, []string{"sync"}, night.Status().PausedJobs)
	chat.Owner().Tap(notice, "Resume")
	night.Eventually("the job to be resumed", func() bool { return len(night.Status().PausedJobs) == 0 })
}
