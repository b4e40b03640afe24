package main

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// leaveWork makes a commit, an edit and a new file.
const leaveWork = commitFix + "; echo half done >> README.md; echo draft > draft.txt"

func TestWhatABadEndLeavesIsKeptAndMeetsNoOtherSquad(t *testing.T) {
	t.Parallel()
	for name, badEnd := range map[string]struct {
		keys string
		end  func(*nighttest.Night)
		runs []core.RunStatus
	}{
		"a time-out": {", timeout: 5s", func(*nighttest.Night) {}, []core.RunStatus{core.RunFailed}},
		"stopall": {"", func(night *nighttest.Night) {
			night.Veglia("stopall")
			night.Veglia("resume")
		}, []core.RunStatus{core.RunStopped}},
		"kill -9, and a resumption that fails": {"", func(night *nighttest.Night) {
			night.Daemon().Kill()
			night.Start()
			resumed := night.NextAgent("cut short when Veglia stopped")
			resumed.MustShell(`test "$(git status --short)" = "$1"`, " M README.md\n?? draft.txt")
			resumed.Finish(sdk.Result{Failure: sdk.FailedOther, Detail: "it gave up"})
		}, []core.RunStatus{core.RunInterrupted, core.RunFailed}},
		"kill -9, with nothing to resume": {"", func(night *nighttest.Night) {
			night.Veglia("pause")
			night.Daemon().Kill()
			night.Start()
			night.Veglia("stopall")
			night.Veglia("resume")
		}, []core.RunStatus{core.RunInterrupted, core.RunStopped}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			night := nighttest.New(t,
				"jobs: {fixer: {agent: fake, dir: app, prompt: Fix., allow: [Edit]"+badEnd.keys+"}}")
			before := night.Checkout()
			night.Start()
			night.Veglia("run", "fixer")
			night.NextAgent("Fix.").MustShell(leaveWork)
			badEnd.end(night)

			night.WaitRuns("fixer", badEnd.runs...)
			left := night.WaitChanges("fixer", core.ChangeWaiting)[0]
			assert.Equal(t, before, night.Checkout())
			assert.Contains(t, left.Reason, "did not finish")
			assert.Equal(t, []string{"README.md", "draft.txt", "fix.txt"}, changedPaths(left))

			night.Veglia("run", "fixer")
			next := night.NextAgent("change " + left.ID.String() + " waits for the owner")
			next.MustShell(`git status --short; test "$(git rev-parse HEAD)" = "$1"`, before.Head)
			next.Done("Nothing to do.")
			night.WaitRuns("fixer", append(badEnd.runs, core.RunDone)...)

			night.Veglia("changes", "merge", left.ID.String())
			assert.Equal(t, "Fix it\nBegin", night.Git("log", "--format=%s"))
			assert.Equal(t, "M README.md\n?? draft.txt", night.Git("status", "--short"))
			assert.Equal(t, "An app.\nhalf done\n", night.ReadFile("app/README.md"))
		})
	}
}
