package claude

import (
	"cmp"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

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
		Private:  []string{filepath.Join(userDir, ".credentials.json"), accountFile(profile)},
		Steering: []string{userDir, managedDir},
		// Both are passed to Claude Code on its command line, by launch.
		EnforcesMaxCost:    true,
		EnforcesNativeDeny: true,
	}
	for _, folder := range agentproc.ProjectFolders(dir) {
		steering := agentproc.Under(folder, ".claude", ".mcp.json", "CLAUDE.md", "CLAUDE.local.md")
		setup.Steering = append(setup.Steering, steering...)
	}

	plugins, login := map[string]bool{}, loginSettings{}
	for _, file := range settingsFiles(userDir, dir, managedDir) {
		var settings struct {
			Permissions    struct{ Ask, Deny []string }
			Hooks          agentproc.Hooks
			EnabledPlugins map[string]enabledFlag
		}
		if err := agentproc.DecodeSettings(file.path, &settings); err != nil {
			return sdk.Setup{}, err
		}
		setup.Ask = append(setup.Ask, file.rules(settings.Permissions.Ask)...)
		setup.Deny = append(setup.Deny, file.rules(settings.Permissions.Deny)...)
		if file.managed || file.root == userDir {
			if err := agentproc.DecodeSettings(file.path, &login); err != nil {
				return sdk.Setup{}, err
			}
		}
		if !file.managed {
			setup.Hooks = append(setup.Hooks, settings.Hooks.Names(file.path)...)
			for name, on := range settings.EnabledPlugins {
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

// rules converts the file's rules. A path that begins with one slash starts at the file's root, which the
// policy does not know, so it is made absolute.
func (f settingsFile) rules(texts []string) []sdk.Rule {
	rooted := regexp.MustCompile(`^(Read|Edit|Write|MultiEdit|NotebookEdit|Glob|Grep)\((/[^/].*)\)$`)
	literal := strings.NewReplacer(`*`, `\*`, `?`, `\?`, `[`, `\[`, `]`, `\]`, `{`, `\{`, `}`, `\}`)
	var rules []sdk.Rule
	for _, text := range texts {
		if parts := rooted.FindStringSubmatch(text); parts != nil {
			root := literal.Replace(strings.TrimPrefix(filepath.ToSlash(f.root), "/"))
			text = parts[1] + "(//" + root + parts[2] + ")"
		}
		rules = append(rules, sdk.Rule{Text: text, Source: f.path})
	}
	return rules
}
