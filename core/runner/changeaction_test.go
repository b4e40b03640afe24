package runner_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
)

const (
	// failsOnBug prints a failing test, and then much else, if there is a file named bug.
	failsOnBug = `echo verify >>OUTSIDE/marks; test ! -e bug || ` +
		`{ printf -- '--- FAIL: TestTax (0.00s)\n    %s/tax_test.go:9: got 100\nFAIL\n' "$PWD"; seq 9000; false; }`
	waitsForGo = "echo verify >>OUTSIDE/marks; until test -e OUTSIDE/go; do sleep 0.02; done"
)

func TestAChangeIsVerifiedInACleanCopyAndLands(t *testing.T) {
	c := withCopies(t, core.CopySettings{Setup: "echo setup >>OUTSIDE/marks", Verify: "test -e fix && " + failsOnBug})
	order := c.order(1, core.ActionMerge, c.commitFix())
	order.Change.Job.Rules = core.Rules{Deny: rules("Bash")}
	order.Change.Job.Copy.JobRules = order.Change.Job.Rules
	result := c.carryOut(order)
	assert.Empty(t, result.Reason)
	assert.True(t, result.Verification.Passed)
	assert.Equal(t, []string{"setup", "setup", "verify"}, c.marks())
	assert.Equal(t, order.Change.Revision.Head, c.repo.Git("rev-parse", "HEAD"))
	assert.Regexp(t, `(?s)start .*end +done.*verify +passed.*merge 1: done`, c.log())

	c.runner.HandleOrder(c.order(2, core.ActionForget, order.Change.Revision))
	c.runner.Close()
	assert.Empty(t, c.updates)
	assert.Empty(t, c.repo.Git("for-each-ref", "refs/veglia", "refs/veglia-kept"))
}

func TestAFailureOnTheBranchsNewTipNamesTheTestAndBecomesTheRevision(t *testing.T) {
	c := withCopies(t, core.CopySettings{Verify: failsOnBug})
	revision := c.commitFix()
	tip := c.repo.Commit("bug", "The owner's")
	result := c.carryOut(c.order(1, core.ActionMerge, revision))
	assert.Equal(t, core.FailedVerify, result.Failure)
	assert.Equal(t, "--- FAIL: TestTax (0.00s)\n  tax_test.go:9: got 100", result.Verification.Failing)
	assert.Regexp(t, `(?s)got 100.*\n9000\n.*exit status 1`, result.Verification.Output)
	assert.Less(t, len(result.Verification.Output), 18<<10)
	require.NotNil(t, result.Revision)
	assert.Equal(t, tip, result.Revision.Base)
	assert.Equal(t, tip, c.repo.Git("rev-parse", "HEAD"))
	assert.FileExists(t, filepath.Join(c.beginAs(2).work.Dir, "bug"))
}

func TestAConflictIsHandedToTheAgent(t *testing.T) {
	c := withCopies(t, core.CopySettings{Setup: "! grep -s '^=======' fix"})
	revision := c.commitFix()
	c.repo.Commit("fix", "The owner's")
	result := c.carryOut(c.order(1, core.ActionMerge, revision))
	require.Equal(t, core.FailedConflict, result.Failure)
	agent := c.beginAs(2, func(a *core.Assignment) { a.Copy.Conflict = result.Conflict })
	assert.Regexp(t, `(?s)The conflicts are in:\n> - fix\n.*whose message was:\n> Add fix`, agent.work.Prompt)
	assert.Contains(t, c.read(filepath.Join(agent.work.Dir, "fix")), "<<<<<<<")
	assert.Regexp(t, `(?s)setup command, .* failed in your copy.*\n> =======`, agent.work.Prompt)

	agent.repo.Write("fix", "Both.")
	agent.repo.Git("commit", "--all", "--message", "Add fix")
	assert.Empty(t, c.carryOut(c.order(2, core.ActionMerge, *c.finishWith(agent, "Done.").Revision)).Reason)
	assert.Equal(t, "Both.", c.read(filepath.Join(c.dir, "fix")))
}

