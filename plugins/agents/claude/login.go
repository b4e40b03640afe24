package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// loginSettings are the settings with which Claude Code reaches its model. Only the owner's and an administrator's
// count. A later file overrides an earlier one.
type loginSettings struct {
	// helpers are the command lines that are set, by the name of their setting.
	helpers map[string]string
	env     arguments
}

var helperSettings = []string{
	"apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "gcpAuthRefresh", "otelHeadersHelper", "proxyAuthHelper",
}

// UnmarshalJSON adds one file's settings. Keys must match exactly, or a helper that Claude Code ignores would be run.
func (l *loginSettings) UnmarshalJSON(data []byte) error {
	var file arguments
	_ = json.Unmarshal(data, &file) // What has the wrong type sets nothing.
	_ = json.Unmarshal(file["env"], &l.env)
	if l.helpers == nil {
		l.helpers = map[string]string{}
	}
	for _, name := range helperSettings {
		if line := file.text(name); line != "" {
			l.helpers[name] = line
		} else if file[name] != nil {
			delete(l.helpers, name)
		}
	}
	return nil
}

func (l loginSettings) addTo(setup *sdk.Setup, profile sdk.Profile) {
	setup.Helpers = slices.Sorted(maps.Values(l.helpers))
	getenv := func(name string) string {
		// Claude Code takes a number or a boolean as its text.
		return cmp.Or(l.env.text(name), strings.Trim(string(l.env[name]), `"`), profile.Getenv(name))
	}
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

// divertedHelpers gives settings that hand the owner's login helpers to the sandbox's shell, and the variables that
// those need. Claude Code starts a helper with /bin/sh, for which a sandbox without mounts has no stand-in. The lines
// are in variables because they may hold a key, and commands can read Claude Code's arguments there.
func divertedHelpers(sandbox *sdk.Sandbox, userDir string) (settings object, env []string) {
	settings = object{}
	if sandbox == nil || paths.SameFile(sandbox.Shell, "/bin/sh") {
		return settings, nil
	}
	var login loginSettings
	// Inspect has refused a file that cannot be read.
	_ = agentproc.DecodeSettings(filepath.Join(userDir, "settings.json"), &login)
	for name, line := range login.helpers {
		variable := "VEGLIA_" + strings.ToUpper(name)
		settings[name] = agentproc.ExecLine(sandbox.Shell, "-c") + ` "$` + variable + `"`
		env = append(env, variable+"="+line)
	}
	return settings, env
}
