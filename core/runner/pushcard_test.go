package runner_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

func TestNoCardAsksAboutAPushThatVerifyWouldRefuse(t *testing.T) {
	sandboxtest.New(t).NeedLevel(core.LevelFull, core.LevelFiles)
	c := withCopies(t, core.CopySettings{Verify: "test ! -e bug"})
	environ := hosttest.Environ(t)
	sandboxes := sandbox.New(c.live, process.NewTracker(t.TempDir()), environ)
	t.Cleanup(func() { require.NoError(t, sandboxes.Close()) })
	c.runner = runner.New(runner.Parts{
		Live: c.live, Agents: launcher{hosttest.New(t), c.started}, Sandboxes: sandboxes, HandleUpdate: c.record,
		ToolServer: []string{"true"}, Environ: environ,
	})
	t.Cleanup(c.runner.Close)
	agent := c.beginAs(theRun, func(a *core.Assignment) { a.Sandbox.Off = false })
	agent.repo.Commit("bug", "Add a bug")

	assert.Contains(t, agent.Permit(t.Context(), bash("git push -u origin HEAD")).Message, "fails on a clean checkout")

	go agent.Permit(t.Context(), bash("git push origin other"))
	request := c.next().Request
	require.NotNil(t, request)
	assert.Equal(t, "git push origin other", request.Action.Command)
	assert.Equal(t, c.repo.Dir, request.Action.Dir)
}