func TestVerifyHasTheJobsTimeLimits(t *testing.T) {
	c := withCopies(t, core.CopySettings{Verify: waitsForGo})
	order := c.order(1, core.ActionMerge, c.commitFix())
	order.Change.Job.IdleTimeout = 300 * time.Millisecond
	result := c.carryOut(order)
	assert.Equal(t, core.FailedVerify, result.Failure)
	assert.Contains(t, result.Verification.Failing, "idle_timeout")
}

func TestAnActionUnderWayIsNotRepeatedAndCanBeStopped(t *testing.T) {
	c := withCopies(t, core.CopySettings{Verify: waitsForGo})
	revision := c.commitFix()
	for range 2 {
		c.runner.HandleOrder(c.order(1, core.ActionMerge, revision))
	}
	c.awaitMarks(1)
	assert.True(t, c.runner.IsLanding())
	c.runner.HandleOrder(core.Order{Run: theRun, Stop: new(core.Say("stop.owner"))})
	result := c.result()
	assert.Equal(t, core.FailedOther, result.Failure)
	assert.Equal(t, "stop.owner", result.Reason.ID)

	c.runner.HandleOrder(c.order(2, core.ActionMerge, revision))
	c.awaitMarks(2)
	c.runner.Close()
	c.runner.HandleOrder(c.order(3, core.ActionMerge, revision))
	assert.False(t, c.runner.IsLanding())
	assert.Empty(t, c.updates, "an action that the runner's end cuts short has no result")
	assert.Len(t, c.marks(), 2)
	assert.Equal(t, revision.Base, c.repo.Git("rev-parse", "HEAD"))
}

func TestProhibitionsKeepAChangeFromLandingByItself(t *testing.T) {
	c := withCopies(t, core.CopySettings{Verify: "true"})
	revision, number := c.commitFix(), 0
	try := func(action core.ChangeAction, job core.Rules, byOwner bool) core.ChangeResult {
		number++
		order := c.order(number, action, revision)
		order.Change.Job.Rules, order.Change.ByOwner = job, byOwner
		return c.carryOut(order)
	}
	toMain := rules("Bash(git push origin main)")
	for _, one := range []struct {
		action core.ChangeAction
		job    core.Rules
	}{
		{core.ActionPush, core.Rules{Deny: toMain}},
		{core.ActionPush, core.Rules{Serious: rules("Bash(git:*)")}},
		{core.ActionPush, core.Rules{Ask: rules("Bash")}},
		{core.ActionPropose, core.Rules{Ask: rules("Bash(git push:*)")}},
		{core.ActionMerge, core.Rules{Deny: rules("Edit")}},
	} {
		result := try(one.action, one.job, false)
		assert.Equal(t, "runner.landing_forbidden", result.Reason.ID, "%v", one)
		assert.True(t, result.Verification.Passed)
	}

	c.config.Worker, c.config.Rules.Deny = &config.Worker{Dirs: []string{c.dir}, Agents: []string{"shell"}}, toMain
	assert.Equal(t, "runner.landing_forbidden", try(core.ActionPush, core.Rules{}, true).Reason.ID)
	assert.Equal(t, revision.Base+"\trefs/heads/main", c.repo.Git("ls-remote", "--heads", "origin"))
	assert.Empty(t, try(core.ActionPropose, core.Rules{Deny: rules("Bash(git push --force:*)")}, false).Reason)

	c.config.Rules.Deny = nil
	assert.Empty(t, try(core.ActionPush, core.Rules{Deny: rules("Edit", "Bash")}, true).Reason)
	assert.Contains(t, c.repo.Git("ls-remote", "origin", "main"), revision.Head)
}

