package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func TestACopyBelowTheTopHasTheDependenciesTheSetupAndTheCommitHooks(t *testing.T) {
	t.Parallel()
	const dependency = "web/node_modules/pad/index.js"
	model := modeltest.Start(t,
		modeltest.Bash("sh work.sh"),
		modeltest.Bash("echo forbidden > fix.txt && git add fix.txt && git commit -qm 'Fix it'"),
		modeltest.Bash(commitFix),
		modeltest.Say("Done."))
	night := nighttest.New(t, `
report: {prose: off}
agents: {claude: `+agenttest.Claude(t, model).YAML()+`}
jobs:
  fixer:
    dir: app/web
    prompt: Fix the oldest bug.
    allow: ["Bash(sh work.sh)", `+gitRules+`]
    setup: cp node_modules/pad/index.js built.out
    verify: [grep -qx fixed fix.txt, grep -qx original built.out]`)
	night.Commit(".gitignore", "node_modules\n*.out\n", "Ignore what is made")
	night.Commit("web/work.sh", "cat built.out; echo patched >> node_modules/pad/index.js; cat node_modules/pad/*\n"+
		"touch node_modules/added.js\n", "Add a script")
	night.WriteFile("app/"+dependency, "original\n")
	for name, script := range map[string]string{
		"pre-commit": "if git diff --cached | grep -q forbidden; then echo 'The hook says no.'; exit 1; fi",
		"commit-msg": `printf '\nChecked-by: hook\n' >> "$1"`,
	} {
		night.WriteFile("app/.git/hooks/"+name, "#!/bin/sh\n"+script+"\n")
		require.NoError(t, os.Chmod(night.Path("app/.git/hooks/"+name), 0o700))
	}
	wanted := night.Checkout().Files
	wanted["web/fix.txt"] = "fixed\n"
	night.Start()
	night.Veglia("run", "fixer")

	assert.Empty(t, night.WaitRuns("fixer", core.RunDone)[0].Troubles)
	change := night.WaitChanges("fixer", core.ChangeMerged)[0]
	results := model.Results()
	require.Len(t, results, 3)
	assert.Equal(t, "original\noriginal\npatched", results[0].Text)
	assert.Contains(t, results[1].Text, "The hook says no.")
	assert.True(t, change.Verified)
	assert.Equal(t, "Fix it\n\nChecked-by: hook", night.Git("log", "-1", "--format=%B"))
	assert.Equal(t, wanted, night.Checkout().Files)

	model.Route("", modeltest.Bash("ls node_modules && cat node_modules/pad/index.js"), modeltest.Say("Done."))
	night.Veglia("run", "fixer")
	night.WaitRuns("fixer", core.RunDone, core.RunDone)
	assert.Equal(t, "pad\noriginal", model.Results()[3].Text, "the next night has the owner's dependencies again")
}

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
			night := nighttest.New(t, "jobs: {fixer: {agent: fake, dir: app, prompt: Fix., allow: [Edit]"+badEnd.keys+"}}")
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
