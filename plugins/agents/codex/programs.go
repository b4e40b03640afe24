package codex

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/BurntSushi/toml"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// addProgramsThatAreOff names what one folder of settings would have Codex start by itself. These files hold no rule,
// so one that cannot be read is no reason to refuse a run.
func addProgramsThatAreOff(setup *sdk.Setup, layer string, isProjects bool) {
	var settings struct{ Hooks agentproc.Hooks }
	file := filepath.Join(layer, "hooks.json")
	_ = agentproc.DecodeSettings(file, &settings)
	setup.Hooks = append(setup.Hooks, settings.Hooks.Names(file)...)

	var config struct {
		Notify  []string
		Hooks   map[string]toml.Primitive
		Servers map[string]toml.Primitive `toml:"mcp_servers"`
	}
	file = filepath.Join(layer, "config.toml")
	decoder := decodeTOML(file, &config)
	hooks := agentproc.Hooks{}
	for event, value := range config.Hooks {
		// The table also has entries that are not events.
		if groups := hooks[event]; decoder.PrimitiveDecode(value, &groups) == nil {
			hooks[event] = groups
		}
	}
	setup.Hooks = append(setup.Hooks, hooks.Names(file)...)
	if len(config.Notify) > 0 {
		setup.Hooks = append(setup.Hooks, fmt.Sprintf("notify: %s (%s)", config.Notify[0], file))
	}
	if isProjects {
		for _, name := range slices.Sorted(maps.Keys(config.Servers)) {
			setup.ProjectServers = append(setup.ProjectServers, fmt.Sprintf("%s (%s)", name, file))
		}
		return
	}

	var remote struct {
		Environments []struct{ ID, Program string }
	}
	file = filepath.Join(layer, environmentsFile)
	decodeTOML(file, &remote)
	for _, each := range remote.Environments {
		setup.Hooks = append(setup.Hooks, fmt.Sprintf("environment: %s (%s)", cmp.Or(each.Program, each.ID), file))
	}
}

// decodeTOML fills in as much as it can read.
func decodeTOML[T any](file string, into *T) toml.MetaData {
	text, _ := agentproc.ReadSettings(file)
	decoder, _ := toml.Decode(string(text), into)
	return decoder
}
