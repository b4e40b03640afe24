package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/cmd/veglia/internal/nighttest"
	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

const installedProgram = "Cellar/veglia/1.0/bin/veglia"

func TestRunsKeepWorkingWhenAnUpgradeRemovesTheDaemonsFolder(t *testing.T) {
	t.Parallel()
	for _, sandbox := range []string{"off", "on"} {
		t.Run(sandbox, func(t *testing.T) {
			t.Parallel()
			if sandbox == "on" {
				nighttest.NeedSandbox(t, core.LevelFull, core.LevelFiles)
			}
			model := modeltest.Start(t)
			night := nighttest.New(t, "sandbox: "+sandbox+fixerOn(agenttest.Claude(t, model))+`
    allow: ["Bash(sh count.sh)"]`)
			night.Commit("count.sh", "git rev-list --count HEAD | sed s/^/commits=/", "Add a script")
			model.Route("",
				modeltest.Choose(func(modeltest.Request) modeltest.Reply {
					// This comes in the middle of the first run, and so before the whole of the second.
					assert.NoError(t, os.RemoveAll(night.Path("Cellar")))
					return modeltest.Bash("sh count.sh")
				}),
				useVeglia("history", modeltest.Input{"query": "tests"}),
				modeltest.Say("Done."))
			night.StartInstalled(installedProgram)
			night.Veglia("run", "fixer")
			night.WaitRuns("fixer", core.RunDone)
			if sandbox == "off" {
				// A file in the program's place is another release, and must not be started either.
				night.WriteFile(installedProgram, "#!/bin/sh\nexit 1\n")
				require.NoError(t, os.Chmod(night.Path(installedProgram), 0o700))
			}
			night.Veglia("run", "fixer")

			for _, run := range night.WaitRuns("fixer", core.RunDone, core.RunDone) {
				assert.Empty(t, run.Troubles)
			}
			results := model.Results()
			require.Len(t, results, 4)
			for i, result := range results {
				assert.False(t, result.IsError, result.Text)
				if i%2 == 0 {
					assert.Contains(t, result.Text, "commits=2")
				}
			}
			assert.Empty(t, night.Status().Troubles)
		})
	}
}

func TestReloadsLandingsAndNotifiersOutlastTheDaemonsWorkingFolder(t *testing.T) {
	t.Parallel()
	var posts atomic.Int32
	hook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
	t.Cleanup(hook.Close)
	config := "report: {prose: off}\nnotifiers: {hook: {type: webhook, url: " + hook.URL + ", send: [report]}}\n"
	night := nighttest.New(t, config)
	daemon := night.StartInstalled(installedProgram)

	require.NoError(t, os.RemoveAll(night.Path("Cellar")))
	assert.DirExists(t, fmt.Sprintf("/proc/%d/cwd/proc", daemon.PID()), "what it starts must inherit a folder")
	night.Configure(config + `
jobs: {fixer: {agent: fake, dir: app, prompt: Fix it., land: merge, allow: ["Edit(**)", "Bash(git:*)"]}}`)
	night.Eventually("the new job", func() bool {
		_, status := night.Try("run", "fixer")
		return status == 0
	})
	agent := night.NextAgent("Fix it.")
	commitAs(t, night, agent, "fix.txt", "Mend")
	agent.Done("Fixed.")
	assert.Empty(t, night.WaitRuns("fixer", core.RunDone)[0].Troubles)
	assert.Equal(t, "Mend\nBegin", night.Git("log", "--format=%s"))
	night.Veglia("report", "--now")
	night.Eventually("the notifier's post", func() bool { return posts.Load() > 0 })

	require.Zero(t, daemon.Stop())
	assert.NoDirExists(t, night.Path("data/program"))
}

func TestTheServiceNamesPathsThatOutlastAnUpgradeAndAReboot(t *testing.T) {
	t.Parallel()
	night := nighttest.New(t, "")
	link := func(name, target string) {
		require.NoError(t, os.MkdirAll(filepath.Dir(night.Path(name)), 0o700))
		require.NoError(t, os.Symlink(night.Path(target), night.Path(name)))
	}
	program := night.Install(installedProgram)
	link("opt/veglia", "Cellar/veglia/1.0")
	link("run/shell_1", "node")
	service := exec.Command(program, "service", "install", "--print")
	service.Env = append(slices.Clone(night.Environ),
		"XDG_RUNTIME_DIR="+night.Path("run"), "PATH="+night.Path("run/shell_1/bin")+":"+filepath.Dir(program))
	unit, err := service.CombinedOutput()
	require.NoError(t, err, "%s", unit)
	assert.Contains(t, string(unit), `ExecStart="`+night.Path("opt/veglia/bin/veglia")+`"`)
	assert.Contains(t, string(unit), `"PATH=`+night.Path("node/bin")+":"+night.Path("opt/veglia/bin")+`"`)
}
