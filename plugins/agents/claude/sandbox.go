package claude

import (
	"cmp"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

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
	for _, folder := range foldersAbove(dir, userDir) {
		setup.Steering = append(setup.Steering, instructionsIn(folder, userDir)...)
	}
}

// loginSettings are the settings with which Claude Code reaches its model. Only the owner's and an administrator's
// count. A later file overrides an earlier one.
type loginSettings struct {
	APIKeyHelper, AWSAuthRefresh, AWSCredentialExport, GCPAuthRefresh, OTelHeadersHelper, ProxyAuthHelper string

	Env map[string]json.RawMessage
}

func (l loginSettings) addTo(setup *sdk.Setup, profile sdk.Profile) {
	setup.Helpers = slices.DeleteFunc([]string{
		l.APIKeyHelper, l.AWSAuthRefresh, l.AWSCredentialExport, l.GCPAuthRefresh, l.OTelHeadersHelper,
		l.ProxyAuthHelper,
	}, func(line string) bool { return line == "" })
	getenv := func(name string) string { return cmp.Or(strings.Trim(string(l.Env[name]), `"`), profile.Getenv(name)) }
	if agentproc.IsOn(getenv("CLAUDE_CODE_USE_BEDROCK")) {
		agentproc.AddAWSLogin(setup, getenv)
	}
	if agentproc.IsOn(getenv("CLAUDE_CODE_USE_VERTEX")) {
		agentproc.AddGoogleLogin(setup, getenv)
	}
	if agentproc.IsOn(getenv("CLAUDE_CODE_USE_FOUNDRY")) {
		setup.Keys = append(setup.Keys, "AZURE_CLIENT_SECRET")
	}
	agentproc.AddLogin(setup, getenv("CLAUDE_CODE_CLIENT_CERT"), getenv("CLAUDE_CODE_CLIENT_KEY"))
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
