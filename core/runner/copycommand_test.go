package runner_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner"
	"github.com/veglia-bot/veglia/core/sandbox"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
	"github.com/veglia-bot/veglia/core/system/process"
	"github.com/veglia-bot/veglia/plugins/host"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
)

// runless fails a test if a sandbox is opened under a run's number, which would give it that run's rights on the
// socket.
type runless struct {
	core.Sandboxes
	t *testing.T
}

func (s runless) Open(ctx context.Context, spec core.SandboxSpec) (core.Sandbox, error) {
	assert.Zero(s.t, spec.Run)
	assert.Zero(s.t, spec.Squad, "verify would have the home folder of the squad's agents")
	return s.Sandboxes.Open(ctx, spec)
}

func TestVerifyStaysInItsSandboxAndAsksNobody(t *testing.T) {
	sandboxtest.New(t).NeedMounts()
	c := withCopies(t, core.CopySettings{})
	tracker, environ := process.NewTracker(""), hosttest.Environ(t)
	plugins, sandboxes := host.New(c.live, tracker, environ), sandbox.New(c.live, tracker, environ)
	c.runner = runner.New(runner.Parts{
		Live: c.live, Agents: launcher{plugins, c.started}, Sandboxes: runless{sandboxes, t}, HandleUpdate: c.record,
		Environ: environ,
	})
	t.Cleanup(func() {
		c.runner.Close()
		plugins.Close()
		assert.NoError(t, sandboxes.Close())
	})
	allowed, other := httptest.NewServer(http.NotFoundHandler()), httptest.NewServer(http.NotFoundHandler())
	defer allowed.Close()
	defer other.Close()
	revision, number := c.commitFix(), 0
	var crossings []core.Crossing
	verify := func(command string) core.Verification {
		number++
		order := c.order(number, core.ActionVerify, revision)
		job := &order.Change.Job
		job.Sandbox, job.Copy.Verify = core.SandboxSettings{}, command
		job.Copy.JobRules = core.Rules{
			Allow: rules("Bash(git:*)", "Outside(sh run.sh)", "Network("+allowed.Listener.Addr().String()+")"),
			Deny:  rules("Edit"),
		}
		c.runner.HandleOrder(order)
		update := c.next()
		for ; update.Crossed != nil; update = c.next() {
			crossings = append(crossings, *update.Crossed)
		}
		require.NotNil(t, update.Change, "%+v", update)
		require.NotNil(t, update.Change.Verification, inEnglish(update.Change.Reason))
		return *update.Change.Verification
	}

	const fetch = "curl -sS --noproxy '' "
	assert.Empty(t, verify("touch built && git fetch origin && "+fetch+allowed.URL+" | grep 404").Output)
	refused := other.Listener.Addr().String()
	assert.Contains(t, verify(fetch+"--fail "+other.URL).Failing, "lets it reach "+refused)
	assert.Contains(t, crossings, core.Crossing{Kind: core.CrossedToHost, Text: refused, Refused: true})

	assert.Contains(t, verify("git push origin HEAD:refs/heads/taken").Output, "never publish")
	assert.Empty(t, c.repo.Git("ls-remote", "origin", "taken"))

	dummy := filepath.Join(c.outside, "dummy")
	require.NoError(t, os.WriteFile(dummy, nil, 0o600))
	c.repo.Write("run.sh", "test ! -e "+dummy)
	c.repo.Git("add", "run.sh")
	c.repo.Git("commit", "--message", "Add a script")
	assert.Empty(t, verify("sh run.sh").Output, "a rule that lets an agent run it outside")
}
