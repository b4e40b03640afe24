package codex

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// systemDir holds an administrator's config and rules.
const systemDir = "/etc/codex"

func readSetup(profile sdk.Profile, dir string) (sdk.Setup, error) {
	home := ownersHome(profile)
	setup := sdk.Setup{Private: agentproc.Under(home, "auth.json", ".credentials.json")}
	layers := []string{home}
	for _, folder := range agentproc.ProjectFolders(dir) {
		if own := filepath.Join(folder, ".codex"); own != home {
			layers = append(layers, own)
		}
		steering := agentproc.Under(folder, ".agents", "AGENTS.md", "AGENTS.override.md")
		setup.Steering = append(setup.Steering, steering...)
	}
	setup.Steering = slices.Concat(setup.Steering, layers, agentproc.Under(agentproc.Home(profile), ".agents"))

	addSandboxNeeds(&setup, profile, dir)

	for _, layer := range layers {
		setup.Hooks = append(setup.Hooks, hooksIn(layer)...)
	}
	for _, layer := range append(layers, systemDir) {
		for _, file := range ruleFiles(layer) {
			if err := addProhibitions(&setup, file); err != nil {
				return sdk.Setup{}, err
			}
		}
	}
	return setup, nil
}

// hooksIn names the hooks of one folder of settings. A file that cannot be read holds no rule, and
// so is no reason to refuse a run.
func hooksIn(layer string) []string {
	var settings struct{ Hooks agentproc.Hooks }
	file := filepath.Join(layer, "hooks.json")
	_ = agentproc.DecodeSettings(file, &settings)
	names := settings.Hooks.Names(file)

	file = filepath.Join(layer, "config.toml")
	config, _ := agentproc.ReadSettings(file)
	for _, table := range regexp.MustCompile(`(?m)^\s*\[\[hooks\.(\w+)\]\]`).FindAllSubmatch(config, -1) {
		names = append(names, fmt.Sprintf("%s (%s)", table[1], file))
	}
	return names
}
