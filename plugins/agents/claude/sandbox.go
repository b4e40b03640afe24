package claude

import (
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// ownersTexts are the parts of the config folder that steer later runs. Claude Code never has to change them.
var ownersTexts = []string{"settings.json", "CLAUDE.md", "rules", "skills", "commands", "agents", "output-styles"}

// addSandboxNeeds says what Claude Code needs in a sandbox. The folders are those of the enabled plugins.
func addSandboxNeeds(setup *sdk.Setup, profile sdk.Profile, dir string, plugins []string) {
	userDir := configDir(profile)
	setup.UsesShell, setup.Programs, setup.State = true, []string{defaultCommand}, []string{userDir}
	if account := accountFile(profile); filepath.Dir(account) != userDir {
		setup.Copied = []string{account}
	}
	setup.Steering = append(setup.Steering, agentproc.Under(userDir, ownersTexts...)...)
	setup.Skills = slices.Concat(agentproc.Under(userDir, "skills"), plugins, localMarketplaces(userDir))
	for _, folder := range agentproc.ProjectFolders(dir) {
		setup.Skills = append(setup.Skills, filepath.Join(folder, ".claude", "skills"))
	}
	for _, folder := range foldersAbove(profile, dir) {
		setup.Steering = append(setup.Steering, instructionsIn(folder, userDir)...)
	}
}

// sandboxEnv is pinned like pinnedEnv. With a shell that it does not like, Claude Code silently takes another.
func sandboxEnv(sandbox *sdk.Sandbox) []string {
	if sandbox == nil {
		return nil
	}
	return []string{
		"CLAUDE_CODE_SHELL=" + sandbox.Shell, "SHELL=" + sandbox.Shell, "CLAUDE_CODE_SHELL_PREFIX=",
		// Each command ends by writing its folder to a file under the first.
		"CLAUDE_CODE_TMPDIR=" + sandbox.SharedTemp, "TMPDIR=" + sandbox.PrivateTemp,
	}
}
