// Package credential knows the settings files in which tools may keep a login, and what one looks like there.
package credential

import (
	"regexp"
	"slices"
	"strings"
)

// GoSettings is the file that `go env -w` writes.
const GoSettings = "$SETTINGS/go/env"

// ToolSettings name the files that tell a tool which registry and which version to use. SETTINGS is no real variable:
// it stands for the system's usual folder of settings.
var ToolSettings = []string{
	GoSettings, "$HOME/.npmrc", "$HOME/.yarnrc", "$HOME/.yarnrc.yml", "$HOME/.bunfig.toml",
	"$XDG_CONFIG_HOME/pip/pip.conf", "$SETTINGS/pip/pip.conf", "$HOME/.pip/pip.conf", "$XDG_CONFIG_HOME/uv/uv.toml",
	"$CARGO_HOME/config.toml", "$CARGO_HOME/config", "$XDG_CONFIG_HOME/mise/config.toml",
}

// settingsEnds end the paths of such files, wherever a variable, a project or the system has them.
var settingsEnds = []string{
	"go/env", "npmrc", ".yarnrc", ".yarnrc.yml", "bunfig.toml", "/pip.conf", "/uv.toml", "cargo/config.toml",
	"cargo/config", "mise/config.toml",
}

var (
	// secretSetting finds a token or a password that has a value, also in a comment or a URL's query.
	secretSetting = regexp.MustCompile(`(?im)(_auth|authident|token|passw(or)?d|secret|(\b|_|api)key|extraheader)` +
		`["']?([ \t]*[=:][ \t]*("""|'''|["']?[^\s"',}]|\r?\n[ \t]+[^\s:]+[ \t\r]*$)|[ \t]+"[^"\s])`)
	// variable finds a value that the tool takes from its environment.
	variable = regexp.MustCompile(`([^/\s:"'=]*:)?\$(\{[^}]*\}|\w+)@|\$\{[^}]*\}|"\$\w+"`)
)

// UsualToolSettings gives the paths of ToolSettings in a home folder, on any system, when no variable moves them.
func UsualToolSettings() (names []string) {
	for _, settings := range []string{".config", "Library/Application Support"} {
		usual := strings.NewReplacer(
			"$HOME/", "", "$XDG_CONFIG_HOME", ".config", "$CARGO_HOME", ".cargo", "$SETTINGS", settings)
		for _, pattern := range ToolSettings {
			names = append(names, usual.Replace(pattern))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// IsToolSettings reports whether a path, in lower case, is named like one of ToolSettings.
func IsToolSettings(path string) bool {
	return slices.ContainsFunc(settingsEnds, func(end string) bool { return strings.HasSuffix(path, end) })
}

// InSettings reports whether a token or a password is written in the settings of a tool, or of git.
func InSettings(settings string) bool {
	settings = variable.ReplaceAllString(settings, "")
	return secretSetting.MatchString(settings) || len(InURLs(settings)) > 0
}
