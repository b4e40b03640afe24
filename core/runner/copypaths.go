package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
)

// asOriginal gives an action with the owner's paths in place of a private copy's. The text that an edit writes stays.
func asOriginal(place core.CopyPlace, action core.Action) core.Action {
	if place.IsZero() {
		return action
	}
	action.Dir, action.Command = place.AsOriginal(action.Dir), place.AsOriginal(action.Command)
	action.Input, action.Paths = place.AsOriginal(action.Input), mapped(action.Paths, place.AsOriginal)
	if header, hunks, hasHunks := strings.Cut(action.Diff, "\n@@"); hasHunks {
		action.Diff = place.AsOriginal(header) + "\n@@" + hunks
	}
	return action
}

// serversInCopy gives MCP servers the private copy's folders in place of the owner's, in their arguments and variables.
func serversInCopy(place core.CopyPlace, servers []core.MCPServer) []core.MCPServer {
	own := disk.CopyAt(place)
	inCopy := func(word string) string {
		name := word
		if _, value, isSetting := strings.Cut(word, "="); isSetting && !filepath.IsAbs(word) {
			name = value
		}
		if !filepath.IsAbs(name) {
			return word
		}
		if file := disk.Resolve(name, name); file.IsDir && own.IsOriginal(file.Real) {
			return strings.TrimSuffix(word, name) + own.InCopy(file.Real)
		}
		return word
	}
	servers = slices.Clone(servers)
	for i, server := range servers {
		servers[i].Args, servers[i].Env = mapped(server.Args, inCopy), mapped(server.Env, inCopy)
	}
	return servers
}

func mapped(texts []string, change func(string) string) []string {
	texts = slices.Clone(texts)
	for i, text := range texts {
		texts[i] = change(text)
	}
	return texts
}
