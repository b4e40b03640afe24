// Package agenttest sets up the real agent programs for tests: each in a fresh home folder, with an
// environment built from nothing, a dummy key, no telemetry, and a scripted model.
//
//	model := modeltest.Start(t, modeltest.Bash("ls"), modeltest.Say("Done."))
//	claude := agenttest.Claude(t, model)
//	config := "agents:\n  claude: " + claude.YAML()
//
// .ci/install-agents installs the programs, and VEGLIA_TEST_AGENTS names the folder that it was
// given. Without them a test is skipped, or fails when CI is "true". Run such tests under
// .ci/offline.
package agenttest

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/plugins/agents/modeltest"
)

// Program is a real agent program that is ready to start. Change its fields as the test needs.
type Program struct {
	// Type is the agent type that runs it.
	Type    string
	Command string
	Args    []string
	// Version is that of the installed package.
	Version string
	// Env is its whole environment.
	Env map[string]string
	// Home is its own, fresh, home folder.
	Home string
	// Observed says that it decides by itself what to ask, which its profile must accept.
	Observed bool
}

// Gemini is Gemini CLI, speaking ACP. It needs Node.js on the PATH.
func Gemini(t testing.TB, model *modeltest.Model) *Program {
	t.Helper()
	p := newProgram(t, "acp", "@google/gemini-cli/bundle/gemini.js")
	p.Observed = true
	p.Args = []string{"--acp", "--model", "gemini-2.5-flash"}
	maps.Copy(p.Env, map[string]string{
		"GOOGLE_GEMINI_BASE_URL":     model.URL,
		"GEMINI_API_KEY":             "dummy",
		"GEMINI_CLI_NO_RELAUNCH":     "true",
		"GEMINI_CLI_TRUST_WORKSPACE": "true",
	})
	WriteFiles(t, p.Home, Files{".gemini/settings.json": `{
		"security": {"auth": {"selectedType": "gemini-api-key"}},
		"privacy": {"usageStatisticsEnabled": false},
		"telemetry": {"enabled": false},
		"general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false, "maxAttempts": 1}
	}`})
	return p
}

func newProgram(t testing.TB, agentType, pattern string) *Program {
	t.Helper()
	prefix := os.Getenv("VEGLIA_TEST_AGENTS")
	found, err := filepath.Glob(filepath.Join(prefix, "node_modules", pattern))
	require.NoError(t, err)
	if prefix == "" || len(found) == 0 {
		giveUp := t.Skipf
		if os.Getenv("CI") == "true" {
			giveUp = t.Fatalf
		}
		giveUp("%s is not installed: run .ci/install-agents DIR, and set VEGLIA_TEST_AGENTS=DIR", pattern)
	}

	// The programs open sockets here, and the path of a test's own folder can be too long for one.
	scratch, err := os.MkdirTemp("", "agent")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(scratch) })

	home, version := Folder(t, nil), installedVersion(t, prefix, pattern)
	return &Program{Type: agentType, Command: found[0], Version: version, Home: home, Env: map[string]string{
		"HOME":            home,
		"PATH":            os.Getenv("PATH"),
		"SHELL":           "/bin/bash",
		"TMPDIR":          scratch,
		"XDG_RUNTIME_DIR": scratch,
	}}
}

// installedVersion reads the version of the package that a pattern begins with, less any suffix for the platform.
func installedVersion(t testing.TB, prefix, pattern string) string {
	t.Helper()
	parts := strings.Split(pattern, "/")
	folder := filepath.Join(prefix, "node_modules", parts[0], strings.TrimSuffix(parts[1], "-*-*"))
	text, err := os.ReadFile(filepath.Join(folder, "package.json"))
	require.NoError(t, err)
	var manifest struct{ Version string }
	require.NoError(t, json.Unmarshal(text, &manifest))
	return manifest.Version
}

// Environ is Env as NAME=value entries. It is also the whole environment to give a daemon or a
// plugin host that will start the program, since an agent inherits theirs.
func (p *Program) Environ() []string {
	var entries []string
	for _, name := range slices.Sorted(maps.Keys(p.Env)) {
		entries = append(entries, name+"="+p.Env[name])
	}
	return entries
}

// Profile is the program as the config would give it, named after its type.
func (p *Program) Profile() core.Profile {
	return core.Profile{
		Plugin:   core.Plugin{Name: p.Type, Type: p.Type},
		Command:  p.Command,
		Args:     p.Args,
		Env:      p.Environ(),
		Observed: p.Observed,
		Traits:   core.Traits{RunsCommands: p.Type == "shell"},
	}
}

// YAML is the program as one line, to put after a profile's name under agents in a config.
func (p *Program) YAML() string {
	profile := struct {
		Type    string            `json:"type"`
		Command string            `json:"command"`
		Args    []string          `json:"args,omitempty"`
		Env     map[string]string `json:"env"`
		Policy  string            `json:"policy,omitempty"`
	}{Type: p.Type, Command: p.Command, Args: p.Args, Env: p.Env}
	if p.Observed {
		profile.Policy = "observed"
	}
	line, _ := json.Marshal(profile) // Strings always encode.
	return string(line)
}
