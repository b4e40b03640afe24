package sandbox_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/sandboxtest"
)

func machineWithSandbox(t testing.TB) *sandboxtest.Machine {
	m := sandboxtest.New(t)
	m.NeedLevel(core.LevelFull, core.LevelFiles)
	return m
}

func TestAServerMayWorkOnTheJobsFolderButNotRunIt(t *testing.T) {
	m := machineWithSandbox(t)
	script, own := m.Write("code/app/tools/server.js", ""), m.Write("servers/own.js", "")
	m.Write("code/app/server/main.go", "")
	s := m.Open(core.SandboxSpec{})
	for _, args := range [][]string{
		{"node", script}, {"node", "tools/server.js"}, {"node", "./not-written-yet.js"}, {"node", "."},
		{"node", "--require=" + script, own}, {"go", "run", m.Project},
		{"uv", "--directory", m.Project, "run", "server"},
		{"sh", "-c", "cd " + m.Project + " && npm start"}, {"sh", "-c", "node ~/code/app/tools/server.js"},
	} {
		_, err := s.MCPServer(core.MCPServer{Name: "theirs", Command: "env", Args: args})
		assert.ErrorIs(t, err, core.Say("sandbox.runs_server"), "%q", args)
	}
	for _, args := range [][]string{
		{"node", own, m.Project}, {"npx", "-y", "@scope/files", "."}, {"git-server", "--repository", m.Project},
		{"tool", "server", "--url=http://127.0.0.1:1/path"},
	} {
		_, err := s.MCPServer(core.MCPServer{Name: "mine", Command: "env", Args: args})
		assert.NoError(t, err, "%q", args)
	}

	server, err := s.MCPServer(core.MCPServer{
		Name: "mine", Command: "perl", Args: []string{"-e", `print "@ARGV $ENV{PYTHONPATH}"`, "."},
		Env: []string{"PYTHONPATH=" + m.Project + ":/usr/lib"},
	})
	require.NoError(t, err)
	printed := succeeds(t, s.RunAsAgent(append([]string{server.Command}, server.Args...)...))
	assert.Equal(t, m.Project+" /usr/lib", printed)
}

func TestAnAgentThatTheRunCouldReplaceIsNotStarted(t *testing.T) {
	m := machineWithSandbox(t)
	for command, reason := range map[string]string{
		m.Write("code/app/node_modules/.bin/agent", ""): "sandbox.runs_agent", "npx": "sandbox.fetched_agent",
	} {
		spec := core.SandboxSpec{Dir: m.Project, Doors: m.Doors, Profile: core.Profile{Command: command}}
		_, err := m.Sandboxes().Open(t.Context(), spec)
		assert.ErrorContains(t, err, reason)
	}
}

func TestAnAgentKeepsItsStateButNotChangesToItsSettings(t *testing.T) {
	m := fullMachine(t)
	settings, fresh := m.Write(".agent/settings.json", "owner's"), m.Home+"/.cache/agent"
	planted := filepath.Dir(m.Write("code/app/.agent/servers.json", "planted"))
	s := m.Open(core.SandboxSpec{Setup: core.AgentSetup{
		State: []string{filepath.Dir(settings), fresh}, Steering: []string{settings}, Unseen: []string{planted},
	}})
	succeeds(t, s.RunAsAgent("touch", m.Home+"/.agent/session", fresh+"/session"))
	assert.FileExists(t, fresh+"/session")
	fails(t, s.RunAsAgent("cp", os.DevNull, settings))
	fails(t, s.RunAsAgent("cat", planted+"/servers.json"))
	assert.Equal(t, "planted", succeeds(t, s.Run("cat .agent/servers.json")))
}

func TestASkillsLinkLeadsNowhereOutsideTheJobsRepository(t *testing.T) {
	m := machineWithSandbox(t)
	m.Write("code/app/.git/HEAD", "")
	key, tool := m.Write(".ssh/id", dummy), m.Write("code/app/tools/tidy/run", "shown")
	skills := filepath.Dir(m.Write("code/app/.agent/skills/README", ""))
	require.NoError(t, os.Symlink(key, skills+"/key"))
	require.NoError(t, os.Symlink(filepath.Dir(tool), skills+"/tidy"))
	s := m.Open(core.SandboxSpec{
		Dir: filepath.Dir(m.Write("code/app/web/file", "")), Setup: core.AgentSetup{Skills: []string{skills}},
		Reach: core.Reach{Hidden: []string{filepath.Dir(key)}},
	})
	assert.Equal(t, "shown", succeeds(t, s.Run("cat "+skills+"/tidy/run")))
	fails(t, s.Run("cat "+skills+"/key"))
	fails(t, s.Run("cat "+key))
}
