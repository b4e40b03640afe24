package runner_test

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

// copyHarness has a real repository with a remote, real copies and the real shell agent. The test is any other agent.
type copyHarness struct {
	*harness
	repo   gittest.Repo
	remote string
	// outside is a folder in which commands leave marks.
	outside  string
	settings core.CopySettings
	started  chan *workingAgent
}

func withCopies(t *testing.T, settings core.CopySettings) *copyHarness {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are for a POSIX shell")
	}
	t.Parallel()
	c := &copyHarness{outside: t.TempDir(), started: make(chan *workingAgent, 10)}
	c.harness = newHarness(t, launcher{hosttest.New(t), c.started})
	c.repo, c.remote = gittest.WithRemote(t, "unset")
	c.repo.Git("remote", "set-url", "origin", c.remote)
	c.repo.Git("config", "user.name", "Owner")
	c.repo.Git("config", "user.email", "owner@example.org")
	c.dir, c.settings = c.repo.Dir, settings
	c.settings.Private = true
	for _, line := range []*string{&c.settings.Setup, &c.settings.Verify} {
		*line = strings.ReplaceAll(*line, "OUTSIDE", c.outside)
	}
	return c
}

type launcher struct {
	shell   core.AgentLauncher
	started chan *workingAgent
}

func (l launcher) Launch(ctx context.Context, spec core.LaunchSpec) (core.Agent, error) {
	if len(spec.Commands) > 0 {
		return l.shell.Launch(ctx, spec)
	}
	return &workingAgent{profile: spec.Profile, started: l.started, result: make(chan core.WorkResult, 1)}, nil
}

// workingAgent works until it is given a result. onClose stands for what its processes do as they are ended.
type workingAgent struct {
	core.Supervisor
	started chan *workingAgent
	result  chan core.WorkResult
	profile core.Profile
	work    core.Work
	repo    gittest.Repo
	onClose func()
}

func (*workingAgent) Forget(context.Context, []string, time.Time) error { return nil }

func (*workingAgent) Inspect(context.Context, string, core.InspectDepth) (core.AgentSetup, error) {
	return core.AgentSetup{}, nil
}

func (a *workingAgent) Work(ctx context.Context, work core.Work, supervisor core.Supervisor) (core.WorkResult, error) {
	a.Supervisor, a.work = supervisor, work
	a.started <- a
	select {
	case result := <-a.result:
		return result, nil
	case <-ctx.Done():
		return core.WorkResult{}, nil
	}
}

func (a *workingAgent) Close() error {
	if a.onClose != nil {
		a.onClose()
	}
	return nil
}

// inCopy is the assignment of a run that works on the change which theRun begins.
func (c *copyHarness) inCopy(changes ...func(*core.Assignment)) core.Assignment {
	assignment := c.assignment()
	assignment.Squad = theRun
	assignment.Copy = &core.CopyAssignment{CopySettings: c.settings, Change: core.ChangeID(theRun)}
	for _, change := range changes {
		change(&assignment)
	}
	assignment.Copy.JobRules = assignment.Rules
	return assignment
}

// beginAs starts a run, and waits until its agent is at work.
func (c *copyHarness) beginAs(id core.RunID, changes ...func(*core.Assignment)) *workingAgent {
	c.t.Helper()
	c.runner.HandleOrder(core.Order{Run: id, Start: new(c.inCopy(changes...))})
	select {
	case agent := <-c.started:
		agent.repo, c.agent = c.repo, &fakeAgent{work: agent.work}
		agent.repo.Dir = agent.work.Dir
		return agent
	case update := <-c.updates:
		require.FailNow(c.t, "the agent did not start", inEnglish(update.End.Reason))
		return nil
	}
}

func (c *copyHarness) finishWith(agent *workingAgent, summary string) core.Ending {
	agent.result <- core.WorkResult{Summary: summary}
	return c.end()
}

// commitFix gives the revision of a run that commits one file, named fix.
func (c *copyHarness) commitFix() core.Revision {
	c.t.Helper()
	agent := c.beginAs(theRun)
	agent.repo.Commit("fix", "Add fix")
	end := c.finishWith(agent, "Done.")
	require.NotNil(c.t, end.Revision, "%v", end.Troubles)
	return *end.Revision
}

func (c *copyHarness) order(number int, action core.ChangeAction, revision core.Revision) core.Order {
	job := c.inCopy()
	job.Agent, job.Prompt, job.Brief = "", "", core.Brief{}
	return core.Order{Run: theRun, Change: &core.ChangeOrder{
		Change: core.ChangeID(theRun), Number: number, Action: action, Revision: revision, Title: "The rest", Job: job,
	}}
}

func (c *copyHarness) carryOut(order core.Order) core.ChangeResult {
	c.t.Helper()
	c.runner.HandleOrder(order)
	return c.result()
}

func (c *copyHarness) result() core.ChangeResult {
	c.t.Helper()
	update := c.next()
	require.NotNil(c.t, update.Change, "%+v", update)
	require.Equal(c.t, theRun, update.Run)
	return *update.Change
}

// marks gives the lines that commands have added to OUTSIDE/marks.
func (c *copyHarness) marks() []string {
	text, _ := os.ReadFile(filepath.Join(c.outside, "marks"))
	return strings.Fields(string(text))
}

func (c *copyHarness) awaitMarks(count int) {
	c.t.Helper()
	require.Eventually(c.t, func() bool { return len(c.marks()) >= count }, time.Minute, 5*time.Millisecond)
}

func pathsOf(revision *core.Revision) (paths []string) {
	for _, file := range revision.Files {
		paths = append(paths, file.Path)
	}
	return paths
}
