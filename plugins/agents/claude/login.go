package claude

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// loginSettings are the settings with which Claude Code reaches its model. Only the owner's and an administrator's
// count. A later file overrides an earlier one.
type loginSettings struct {
	APIKeyHelper, AWSAuthRefresh, AWSCredentialExport, GCPAuthRefresh, OTelHeadersHelper, ProxyAuthHelper string

	Env map[string]json.RawMessage
}

// helpers gives the command lines that are set, by the name of their setting.
func (l loginSettings) helpers() map[string]string {
	lines := map[string]string{
		"apiKeyHelper": l.APIKeyHelper, "awsAuthRefresh": l.AWSAuthRefresh,
		"awsCredentialExport": l.AWSCredentialExport, "gcpAuthRefresh": l.GCPAuthRefresh,
		"otelHeadersHelper": l.OTelHeadersHelper, "proxyAuthHelper": l.ProxyAuthHelper,
	}
	maps.DeleteFunc(lines, func(_, line string) bool { return line == "" })
	return lines
}

func (l loginSettings) addTo(setup *sdk.Setup, profile sdk.Profile) {
	setup.Helpers = slices.Sorted(maps.Values(l.helpers()))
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

// divertedHelpers gives settings that hand the owner's login helpers to the sandbox's shell, and the variables that
// those need. Claude Code starts a helper with /bin/sh, for which a sandbox without mounts has no stand-in. The lines
// are in variables because they may hold a key, and commands can read Claude Code's arguments there.
func divertedHelpers(sandbox *sdk.Sandbox, userDir string) (settings object, env []string) {
	settings = object{}
	if sandbox == nil || isSameFile(sandbox.Shell, "/bin/sh") {
		return settings, nil
	}
	var login loginSettings
	// Inspect has refused a file that cannot be read.
	_ = agentproc.DecodeSettings(filepath.Join(userDir, "settings.json"), &login)
	for name, line := range login.helpers() {
		variable := "VEGLIA_" + strings.ToUpper(name)
		settings[name] = agentproc.ExecLine(sandbox.Shell, "-c") + ` "$` + variable + `"`
		env = append(env, variable+"="+line)
	}
	return settings, env
}

func isSameFile(a, b string) bool {
	// A missing file is the same as no other.
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}
