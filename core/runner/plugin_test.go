package runner_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
	"github.com/veglia-bot/veglia/plugins/agents/shell"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestMain(m *testing.M) {
	sandboxtest.ServeIfAsked()
	hosttest.Main(m, host.Builtins{
		"shell":     func() { sdk.ServeAgent(shell.New()) },
		"declaring": func() { sdk.ServeAgent(declaringPlugin{}) },
		"scripted":  func() { sdk.ServeAgent(scriptedPlugin{shell.New()}) },
	})
}

// scriptedPlugin is a plugin that takes its behaviour from the name of its model: it crashes, hangs, or reads a
// file a number of times.
type scriptedPlugin struct{ sdk.Agent }

func (scriptedPlugin) Work(
	ctx context.Context, _ sdk.Profile, work sdk.Work, supervisor sdk.Supervisor,
) (sdk.Result, error) {
	var behaviour, tool string
	var times int
	_, _ = fmt.Sscan(work.Model, &behaviour, &tool, &times)
	supervisor.Observe(sdk.Event{Session: "talk"})
	switch behaviour {
	case "crash":
		supervisor.Permit(ctx, sdk.Action{Tool: sdk.ToolBash, Command: "make"})
		os.Exit(3)
	case "hang":
		time.Sleep(time.Hour)
	}
	read := sdk.Action{Tool: tool, Dir: work.Dir, Paths: []string{filepath.Join(work.Dir, "main.go")}}
	if tool == sdk.ToolBash {
		read.Paths, read.Command = nil, "git status --short && cat main.go | head -20"
	}
	began := time.Now()
	for range times {
		if !supervisor.Permit(ctx, read).Allowed {
			return sdk.Result{Failure: sdk.FailedOther}, nil
		}
		supervisor.Observe(sdk.Event{Finished: &read})
	}
	return sdk.Result{Summary: time.Since(began).String()}, nil
}

// withPlugins gives a harness whose agents are real plugin processes.
func withPlugins(t testing.TB) *harness {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	h := newHarness(t, hosttest.New(t))
	h.config.Agents["scripted"] = core.Profile{Plugin: core.Plugin{Name: "scripted", Type: "scripted"}}
	return h
}

func (h *harness) scripted(behaviour ...any) core.Assignment {
	assignment := h.assignment()
	assignment.Agent, assignment.Model = "scripted", fmt.Sprintln(behaviour...)
	return assignment
}

func (h *harness) commands(lines ...string) core.Assignment {
	assignment := h.assignment()
	assignment.Agent, assignment.Prompt = "shell", ""
	for _, line := range lines {
		line, ask := strings.CutPrefix(line, "ask: ")
		assignment.Commands = append(assignment.Commands, core.ShellCommand{Line: line, Ask: ask})
	}
	return assignment
}

func TestAPluginThatCrashesFailsItsRun(t *testing.T) {
	h := withPlugins(t)
	h.start(h.scripted("crash"))
	h.answer(*h.next().Request, core.RequestResult{Outcome: core.Allowed})
	end := h.end()
	assert.Equal(t, core.RunFailed, end.Status)
	assert.Contains(t, inEnglish(end.Reason), "scripted")
	assert.Equal(t, "talk", end.Session)
	assert.True(t, end.Acted)
}

func TestAPluginThatHangsIsStillStopped(t *testing.T) {
	h := withPlugins(t)
	h.start(h.scripted("hang"))
	<-h.progress
	h.stop()
	assert.Equal(t, core.RunStopped, h.end().Status)
}

func TestARefusedListedCommandFailsTheRunAndSaysSo(t *testing.T) {
	h := withPlugins(t)
	h.start(h.commands("touch first; echo built", "ask: touch second", "touch third"))
	h.answer(*h.next().Request, core.RequestResult{Outcome: core.Expired})
	end := h.end()
	assert.Equal(t, core.RunFailed, end.Status)
	assert.Equal(t, "the step “touch second” was refused: nobody answered in time", inEnglish(end.Reason))
	assert.Equal(t, "built", end.Summary)
	assert.FileExists(t, filepath.Join(h.dir, "first"))
	assert.NoFileExists(t, filepath.Join(h.dir, "second"))
	assert.NoFileExists(t, filepath.Join(h.dir, "third"))
}

func TestTheCondition(t *testing.T) {
	for command, want := range map[string]struct {
		status core.RunStatus
		reason string
	}{
		"test -d .":         {core.RunDone, ""},
		"test -f nothing":   {core.RunSkipped, "nothing to do"},
		"no-such-program-x": {core.RunFailed, "neither 0 nor 1"},
		"mkdir denied":      {core.RunFailed, "was refused"},
	} {
		t.Run(command, func(t *testing.T) {
			h := withPlugins(t)
			assignment := h.commands("touch ran")
			assignment.If, assignment.Rules.Deny = command, rules("Bash(mkdir:*)")
			h.start(assignment)
			end := h.end()
			assert.Equal(t, want.status, end.Status)
			assert.Contains(t, inEnglish(end.Reason), want.reason)
			_, err := os.Stat(filepath.Join(h.dir, "ran"))
			assert.Equal(t, want.status == core.RunDone, err == nil)
			assert.Equal(t, want.status == core.RunDone, end.Acted)
		})
	}
}

func TestARunEndsWithItsGitFacts(t *testing.T) {
	h := withPlugins(t)
	repo, _ := gittest.WithRemote(t, "git@github.com:o/r.git")
	repo.Git("config", "user.name", "Test")
	repo.Git("config", "user.email", "test@example.org")
	h.dir = repo.Dir
	assignment := h.commands(
		"echo a > a; git add a; git commit -m 'Add a'", "git push", "echo b > b; echo Fine. > notes.md",
	)
	assignment.NotesFile = filepath.Join(h.dir, "notes.md")
	h.start(assignment)
	end := h.end()
	require.Equal(t, core.RunDone, end.Status, h.log())
	head := repo.Git("rev-parse", "HEAD")
	assert.Equal(t, &core.GitFacts{
		Head: repo.Git("rev-parse", "HEAD^"), Branch: "main", Modified: []string{"b"},
		Commits: []core.Commit{
			{Hash: head, Subject: "Add a", Pushed: true, URL: "https://github.com/o/r/commit/" + head},
		},
	}, end.Git)
	assert.Equal(t, &core.NoteParts{InBrief: "Fine."}, end.Notes)
}
