//go:build unix

package shell_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/shell"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestMain(m *testing.M) {
	hosttest.Main(m, host.Builtins{"shell": func() { sdk.ServeAgent(shell.New()) }})
}

var shellProfile = core.Profile{Plugin: core.Plugin{Name: "shell", Type: "shell"}}

// recorder allows every command but the one that it refuses.
type recorder struct {
	refuses string

	mutex    sync.Mutex
	asked    []core.Action
	finished []core.Action
	output   strings.Builder
}

func (r *recorder) Permit(_ context.Context, action core.Action) core.Permission {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.asked = append(r.asked, action)
	return core.Permission{Allowed: action.Command != r.refuses}
}

func (r *recorder) Observe(event core.AgentEvent) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.output.WriteString(event.Output)
	if event.Finished != nil {
		r.finished = append(r.finished, *event.Finished)
	}
}

func (r *recorder) printed() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.output.String()
}

func launch(t *testing.T, profile core.Profile) core.Agent {
	t.Helper()
	agent, err := hosttest.New(t).Launch(t.Context(), core.LaunchSpec{Run: 1, Profile: profile})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, agent.Close()) })
	return agent
}

func workOf(t *testing.T, lines ...string) core.Work {
	work := core.Work{Dir: t.TempDir()}
	for _, line := range lines {
		work.Commands = append(work.Commands, core.ShellCommand{Line: line})
	}
	return work
}

func workWith(t *testing.T, work core.Work, seen *recorder) core.WorkResult {
	t.Helper()
	result, err := launch(t, shellProfile).Work(t.Context(), work, seen)
	require.NoError(t, err)
	return result
}

func TestCommandsRunInOrderInTheFolder(t *testing.T) {
	work, seen := workOf(t, "printf one | tee first", "cat first; echo ' two' >&2", "true"), &recorder{}
	work.Commands[1].Ask = true

	assert.Equal(t, core.WorkResult{Summary: "one two"}, workWith(t, work, seen))
	assert.Equal(t, []core.Action{
		{Tool: core.ToolBash, Dir: work.Dir, Command: work.Commands[0].Line, Listed: core.ListedPlain},
		{Tool: core.ToolBash, Dir: work.Dir, Command: work.Commands[1].Line, Listed: core.ListedAsk},
		{Tool: core.ToolBash, Dir: work.Dir, Command: "true", Listed: core.ListedPlain},
	}, seen.asked)
	assert.Equal(t, seen.asked, seen.finished)
	assert.Equal(t, "$ printf one | tee first\none\n$ cat first; echo ' two' >&2\none two\n$ true\n", seen.printed())
	assert.FileExists(t, filepath.Join(work.Dir, "first"))
}

func TestTheFirstFailureEndsTheWork(t *testing.T) {
	work := workOf(t, "seq 12; exit 3", "touch later")
	assert.Equal(t, core.WorkResult{
		Failure: core.FailedOther, ExitStatus: 3,
		Detail:  "seq 12; exit 3: exit status 3",
		Summary: "3\n4\n5\n6\n7\n8\n9\n10\n11\n12",
	}, workWith(t, work, &recorder{}))
	assert.NoFileExists(t, filepath.Join(work.Dir, "later"))
}

func TestARefusedCommandIsNotRunAndEndsTheWork(t *testing.T) {
	work, seen := workOf(t, "echo fine", "touch refused", "touch later"), &recorder{refuses: "touch refused"}
	assert.Equal(t, core.WorkResult{
		Failure: core.FailedOther, Detail: "touch refused: not allowed, so not run", Summary: "fine",
	}, workWith(t, work, seen))
	left, err := os.ReadDir(work.Dir)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Len(t, seen.finished, 1)
}

func TestHowCommandsFail(t *testing.T) {
	agent := launch(t, shellProfile)
	for line, status := range map[string]int{
		"false": 1, "no-such-program-here": 127, "kill -9 $$": 137, "kill 0": 143,
	} {
		result, err := agent.Work(t.Context(), workOf(t, line), &recorder{})
		require.NoError(t, err)
		assert.Equal(t, status, result.ExitStatus, line)
		assert.Equal(t, core.FailedOther, result.Failure, line)
	}

	work := workOf(t, "true")
	work.Dir = filepath.Join(work.Dir, "gone")
	result, err := agent.Work(t.Context(), work, &recorder{})
	require.NoError(t, err)
	assert.Equal(t, "true: cannot enter the job's folder: no such file or directory", result.Detail)
	assert.Zero(t, result.ExitStatus)

	result, err = agent.Work(t.Context(), core.Work{Prompt: "Fix it."}, &recorder{})
	require.NoError(t, err)
	assert.Contains(t, result.Detail, "give the job a run list")
}

func TestTheSummaryIsWhatATerminalWouldShow(t *testing.T) {
	result := workWith(t, workOf(t, `printf '10%%\r90%%\rdone\r\n\033[32mok\033[0m\a\n\n'`), &recorder{})
	assert.Equal(t, "done\nok", result.Summary)
}

func TestJunkAndHugeLinesArriveAsText(t *testing.T) {
	seen := &recorder{}
	result := workWith(t, workOf(t, `printf '\377\376'; yes é | head -n 3000000 | tr -d '\n'; printf ' end'`), seen)
	assert.Empty(t, result.Failure)
	assert.Equal(t, "… end", result.Summary)
	assert.True(t, utf8.ValidString(seen.printed()))
	assert.Equal(t, 3000000+1, strings.Count(seen.printed(), "é"), "no character is broken between two events")
}

func TestWhatACommandLeftRunningIsThereForTheNext(t *testing.T) {
	result := workWith(t, workOf(t,
		"mkfifo in out; (read word <in; echo heard; echo got $word >out) &",
		"echo hello >in; cat out",
	), &recorder{})
	assert.Equal(t, core.WorkResult{Summary: "got hello"}, result)
}

func TestStoppingEndsTheCommandAndRunsNoOther(t *testing.T) {
	work, seen := workOf(t, "trap '' TERM; echo waiting$((1+1)); sleep 600", "touch later"), &recorder{}
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer stop()
		waiting := func() bool { return strings.Contains(seen.printed(), "waiting2") }
		assert.Eventually(t, waiting, time.Minute, 5*time.Millisecond)
	}()
	result, err := launch(t, shellProfile).Work(ctx, work, seen)
	require.NoError(t, err)
	assert.Equal(t, "waiting2", result.Summary)
	assert.Equal(t, 137, result.ExitStatus)
	assert.NoFileExists(t, filepath.Join(work.Dir, "later"))
}

func TestTheProfileChoosesShellArgumentsAndEnvironment(t *testing.T) {
	profile := shellProfile
	profile.Command, profile.Args, profile.Env = "sh", []string{"-e"}, []string{"GREETING=ciao"}
	work := workOf(t, `echo "$0 $GREETING"; false; echo unreached`)
	result, err := launch(t, profile).Work(t.Context(), work, &recorder{})
	require.NoError(t, err)
	assert.Equal(t, "sh ciao", result.Summary)

	profile.Command = "no-such-shell"
	setup, err := launch(t, profile).Inspect(t.Context(), "", core.TryProgram)
	require.NoError(t, err)
	assert.Contains(t, setup.Problem, "no-such-shell")

	profile.Settings = []byte(`{"comand": "zsh"}`)
	assert.ErrorContains(t, hosttest.New(t).CheckAgent(t.Context(), profile), "comand")
}
