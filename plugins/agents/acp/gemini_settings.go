package acp

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// geminiSettings are the owner's settings, with the MCP servers of their extensions added.
type geminiSettings struct {
	Security struct {
		Auth struct{ SelectedType string }
	}
	MCP        struct{ Allowed, Excluded []string }
	MCPServers map[string]geminiServer
	// extensions are the folders of those that are enabled.
	extensions []string
	// allPrograms names every server that has a command, enabled or not.
	allPrograms []string
}

type geminiServer struct {
	Command, Cwd string
	Args         []string
	Env          map[string]string
	// extension is the folder of the extension that brings the server, if one does.
	extension string
}

func readGeminiSettings(profile sdk.Profile, dir string) geminiSettings {
	home := geminiHome(profile)
	settings := geminiSettings{MCPServers: map[string]geminiServer{}}
	var enablement map[string]struct{ Overrides []string }
	decodeGemini(filepath.Join(home, "extensions", "extension-enablement.json"), &enablement)
	names, _ := fs.Glob(os.DirFS(filepath.Join(home, "extensions")), "*") // The pattern is well formed.
	for _, name := range names {
		// A linked extension stays where the owner wrote it.
		folder := filepath.Join(home, "extensions", name)
		var install struct{ Type, Source string }
		if decodeGemini(filepath.Join(folder, ".gemini-extension-install.json"), &install); install.Type == "link" {
			folder = install.Source
		}
		var extension struct {
			Name       string
			MCPServers map[string]geminiServer
		}
		decodeGemini(filepath.Join(folder, "gemini-extension.json"), &extension)
		settings.allPrograms = append(settings.allPrograms, programNames(extension.MCPServers)...)
		if extension.Name == "" || !isEnabled(enablement[extension.Name].Overrides, dir) {
			continue
		}
		settings.extensions = append(settings.extensions, folder)
		for name, server := range extension.MCPServers {
			server.extension = folder
			settings.MCPServers[name] = server
		}
	}
	decodeGemini(filepath.Join(home, "settings.json"), &settings)
	settings.allPrograms = append(settings.allPrograms, programNames(settings.MCPServers)...)
	maps.DeleteFunc(settings.MCPServers, func(name string, _ geminiServer) bool {
		return slices.Contains(settings.MCP.Excluded, name) ||
			len(settings.MCP.Allowed) > 0 && !slices.Contains(settings.MCP.Allowed, name)
	})
	return settings
}

func programNames(servers map[string]geminiServer) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(servers)), func(name string) bool {
		return servers[name].Command == ""
	})
}

// isEnabled applies an extension's overrides, which are folders such as /home/me/ or !/home/me/code/*. The last that
// matches decides.
func isEnabled(overrides []string, dir string) bool {
	for _, override := range slices.Backward(overrides) {
		folder, isOff := strings.CutPrefix(override, "!")
		folder, hasSubfolders := strings.CutSuffix(folder, "*")
		if dir+"/" == folder || hasSubfolders && strings.HasPrefix(dir+"/", folder) {
			return !isOff
		}
	}
	return true
}

// decodeGemini reads JSON with comments. It leaves a file that is wrong to Gemini CLI, which says what is wrong.
func decodeGemini(path string, into any) {
	_ = agentproc.DecodeSettings(path, into)
}

// programs gives the servers that are not reached by URL, with their variables filled in.
func (g geminiSettings) programs(profile sdk.Profile) (servers []sdk.MCPServer) {
	for _, name := range programNames(g.MCPServers) {
		own := g.MCPServers[name]
		server := sdk.MCPServer{Name: name, Command: own.word(own.Command, profile)}
		for _, arg := range own.Args {
			server.Args = append(server.Args, own.word(arg, profile))
		}
		for _, variable := range slices.Sorted(maps.Keys(own.Env)) {
			server.Env = append(server.Env, variable+"="+own.expand(own.Env[variable], profile))
		}
		servers = append(servers, server)
	}
	return servers
}

// word also makes a path absolute that starts at the server's own folder, since the server will start elsewhere.
func (s geminiServer) word(text string, profile sdk.Profile) string {
	text = s.expand(text, profile)
	path := filepath.Join(s.expand(s.Cwd, profile), text)
	if filepath.IsAbs(path) && strings.ContainsAny(text, "./") && !filepath.IsAbs(text) && paths.Exists(path) {
		return path
	}
	return text
}

// expand leaves a variable that is not set as it was written, as Gemini CLI does.
func (s geminiServer) expand(text string, profile sdk.Profile) string {
	text = strings.NewReplacer("${extensionPath}", s.extension, "${/}", "/", "${pathSeparator}", "/").Replace(text)
	return regexp.MustCompile(`\$(\w+|\{[^}]+\})`).ReplaceAllStringFunc(text, func(use string) string {
		name, fallback, _ := strings.Cut(strings.Trim(use, "${}"), ":-")
		return cmp.Or(profile.Getenv(name), fallback, use)
	})
}
