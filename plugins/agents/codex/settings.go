package codex

import (
	"path/filepath"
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

	addSandboxNeeds(&setup, profile)

	for _, layer := range layers {
		addProgramsThatAreOff(&setup, layer, layer != home)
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
