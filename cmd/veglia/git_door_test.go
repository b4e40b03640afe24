package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func TestAPushFromASandboxNeedsOneCardAndAHiddenOneIsJudgedToo(t *testing.T) {
	t.Parallel()
	nighttest.NeedSandbox(t, core.LevelFull, core.LevelFiles)
	model := modeltest.Start(t)
	config := "sandbox: on" + fixerOn(agenttest.Claude(t, model)) + `
    allow: [Local, Edit, "Bash(git switch:*)", "Bash(git add:*)", "Bash(git commit:*)", "Bash(sh release.sh)"]
    deny: ["Bash(git push origin main:*)"]`
	night := nighttest.New(t, strings.Replace(config, "dir: app", "dir: app/web", 1))
	night.WriteFile("app/web/release.sh", "git push origin HEAD:main\n")
	night.WriteFile("app/.env", "TOKEN=dummy-secret-4711\n")
	night.Git("add", "web")
	night.Git("commit", "-qm", "Add a script")
	night.Git("init", "-q", "--bare", night.Path("remote.git"))
	night.Git("remote", "add", "origin", night.Path("remote.git"))
	night.Git("push", "-q", "origin", "main")
	model.Route("",
		modeltest.Write("fix.txt", "Fixed.\n"),
		modeltest.Bash("git switch -c fix && git add -A && git commit -m 'Fix it'"),
		modeltest.Bash("sh release.sh"),
		modeltest.Bash("git push -u origin HEAD"),
		modeltest.Bash("git rev-parse --abbrev-ref '@{upstream}'"),
		modeltest.Say("Done."))
	night.Start()
	night.Veglia("run", "fixer")
	night.Veglia("approve", string(night.WaitPending(1)[0].ID))

	run := night.WaitRuns("fixer", core.RunDone)[0]
	require.Len(t, model.Results(), 5)
	assert.Contains(t, model.Results()[2].Text, "a rule forbids this action")
	assert.Equal(t, "Add a script", night.Git("-C", "../remote.git", "log", "-1", "--format=%s", "main"))
	pushed := night.Git("-C", "../remote.git", "show", "--name-only", "--format=%s", "fix")
	assert.Equal(t, "Fix it\n\nweb/fix.txt", pushed)
	assert.Contains(t, model.Results()[4].Text, "origin/fix")
	assert.Contains(t, night.Veglia("journal"), "git push origin fix")
	assert.Equal(t, night.Git("rev-parse", "veglia/1"), night.Git("rev-parse", "origin/fix"))
	assert.Equal(t, "* main", night.Git("branch"))
	assert.Empty(t, run.Troubles)
}
