package toolchain

import (
	"os"
	"regexp"
	"strings"

	"github.com/veglia-bot/veglia/core/environ"
)

const goSettings = "$SETTINGS/go/env"

// settingsPatterns name the files that tell a tool which registry and which version to use.
var settingsPatterns = []string{
	goSettings, "$HOME/.npmrc", "$HOME/.yarnrc", "$HOME/.yarnrc.yml", "$HOME/.bunfig.toml",
	"$XDG_CONFIG_HOME/pip/pip.conf", "$SETTINGS/pip/pip.conf", "$HOME/.pip/pip.conf", "$XDG_CONFIG_HOME/uv/uv.toml",
	"$CARGO_HOME/config.toml", "$CARGO_HOME/config", "$XDG_CONFIG_HOME/mise/config.toml",
}

// SystemSettings are such files for every user of the machine.
var SystemSettings = []string{
	"/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml",
}

var (
	// credentialKey finds a setting whose name tells of a credential, anywhere in a line.
	credentialKey = regexp.MustCompile(`(?i)(^|[\s{,:"'.?&])[\w-]*` +
		`(auth|ident|token|passw|secret|credential|user|email|key|otp|client.cert|certfile|_cert)[\w-]*["']?(\s*[=:]|\s+")`)
	// ownersKey finds a setting that names the owner's proxy or one of their writable folders.
	ownersKey = regexp.MustCompile(`^\s*(?i:(https?|no)?[_-]?proxy|cert|cache|(cache|store|target)-dir|` +
		`GOPATH|GOBIN|GOCACHE|GOMODCACHE|GOTMPDIR)\s*[=:\s]`)
	address = regexp.MustCompile(`\w+://[^\s"'?]*`)
	heading = regexp.MustCompile(`^\s*\[+\s*([\w-]+)`)
)

// Settings lists the settings files that the owner has.
func (o Owner) Settings() (found []Place) {
	locator := o.locator()
	for _, pattern := range settingsPatterns {
		if place := locator.find(pattern); exists(place.Actual) {
			found = append(found, place)
		}
	}
	return found
}

// OwnVariables are those that tools need only in a sandbox, whose work is in dir.
func OwnVariables(dir string) environ.List {
	// uv cannot link from its cache to another mount. mise trusts a project by a record that is not in the sandbox.
	own := environ.List{"UV_LINK_MODE=copy", "MISE_TRUSTED_CONFIG_PATHS=" + dir}
	if os.Getuid() == 0 {
		// For root, tar would give each file its owner from the archive, and a sandbox has no other users.
		own = append(own, "TAR_OPTIONS=--no-same-owner")
	}
	return own
}

// OwnSettings gives the settings file that only a sandbox needs, by its path in the home folder. pnpm would otherwise
// make a store in the project, because it cannot link from the usual one to another mount.
func OwnSettings() (usual, text string) {
	return locator{}.find("$XDG_CONFIG_HOME/pnpm/rc").Usual, "store-dir=~/" + locator{}.find(pnpmStore).Usual + "\n"
}

// CleanSettings gives the text of a settings file without credentials, comments, or what cannot work in a sandbox. The
// files are INI, TOML or YAML, which all have one setting to a line and indent what continues it.
func CleanSettings(path string) string {
	var clean strings.Builder
	var isVariables, inLongText bool
	droppedIndent := -1
	for _, line := range readLines(path) {
		text := strings.TrimSpace(line)
		indent := strings.Index(line, text)
		if name := heading.FindStringSubmatch(line); name != nil && !inLongText {
			// mise and cargo set any variable under [env].
			isVariables = name[1] == "env"
		}
		continues := droppedIndent >= 0 && (indent > droppedIndent || inLongText || text == "]")
		if (strings.Count(text, `"""`)+strings.Count(text, "'''"))%2 == 1 {
			inLongText = !inLongText
		}
		line = environ.WithoutLogins(line)
		switch {
		case continues || isVariables || text == "" || strings.ContainsRune("#;", rune(text[0])):
		case credentialKey.MatchString(address.ReplaceAllString(line, "")), ownersKey.MatchString(line),
			strings.HasPrefix(text, "env."):
			droppedIndent = indent
		default:
			droppedIndent = -1
			line, _, _ = strings.Cut(line, " #")
			clean.WriteString(line + "\n")
		}
	}
	return clean.String()
}

// readLines gives no lines for a file that cannot be read, which its tool could not read either. Nor does it read a
// pipe or a device, which might never end.
func readLines(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(path)
	return strings.FieldsFunc(strings.TrimPrefix(string(content), "\ufeff"), func(char rune) bool {
		return char == '\n' || char == '\r'
	})
}
