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
	"github.com/veglia-bot/veglia/core/system/git/gittest"
	"github.com/veglia-bot/veglia/plugins/agents/shell"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestMain(m *testing.M) {
	hosttest.Main(m, host.Builtins{
		core.ShellAgent: func() { sdk.ServeAgent(shell.New()) },
		"declarer":      func() { sdk.ServeAgent(declarer{}) },
		"actor":         func() { sdk.ServeAgent(actor{shell.New()}) },
	})
}

// actor is a plugin that plays the part which its model names.
type actor struct{ sdk.Agent }

func (actor) Work(ctx context.Context, _ sdk.Profile, work sdk.Work, supervisor sdk.Supervisor) (sdk.Result, error) {
	var part, tool string
	var times int
	_, _ = fmt.Sscan(work.Model, &part, &tool, &times)
	supervisor.Observe(sdk.Event{Session: "talk"})
	switch part {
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

// withPlugins is a stage whose agents are real processes.
func withPlugins(t testing.TB) *stage {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	if test, ok := t.(*testing.T); ok {
		test.Parallel()
	}
	s := newStage(t, hosttest.New(t))
	s.config.Agents["actor"] = core.Profile{Plugin: core.Plugin{Name: "actor", Type: "actor"}}
	return s
}

func (s *stage) plugin(part ...any) core.Assignment {
	assignment := s.assignment()
	assignment.Agent, assignment.Model = "actor", fmt.Sprintln(part...)
	return assignment
}

func (s *stage) steps(lines ...string) core.Assignment {
	assignment := s.assignment()
	assignment.Agent, assignment.Prompt = core.ShellAgent, ""
	for _, line := range lines {
		line, ask := strings.CutPrefix(line, "ask: ")
		assignment.Commands = append(assignment.Commands, core.ShellCommand{Line: line, Ask: ask})
	}
	return assignment
}

func TestAPluginThatCrashesFailsItsRun(t *testing.T) {
	s := withPlugins(t)
	s.start(s.plugin("crash"))
	s.answer(*s.next().Request, core.RequestResult{Outcome: core.Allowed})
	end := s.end()
	assert.Equal(t, core.RunFailed, end.Status)
	assert.Contains(t, words(end.Reason), "actor")
	assert.Equal(t, "talk", end.Session)
	assert.True(t, end.Acted)
}

func TestAPluginThatHangsIsStillStopped(t *testing.T) {
	s := withPlugins(t)
	s.start(s.plugin("hang"))
	<-s.progress
	s.stop()
	assert.Equal(t, core.RunStopped, s.end().Status)
}

func TestARefusedStepFailsTheRunAndSaysSo(t *testing.T) {
	s := withPlugins(t)
	s.start(s.steps("touch first; echo built", "ask: touch second", "touch third"))
	s.answer(*s.next().Request, core.RequestResult{Outcome: core.Expired})
	end := s.end()
	assert.Equal(t, core.RunFailed, end.Status)
	assert.Equal(t, "the step “touch second” was refused: nobody answered in time", words(end.Reason))
	assert.Equal(t, "built", end.Summary)
	assert.FileExists(t, filepath.Join(s.dir, "first"))
	assert.NoFileExists(t, filepath.Join(s.dir, "second"))
	assert.NoFileExists(t, filepath.Join(s.dir, "third"))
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
			s := withPlugins(t)
			assignment := s.steps("touch ran")
			assignment.If, assignment.Rules.Deny = command, rules("Bash(mkdir:*)")
			s.start(assignment)
			end := s.end()
			assert.Equal(t, want.status, end.Status)
			assert.Contains(t, words(end.Reason), want.reason)
			_, err := os.Stat(filepath.Join(s.dir, "ran"))
			assert.Equal(t, want.status == core.RunDone, err == nil)
			assert.Equal(t, want.status == core.RunDone, end.Acted)
		})
	}
}

func TestARunReportsItsGitFacts(t *testing.T) {
	s := withPlugins(t)
	repo, _ := gittest.WithRemote(t, "git@github.com:o/r.git")
	repo.Git("config", "user.name", "Test")
	repo.Git("config", "user.email", "test@example.org")
	s.dir = repo.Dir
	assignment := s.steps("echo a > a; git add a; git commit -m 'Add a'", "git push", "echo b > b; echo Fine. > notes.md")
	assignment.NotesFile = filepath.Join(s.dir, "notes.md")
	s.start(assignment)
	end := s.end()
	require.Equal(t, core.RunDone, end.Status, s.log())
	head := repo.Git("rev-parse", "HEAD")
	assert.Equal(t, &core.GitFacts{
		Head: repo.Git("rev-parse", "HEAD^"), Branch: "main", Modified: []string{"b"},
		Commits: []core.Commit{{Hash: head, Subject: "Add a", Pushed: true, URL: "https://github.com/o/r/commit/" + head}},
	}, end.Git)
	assert.Equal(t, &core.NoteParts{InBrief: "Fine."}, end.Notes)
}
