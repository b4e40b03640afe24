package sandbox

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// tempPath is where a box has the run's temporary folder.
const tempPath = "/tmp"

// boxMade are the folders that every box makes for itself, so that no rule shows the machine's.
var boxMade = []string{"/proc", "/dev"}

// layout gathers the mounts of one box. Add what is writable first, then what is read-only, and guards last.
type layout struct {
	mounts []box.Mount
	// runWritable are the machine's paths that the run can change. A link in them leads nowhere, since the run may
	// have planted it for a later one.
	runWritable []string
	// repository is the top of the job's repository, which may lie above its folder. It is empty if there is none.
	repository string
	// data is the real path of Veglia's data folder. A guard will hide it, so what is shown in it needs its own mount.
	data string
}

// show shows a file or folder of the machine at its own path, if it exists and is not shown so already.
func (l *layout) show(kind box.Kind, path string) {
	if !filepath.IsAbs(path) {
		return
	}
	resolved, links := resolve(path)
	isBoxMade := slices.ContainsFunc(boxMade, func(folder string) bool { return paths.Within(folder, resolved) })
	switch {
	case l.anyPlanted(links) || !paths.ExistsItself(resolved) || isBoxMade:
		return
	case resolved == "/":
		l.showEntries(kind, resolved)
		return
	}
	l.link(links)
	above := l.deciding(resolved)
	isException := paths.Within(l.data, resolved) && !paths.Within(l.data, above.Path)
	if !showsMachine(above) || kind == box.Writable && above.Kind == box.ReadOnly || isException {
		l.mounts = append(l.mounts, box.Mount{Kind: kind, Path: resolved, Source: resolved})
	}
}

// showEntries shows what is in the root, which a box cannot show whole.
func (l *layout) showEntries(kind box.Kind, folder string) {
	// What cannot be listed is not shown.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if path := filepath.Join(folder, entry.Name()); path != tempPath {
			l.show(kind, path)
		}
	}
}

func (l *layout) link(links []box.Mount) {
	for _, link := range links {
		if !slices.Contains(l.mounts, link) {
			l.mounts = append(l.mounts, link)
		}
	}
}

// put shows one of the sandbox's own files or folders at another path.
func (l *layout) put(kind box.Kind, path, source string) {
	l.mounts = append(l.mounts, box.Mount{Kind: kind, Path: path, Source: source})
}

// guard hides a real path or makes it read-only, if the box would otherwise show it so.
func (l *layout) guard(kind box.Kind, path string) {
	above := l.deciding(path)
	if showsMachine(above) && (kind == box.Hidden || above.Kind != box.ReadOnly) {
		l.mounts = append(l.mounts, box.Mount{Kind: kind, Path: path, Guard: true, Watch: true})
	}
}

// guardAll guards paths, the shorter first, since a guard makes those below it needless.
func (l *layout) guardAll(kind box.Kind, all []string) {
	for _, path := range slices.Sorted(slices.Values(all)) {
		l.guard(kind, path)
	}
}

// replace shows a file of the sandbox's own in place of one of the machine's, read-only.
func (l *layout) replace(path, source string) {
	if showsMachine(l.deciding(path)) {
		l.mounts = append(l.mounts, box.Mount{Kind: box.ReadOnly, Path: path, Source: source, Guard: true, Watch: true})
	}
}

// deciding gives the mount that decides about a real path. Its Kind is empty if there is none.
func (l *layout) deciding(path string) (found box.Mount) {
	for _, mount := range l.mounts {
		if mount.Kind != box.Link && len(mount.Path) >= len(found.Path) && paths.Within(mount.Path, path) {
			found = mount
		}
	}
	return found
}

// showsMachine reports whether a mount shows the machine's files at their own paths.
func showsMachine(mount box.Mount) bool {
	switch mount.Kind {
	case box.Overlay:
		return mount.Lower == mount.Path
	case box.ReadOnly, box.Writable:
		return mount.Source == mount.Path || mount.Source == ""
	default:
		return false
	}
}

func (l *layout) isRunWritable(path string) bool { return paths.WithinAny(l.runWritable, path) }

// anyPlanted reports whether a run may have made one of the links.
func (l *layout) anyPlanted(links []box.Mount) bool {
	return slices.ContainsFunc(links, func(link box.Mount) bool { return l.isRunWritable(link.Path) })
}

// within gives those of the paths that are in a folder.
func within(folder string, all []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(path string) bool { return !paths.Within(folder, path) })
}

// machinePaths lists the real paths that are shown.
func (l *layout) machinePaths() (shown []string) {
	for _, mount := range l.mounts {
		if showsMachine(mount) {
			shown = append(shown, mount.Path)
		}
	}
	return shown
}

// foldersInTemp lists the folders directly in the temporary one that have mounts further down.
func (l *layout) foldersInTemp() (folders []string) {
	for _, mount := range l.mounts {
		folder := mount.Path
		for paths.Within(tempPath, filepath.Dir(folder)) && filepath.Dir(folder) != tempPath {
			folder = filepath.Dir(folder)
		}
		if folder != mount.Path && !slices.Contains(folders, folder) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// reserve puts an empty folder under the other mounts at each path.
func (l *layout) reserve(folders []string) {
	for _, folder := range folders {
		if l.deciding(folder).Path != folder {
			l.mounts = append(l.mounts, box.Mount{Kind: box.Hidden, Path: folder})
		}
	}
}
