package claude

import (
	"bytes"
	"encoding/json"
	"maps"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
)

// This file reads the owner's Claude Code plugins. A file that cannot be read holds no rule, and Claude Code goes
// without its plugins too, so it is no reason to refuse a run.

// installedPlugins gives the folders of each plugin, by its name@marketplace.
func installedPlugins(userDir string) map[string][]string {
	var installed struct {
		Plugins map[string][]struct{ InstallPath string }
	}
	_ = agentproc.DecodeSettings(filepath.Join(userDir, "plugins", "installed_plugins.json"), &installed)
	folders := map[string][]string{}
	for plugin, installs := range installed.Plugins {
		for _, install := range installs {
			folders[plugin] = append(folders[plugin], install.InstallPath)
		}
	}
	return folders
}

// pluginFolders lists where the enabled plugins are installed.
func pluginFolders(userDir string, enabled map[string]bool) (folders []string) {
	installed := installedPlugins(userDir)
	for _, plugin := range slices.Sorted(maps.Keys(installed)) {
		if enabled[plugin] {
			folders = append(folders, installed[plugin]...)
		}
	}
	return slices.Compact(folders)
}

// pluginHooks names the hooks of the plugins in these folders.
func pluginHooks(folders []string) (names []string) {
	for _, folder := range folders {
		var settings struct{ Hooks agentproc.Hooks }
		if file := filepath.Join(folder, "hooks", "hooks.json"); agentproc.DecodeSettings(file, &settings) == nil {
			names = append(names, settings.Hooks.Names(file)...)
		}
	}
	return names
}

// marketplace is a catalogue of plugins.
type marketplace struct {
	Source          struct{ Source string }
	InstallLocation string
}

func marketplaces(userDir string) (known map[string]marketplace) {
	_ = agentproc.DecodeSettings(filepath.Join(userDir, "plugins", "known_marketplaces.json"), &known)
	return known
}

// localMarketplaces lists the owner's own folders of plugins. Claude Code uses those where they are.
func localMarketplaces(userDir string) (folders []string) {
	for _, known := range marketplaces(userDir) {
		if known.Source.Source == "directory" {
			folders = append(folders, known.InstallLocation)
		}
	}
	slices.Sort(folders)
	return folders
}

// withoutLanguageServers gives the entries of enabledPlugins that turn off each plugin with a language server. Claude
// Code starts one beside its login, with no shell, and the server then runs the project's build scripts and tools.
func withoutLanguageServers(userDir string) map[string]bool {
	off, folders := map[string]bool{}, installedPlugins(userDir)
	for name, known := range marketplaces(userDir) {
		var catalogue struct {
			Plugins []struct {
				Name               string
				Source, LSPServers json.RawMessage
			}
		}
		file := filepath.Join(known.InstallLocation, ".claude-plugin", "marketplace.json")
		_ = agentproc.DecodeSettings(file, &catalogue)
		for _, entry := range catalogue.Plugins {
			plugin, inside := entry.Name+"@"+name, ""
			if entry.LSPServers != nil {
				off[plugin] = false
			} else if json.Unmarshal(entry.Source, &inside) == nil {
				folders[plugin] = append(folders[plugin], filepath.Join(known.InstallLocation, inside))
			}
		}
	}
	for plugin, places := range folders {
		if slices.ContainsFunc(places, hasLanguageServer) {
			off[plugin] = false
		}
	}
	return off
}

func hasLanguageServer(folder string) bool {
	manifest, _ := agentproc.ReadSettings(filepath.Join(folder, ".claude-plugin", "plugin.json"))
	return bytes.Contains(manifest, []byte(`"lspServers"`)) || paths.Exists(filepath.Join(folder, ".lsp.json"))
}
