package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// projectFolders are those of the system's folders in which people also keep their projects.
var projectFolders = []string{"/opt", "/usr/src", "/usr/local/src"}

// otherProjects lists the jobs' folders and the git checkouts in projectFolders. It leaves out the toolchains, and what
// is named for the run. Both are real paths.
func otherProjects(jobFolders, toolchains, named []string) (projects []string) {
	isRelative := func(dir string) bool { return !filepath.IsAbs(dir) }
	jobs := resolveAll(slices.DeleteFunc(slices.Clone(jobFolders), isRelative))
	for _, folder := range resolveAll(projectFolders) {
		for _, pattern := range []string{"*/.git", "*/*/.git"} {
			// The patterns are valid.
			marks, _ := fs.Glob(os.DirFS(folder), pattern)
			for _, mark := range marks {
				// A tool that was installed by cloning it may need any of its files.
				checkout, _ := resolve(filepath.Join(folder, filepath.Dir(mark)))
				if paths.Within(folder, checkout) && checkout != folder && len(within(checkout, toolchains)) == 0 {
					projects = append(projects, checkout)
				}
			}
		}
		isWhole := func(dir string) bool { return dir == folder }
		projects = append(projects, slices.DeleteFunc(within(folder, jobs), isWhole)...)
	}
	return slices.DeleteFunc(projects, func(project string) bool {
		// The first that is named is the job's folder, which may be a part of its checkout.
		holdsJob := len(named) > 0 && paths.Within(project, named[0])
		return holdsJob || paths.WithinAny(toolchains, project) || paths.WithinAny(named, project)
	})
}

// wholePaths is machinePaths without the hidden projects. A folder that holds one is given as its other entries.
func (l *layout) wholePaths() (whole []string) {
	var hidden []string
	for _, mount := range l.mounts {
		if mount.Kind == box.Hidden {
			hidden = append(hidden, mount.Path)
		}
	}
	for waiting := l.machinePaths(); len(waiting) > 0; waiting = waiting[1:] {
		switch path := waiting[0]; {
		case len(within(path, hidden)) == 0:
			whole = append(whole, path)
		case !slices.Contains(hidden, path):
			// What cannot be listed cannot be read either.
			entries, _ := os.ReadDir(path)
			for _, entry := range entries {
				waiting = append(waiting, filepath.Join(path, entry.Name()))
			}
		}
	}
	return whole
}
