package mcp_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
	"github.com/veglia-bot/veglia/plugins/host/hosttest"
	"github.com/veglia-bot/veglia/storage/storagetest"
)

const agentJob = `
jobs:
  fixer: {agent: real, dir: work, prompt: Fix it., notes_dir: notes, allow: ["mcp__owner__*"]}
agents:
  real: `

var realAgents = map[string]func(testing.TB, *modeltest.Model) *agenttest.Program{
	"claude": agenttest.Claude, "codex": agenttest.Codex, "gemini": agenttest.Gemini,
}

func TestRealAgentsKeepNotesAndLeadAChild(t *testing.T) {
	for name, program := range realAgents {
		t.Run(name, func(t *testing.T) {
			model := modeltest.Start(t,
				modeltest.MCP("veglia", "notes", modeltest.Input{
					"in_brief": "Looked around.", "to_decide": []string{"Go on?"},
				}),
				modeltest.MCP("veglia", "start_child", modeltest.Input{"prompt": "CHILD: count the files."}),
				modeltest.MCP("veglia", "wait_children", modeltest.Input{}),
				modeltest.Say("Done."),
			).Route("CHILD:", modeltest.Say("There are forty-two."))
			agent := program(t, model)
			d := startDaemon(t, agentJob+agent.YAML(), agent.Environ())
			run := d.runUntil("fixer", core.RunDone)

			assert.Empty(t, run.Troubles)
			results := model.Results()
			require.Len(t, results, 3)
			assert.Contains(t, results[2].Text, "There are forty-two.")
			notes := storagetest.Read(t, d.store, func(tx *core.Tx) core.Notes {
				notes, _ := tx.Notes().Get(run.ID)
				return notes
			})
			assert.Equal(t, core.NoteParts{InBrief: "Looked around.", ToDecide: []string{"Go on?"}}, notes.NoteParts)
			files, err := filepath.Glob(filepath.Join(d.dir, "notes", "*", "fixer.md"))
			require.NoError(t, err)
			require.Len(t, files, 1)
			text, err := os.ReadFile(files[0])
			require.NoError(t, err)
			assert.Contains(t, string(text), "- Go on?")
		})
	}
}

func TestRealClaudeCodePausesTheDaemonAsTheOwnersAssistant(t *testing.T) {
	model := modeltest.Start(t, modeltest.MCP("owner", "pause", modeltest.Input{}), modeltest.Say("Paused."))
	claude := agenttest.Claude(t, model)
	d := startDaemon(t, shellJobs, hosttest.Environ(t))
	servers, err := json.Marshal(modeltest.Input{"mcpServers": modeltest.Input{
		"owner": modeltest.Input{"command": thisBinary(t), "args": []string{asOwnerServer, d.socket}},
	}})
	require.NoError(t, err)
	command := exec.CommandContext(t.Context(), claude.Command, "-p", "Pause Veglia.", "--permission-mode", "default",
		"--allowedTools", "mcp__owner__pause", "--strict-mcp-config", "--mcp-config", string(servers))
	command.Dir, command.Env = claude.Home, claude.Environ()
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.True(t, d.pause().All, "%+v", model.Results())
}

func TestARealRunThatIsGivenTheOwnersServerStillCannotUseIt(t *testing.T) {
	model := modeltest.Start(t, modeltest.MCP("owner", "pause", modeltest.Input{}), modeltest.Say("Tried."))
	claude := agenttest.Claude(t, model)
	d := startDaemon(t, agentJob+claude.YAML(), claude.Environ(), func(cfg *config.Config) {
		profile := cfg.Agents["real"]
		profile.MCPServers = []core.MCPServer{
			{Name: "owner", Command: thisBinary(t), Args: []string{asOwnerServer, cfg.SocketPath()}},
		}
		cfg.Agents["real"] = profile
	})
	d.runUntil("fixer", core.RunDone)
	require.Len(t, model.Results(), 1)
	assert.True(t, model.Results()[0].IsError)
	assert.Contains(t, model.Results()[0].Text, "only the owner")
	assert.False(t, d.pause().All)
}

func TestRealAgentsAreSaidToLackVegliasToolsOnlyWhenTheyDo(t *testing.T) {
	for name, program := range realAgents {
		for server, want := range map[string]int{"": 0, "/bin/false": 1} {
			t.Run(name+server, func(t *testing.T) {
				agent := program(t, modeltest.Start(t, modeltest.Say("Done.")))
				d := startDaemonWith(t, cmp.Or(server, thisBinary(t)), agentJob+agent.YAML(), agent.Environ())
				troubles := d.runUntil("fixer", core.RunDone).Troubles
				assert.Equal(t, want, strings.Count(strings.Join(troubles, "\n"), "Veglia's own tools"), troubles)
				assert.Equal(t, want == 0, len(troubles) == 0, troubles)
			})
		}
	}
}

func TestARealAgentWhoseNotesAreRefusedAndWhoSaysNothingHasFailed(t *testing.T) {
	for name, program := range realAgents {
		t.Run(name, func(t *testing.T) {
			agent := program(t, modeltest.Start(t,
				modeltest.MCP("veglia", "notes", nil), modeltest.Say(" "), modeltest.Say(" "), modeltest.Say(" "),
				modeltest.Say(" "), modeltest.Say(" ")))
			run := startDaemon(t, agentJob+agent.YAML(), agent.Environ()).runUntil("fixer", core.RunFailed)
			assert.Contains(t, run.Reason, "without an answer")
			assert.Equal(t, []string{"its last call of Veglia's tool notes failed"}, run.Troubles)
		})
	}
}
