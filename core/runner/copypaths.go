package runner

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/runlog"
)

// forOwner gives a text with the owner's paths in place of the private copy's. Only the log has the real ones.
func (r *run) forOwner(text string) string { return r.evaluator.place.AsOriginal(text) }

// lineOf gives an action as one short line for the owner.
func (r *run) lineOf(action core.Action) string {
	return r.secrets.line(r.forOwner(runlog.Describe(action)))
}

// inCopy gives the private copy's path for an absolute one in the owner's checkout, and any other as it is.
func (r *run) inCopy(path string) string {
	own := disk.CopyAt(r.evaluator.place)
	// The file itself may be a link in the checkout, and something else in the copy.
	if resolved := filepath.Join(disk.Real(filepath.Dir(path)), filepath.Base(path)); own.IsOriginal(resolved) {
		return own.InCopy(resolved)
	}
	return path
}

// relativePaths makes the paths in a command's output start at the job's folder. Neither the owner nor the agent can
// use those of the copy in which verify ran.
func relativePaths(in *copies.Copy) *strings.Replacer {
	dir, place := in.Dir()+string(filepath.Separator), in.Place()
	return strings.NewReplacer("file://"+dir, "", dir, "", place.Root, place.Original)
}

// asOriginal gives an action with the owner's paths in place of a private copy's. The text that an edit writes stays.
func asOriginal(place core.CopyPlace, action core.Action) core.Action {
	if place.IsZero() {
		return action
	}
	action.Dir, action.Command = place.AsOriginal(action.Dir), place.AsOriginal(action.Command)
	action.Input, action.Paths = place.AsOriginal(action.Input), withTexts(action.Paths, place.AsOriginal)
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
		servers[i].Args, servers[i].Env = withTexts(server.Args, inCopy), withTexts(server.Env, inCopy)
	}
	return servers
}
