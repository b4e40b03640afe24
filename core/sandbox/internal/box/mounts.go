package box

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// byLength sorts mounts so that each comes after those above it.
func byLength(mounts []Mount) []Mount {
	return slices.SortedStableFunc(slices.Values(mounts), func(a, b Mount) int {
		return cmp.Compare(len(a.Path), len(b.Path))
	})
}

// deciding gives the mount that decides about a path, of mounts that are sorted by length.
func deciding(mounts []Mount, path string) Mount {
	for _, mount := range slices.Backward(mounts) {
		if paths.Within(mount.Path, path) {
			return mount
		}
	}
	return Mount{}
}

// narrowed gives mounts that can each be understood alone, by length and with one for each path. A guard allows no more
// than what it covers.
func narrowed(mounts []Mount) (found []Mount) {
	for _, mount := range byLength(mounts) {
		above := deciding(found, mount.Path)
		if mount.Guard {
			mount.NoExec = mount.NoExec || above.NoExec
			if above.Kind == "" || above.isUnreadable() {
				mount.Kind, mount.Source = Hidden, ""
			}
		}
		found = append(slices.DeleteFunc(found, func(other Mount) bool { return other.Path == mount.Path }), mount)
	}
	return found
}

// isUnreadable reports whether the machine's own file at the mount's path must not be read.
func (m Mount) isUnreadable() bool { return m.Kind == Hidden || m.Guard && m.Source != "" }

// innerMounts lists the mounts below a watched guard that are no such guards themselves, as the exceptions that rules
// make are. They come off with that guard. Mounts must be sorted by length.
func innerMounts(mounts []Mount) (inner []Mount) {
	for _, mount := range mounts {
		isAbove := func(other Mount) bool {
			return other.isWatched() && other.Path != mount.Path && paths.Within(other.Path, mount.Path)
		}
		isPlain := mount.Kind == ReadOnly || mount.Kind == Writable || mount.Guard
		if isPlain && !mount.isWatched() && slices.ContainsFunc(mounts, isAbove) &&
			deciding(mounts, mount.Path) == mount {
			inner = append(inner, mount)
		}
	}
	return inner
}

func (m Mount) isWatched() bool { return m.Guard && m.Watch }

// foldersToPin lists the folders above each guard that are inside a writable mount, and are no mounts themselves.
func foldersToPin(mounts []Mount) (folders []string) {
	kinds := map[string]Kind{}
	for _, mount := range mounts {
		kinds[mount.Path] = mount.Kind
	}
	for _, mount := range mounts {
		var between []string
		for folder := mount.Path; mount.Guard && folder != filepath.Dir(folder); {
			switch folder = filepath.Dir(folder); kinds[folder] {
			case "":
				between = append(between, folder)
			case Writable:
				folders, between = append(folders, between...), nil
			default:
				between = nil
			}
		}
	}
	slices.Sort(folders)
	return slices.Compact(folders)
}
