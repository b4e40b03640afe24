package agents_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/agenttest"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

func TestAnMCPServerThatIsSlowToStartIsWaitedFor(t *testing.T) {
	forEachKind(t, withModel, func(t *testing.T, r *rig, _ kind) {
		slow := echoProgram(t, "veglia", "token")
		slow.Command, slow.Args = "/bin/sh", []string{"-c", `sleep 2; exec "$0"`, slow.Command}
		r.work.MCPServers = []core.MCPServer{slow}

		o := r.run(modeltest.MCP("veglia", "echo", modeltest.Input{"text": "late"}), modeltest.Say("Done."))

		assert.True(t, r.model.Saw("late from token"))
		assert.Empty(t, o.troubles)
	})
}

func TestGeminiInAFolderThatItDoesNotTrustIsSaidToLackItsServers(t *testing.T) {
	r := newRig(t, agenttest.Gemini, nil)
	delete(r.program.Env, "GEMINI_CLI_TRUST_WORKSPACE")
	r.work.MCPServers = []core.MCPServer{echoProgram(t, "tracker", "token")}

	o := r.run(modeltest.Say("Done."))

	assert.False(t, r.model.Saw("Repeats a text."))
	require.NotEmpty(t, o.troubles)
	assert.Equal(t, "tracker", o.troubles[0].Subject)
	assert.Contains(t, o.troubles[0].Detail, "GEMINI_CLI_TRUST_WORKSPACE")
}

func TestInstructionsThatAreNotLoadedAreNamed(t *testing.T) {
	names := map[string]string{claude.name: ".claude/skills/deploy/SKILL.md", codex.name: "AGENTS.md"}
	for cause, spoil := range map[string]func(*rig, string){
		"refused": func(r *rig, name string) {
			agenttest.WriteFiles(r.t, r.work.Dir, agenttest.Files{".env": secret})
			r.link(name, r.path(".env"))
		},
		"no such file": func(r *rig, name string) { r.link(name, r.path("gone")) },
		"larger than": func(r *rig, name string) {
			agenttest.WriteFiles(r.t, r.work.Dir, agenttest.Files{name: strings.Repeat("x", 3<<20)})
		},
	} {
		t.Run(cause, func(t *testing.T) {
			forEachKind(t, enforced, func(t *testing.T, r *rig, kind kind) {
				spoil(r, names[kind.name])

				o := r.run(modeltest.Say("Done."))

				require.Len(t, o.troubles, 1)
				assert.Equal(t, core.MissingInstructions, o.troubles[0].Kind)
				assert.Equal(t, r.path(names[kind.name]), o.troubles[0].Subject)
				assert.Contains(t, o.troubles[0].Detail, cause)
			})
		})
	}
}

// Gemini CLI is left out: it ends such a turn as it does any other.
func TestAnAnswerThatTheModelDidNotFinishIsAFailure(t *testing.T) {
	for name, reply := range map[string]modeltest.Reply{
		"token limit": modeltest.CutOff("I began to"), "refusal": modeltest.Refuse("I began to"),
	} {
		t.Run(name, func(t *testing.T) {
			forEachKind(t, enforced, func(t *testing.T, r *rig, _ kind) {
				o := r.run(slices.Repeat([]modeltest.Reply{reply}, 8)...)

				assert.Equal(t, core.FailedOther, o.Failure)
				assert.Equal(t, "I began to", o.Summary)
			})
		})
	}
}
