package claude

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

func systemManagedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

// configDir holds the owner's own settings, skills and login.
func configDir(profile sdk.Profile) string {
	inHome := filepath.Join(agentproc.Home(profile), ".claude")
	return filepath.Clean(cmp.Or(profile.Getenv("CLAUDE_CONFIG_DIR"), inHome))
}

// accountFile holds the owner's account, and what Claude Code remembers of each project.
func accountFile(profile sdk.Profile) string {
	return filepath.Join(cmp.Or(profile.Getenv("CLAUDE_CONFIG_DIR"), agentproc.Home(profile)), ".claude.json")
}

// settingsFile is one source of settings.
type settingsFile struct {
	path string
	// root is where a rule's path starts when it begins with one slash.
	root string
	// managed says that the file is an administrator's. Its hooks cannot be turned off.
	managed bool
}

func settingsFiles(userDir, dir, managedDir string) []settingsFile {
	files := []settingsFile{{path: filepath.Join(userDir, "settings.json"), root: userDir}}
	for _, folder := range agentproc.ProjectFolders(dir) {
		for _, path := range agentproc.Under(folder, ".claude/settings.json", ".claude/settings.local.json") {
			if path != files[0].path {
				files = append(files, settingsFile{path: path, root: folder})
			}
		}
	}
	dropIns := agentproc.FilesIn(filepath.Join(managedDir, "managed-settings.d"), ".json")
	for _, path := range append(agentproc.Under(managedDir, "managed-settings.json"), dropIns...) {
		files = append(files, settingsFile{path: path, root: cmp.Or(dir, managedDir), managed: true})
	}
	return files
}

func readSetup(profile sdk.Profile, dir, managedDir string) (sdk.Setup, error) {
	userDir := configDir(profile)
	setup := sdk.Setup{
		Private:  []string{credentialsFile(userDir), accountFile(profile)},
		Steering: []string{userDir, managedDir},
		// Both are passed to Claude Code on its command line, by launch.
		EnforcesMaxCost:    true,
		TakesTells:         sdk.InTurn,
		EnforcesNativeDeny: true,
	}
	for _, folder := range agentproc.ProjectFolders(dir) {
		steering := agentproc.Under(folder, ".claude", ".mcp.json", "CLAUDE.md", "CLAUDE.local.md")
		setup.Steering = append(setup.Steering, steering...)
		setup.ProjectServers = append(setup.ProjectServers, serversIn(filepath.Join(folder, ".mcp.json"))...)
	}

	plugins, login := map[string]bool{}, loginSettings{}
	for _, file := range settingsFiles(userDir, dir, managedDir) {
		settings, err := agentproc.ParseSettings(file.path)
		if err != nil {
			return sdk.Setup{}, err
		}
		if err := file.addProhibitions(&setup, settings); err != nil {
			return sdk.Setup{}, err
		}
		if file.managed || file.root == userDir {
			settings.Decode(&login)
		}
		if !file.managed {
			var extensions struct {
				Hooks          agentproc.Hooks
				EnabledPlugins map[string]enabledFlag
			}
			settings.Decode(&extensions)
			setup.Hooks = append(setup.Hooks, extensions.Hooks.Names(file.path)...)
			for name, on := range extensions.EnabledPlugins {
				plugins[name] = bool(on)
			}
		}
	}
	installed := pluginFolders(userDir, plugins)
	setup.Hooks = append(setup.Hooks, pluginHooks(installed)...)
	addSandboxNeeds(&setup, profile, dir, installed)
	login.addTo(&setup, profile)
	return setup, nil
}

// enabledFlag is an entry of enabledPlugins. Any value but false, such as a list of versions, enables the
// plugin.
type enabledFlag bool

func (s *enabledFlag) UnmarshalJSON(data []byte) error {
	*s = string(data) != "false"
	return nil
}

// serversIn names the MCP servers of a project's file. One that cannot be read holds no rule, and so is no reason to
// refuse a run.
func serversIn(file string) (names []string) {
	var project struct{ MCPServers map[string]json.RawMessage }
	_ = agentproc.DecodeSettings(file, &project)
	for _, name := range slices.Sorted(maps.Keys(project.MCPServers)) {
		if bytes.HasPrefix(project.MCPServers[name], []byte("{")) {
			names = append(names, fmt.Sprintf("%s (%s)", name, file))
		}
	}
	return names
}
