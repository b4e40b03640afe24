package toolchain

import (
	"os"
	"strings"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/system/credential"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// SystemSettings are such files for every user of the machine.
var SystemSettings = []string{
	"/etc/npmrc", "/usr/etc/npmrc", "/usr/local/etc/npmrc", "/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml",
}

// Settings lists the settings files that the owner has.
func (o Owner) Settings() (found []Place) {
	locator := o.locator()
	for _, pattern := range credential.ToolSettings {
		if place := locator.find(pattern); paths.Exists(place.Actual) {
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

// CleanSettings gives the text of a settings file without its credentials.
func CleanSettings(path string) string {
	return credential.CleanSettings(strings.Join(readLines(path), "\n"))
}

// readLines gives no lines for a file that cannot be read, which its tool could not read either. Nor does it read a
// pipe or a device, which might never end.
func readLines(path string) []string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	content, _ := os.ReadFile(path)
	return credential.Lines(string(content))
}
