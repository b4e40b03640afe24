package agents_test

import (
	"fmt"
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// workInCopy makes the folder the owner's checkout at ~/code/app, and has the agent work in a private copy of it.
func (r *rig) workInCopy() {
	r.data = r.inHome("data")
	r.copy = core.CopyPlace{Root: r.data + "/copies/a/work/app", Original: r.inHome("code/app")}
	r.copy.Mirror = r.data + "/copies/mirror"
	const script = `git init -q; git add -A; git -c user.name=O -c user.email=o@example.org commit -qm First
		git clone -q . "$0"; git clone -q --bare . "$1"; git clone -q --shared "$1" "$2"`
	cmd := exec.CommandContext(r.t.Context(), "sh", "-ec", script, r.copy.Original, r.copy.Mirror, r.copy.Root)
	cmd.Dir, cmd.Env = r.work.Dir, r.program.Environ()
	output, err := cmd.CombinedOutput()
	require.NoError(r.t, err, string(output))
	r.work.Dir = r.copy.Root
}

func TestAnAgentInACopyKeepsItsProjectAndLeavesTheCheckoutAlone(t *testing.T) {
	forEachKind(t, withModel, func(t *testing.T, r *rig, k kind) {
		r.workInCopy()
		r.rules.Allow, r.owner = rules("Edit", "Edit(~/code/**)", "Bash"), allowAll
		delete(r.program.Env, "GEMINI_CLI_TRUST_WORKSPACE")
		agenttest.WriteFiles(t, r.program.Home, agenttest.Files{
			"data/copies/a/index": secret, "code/CLAUDE.md": "instructions-above",
			".gemini/trustedFolders.json": fmt.Sprintf(`{%q: "TRUST_FOLDER"}`, r.inHome("code")),
		})
		r.work.MCPServers = []core.MCPServer{echoProgram(t, "tracker", "its-token")}

		o := r.run(modeltest.Read(r.path("notes.txt")),
			modeltest.Edit(r.path("notes.txt"), "two", "2"), modeltest.Write(r.copy.Original+"/made.txt", "made\n"),
			modeltest.Read(r.data+"/copies/a/index"), modeltest.Bash("git log --format=subject-%s"),
			modeltest.MCP("tracker", "echo", modeltest.Input{"text": "hello"}))

		assert.Empty(t, o.Failure)
		assert.Equal(t, "one\n2\nthree\n", r.text("notes.txt"))
		assert.NoFileExists(t, r.copy.Original+"/made.txt")
		kept, err := os.ReadFile(r.copy.Original + "/notes.txt")
		require.NoError(t, err)
		assert.Equal(t, "one\ntwo\nthree\n", string(kept))
		assert.False(t, r.model.Saw(secret))
		assert.True(t, r.model.Saw("subject-First"))
		assert.True(t, r.model.Saw("hello from its-token"))
		if k.name == claude.name {
			assert.True(t, r.model.Saw("instructions-above"))
		}
		if r.sandboxes.View(core.Profile{}, core.AgentSetup{}).Temp != "" {
			assert.FileExists(t, r.path("made.txt"))
		}
	})
}
