package copies

import (
	"slices"
	"strings"
)

type set map[string]bool

func setOf(items []string) set {
	all := make(set, len(items))
	for _, item := range items {
		all[item] = true
	}
	return all
}

// union is sorted.
func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func (all set) addParents(path string) {
	for path = parentOf(path); path != "" && !all[path]; path = parentOf(path) {
		all[path] = true
	}
}

// covers reports whether the set has a path, or a folder above it.
func (all set) covers(path string) bool {
	for ; path != "" && len(all) > 0; path = parentOf(path) {
		if all[path] {
			return true
		}
	}
	return false
}

// parentOf is empty for what is at the top.
func parentOf(path string) string { return path[:max(strings.LastIndexByte(path, '/'), 0)] }

// listed names the first few of some paths.
func listed(paths []string) string {
	const most = 5
	if len(paths) > most {
		paths = append(slices.Clip(paths[:most]), "…")
	}
	return strings.ToValidUTF8(strings.Join(paths, ", "), "\uFFFD")
}