func TestAWorkerTouchesOnlyTheRepositoriesOfItsFolders(t *testing.T) {
	c := withCopies(t, core.CopySettings{Verify: failsOnBug})
	c.repo.Commit("docs/page", "Add a page")
	revision := c.commitFix()
	c.config.Worker = &config.Worker{Dirs: []string{c.outside}, Agents: []string{"shell"}}
	for number, action := range []core.ChangeAction{core.ActionCollect, core.ActionMerge, core.ActionUndo} {
		assert.Equal(t, "runner.worker_folder", c.carryOut(c.order(number+1, action, revision)).Reason.ID, action)
	}
	_, err := c.runner.ReadDiff(t.Context(), "", revision)
	require.ErrorIs(t, err, core.Say("runner.worker_folder"))

	c.config.Worker.Dirs = []string{filepath.Join(c.dir, "docs")}
	_, err = c.runner.ReadDiff(t.Context(), "", revision)
	require.NoError(t, err)
	assert.Contains(t, inEnglish(c.carryOut(c.order(4, core.ActionMerge, revision)).Reason), "worker.dirs")
	assert.Empty(t, c.marks(), "verify ran in a folder that is not listed")
}

func TestCollectingWaitsForTheRunThatStillHasTheCopy(t *testing.T) {
	c := withCopies(t, core.CopySettings{})
	agent := c.beginAs(theRun)
	c.runner.HandleOrder(c.order(1, core.ActionCollect, core.Revision{}))
	agent.repo.Write("half", "done")
	c.stop()
	for range 2 {
		if result := c.next().Change; result != nil {
			require.NotNil(t, result.Revision)
			assert.Equal(t, []string{"half"}, pathsOf(result.Revision))
			return
		}
	}
	t.Fatal("no result came")
}

func TestAPushWithNoSandboxIsVerifiedFirstAndOnlyOnce(t *testing.T) {
	c := withCopies(t, core.CopySettings{Verify: failsOnBug})
	agent := c.beginAs(theRun, withRules(core.Rules{Allow: rules("Bash(git:*)")}))
	agent.repo.Commit("bug", "Add a bug")
	require.NoError(t, os.Remove(filepath.Join(agent.work.Dir, "bug")))
	refused := agent.Permit(t.Context(), bash("git push"))
	assert.False(t, refused.Allowed, "only the commit counts, and not the folder")
	assert.Contains(t, refused.Message, "got 100")
	assert.Contains(t, agent.Permit(t.Context(), bash("git commit -am Mend && git push")).Message, "of its own")

	assert.Contains(t, agent.Permit(t.Context(), bash("./release.sh && git push")).Message, "of its own")
	assert.True(t, agent.Permit(t.Context(), bash("git push --dry-run")).Allowed)

	agent.repo.Git("tag", "--annotate", "--message", "Broken", "broken")
	agent.repo.Commit("fix", "Add a fix")
	agent.repo.Git("commit", "--all", "--message", "Remove the bug")
	for _, other := range []string{"git push origin HEAD~2:main", "git push --tags"} {
		assert.Contains(t, agent.Permit(t.Context(), bash(other)).Message, "got 100", other)
	}
	assert.True(t, agent.Permit(t.Context(), bash("git status && git push 2>&1 | tail")).Allowed)
	assert.Len(t, c.marks(), 4)
	result := c.carryOut(c.order(1, core.ActionMerge, *c.finishWith(agent, "Done.").Revision))
	assert.True(t, result.Verification.Passed)
	assert.Len(t, c.marks(), 4)
}

func TestARunIsNotIdleWhileItsPushIsVerified(t *testing.T) {
	c := withCopies(t, core.CopySettings{Verify: "for i in $(seq 25); do echo $i; sleep 0.1; done"})
	agent := c.beginAs(theRun, withRules(core.Rules{Allow: rules("Bash(git:*)")}), func(a *core.Assignment) {
		a.IdleTimeout = 2 * time.Second
	})
	assert.True(t, agent.Permit(t.Context(), bash("git push")).Allowed)
	assert.Equal(t, core.RunDone, c.finishWith(agent, "Done.").Status)
}
