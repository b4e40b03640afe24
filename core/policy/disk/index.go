package disk

import (
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// Index tells what git has for the files of one checkout. git is asked only once there is a question. A nil Index
// tracks nothing.
type Index struct {
	root  string
	names func() []string
}

// IndexOf gives the index of the checkout at root, or nil if root is empty.
func IndexOf(root string) *Index {
	if root == "" {
		return nil
	}
	return &Index{root: root, names: sync.OnceValue(func() []string {
		// If git cannot say, nothing counts as tracked.
		names, _ := new(TrackedFiles).In(root)
		return names
	})}
}

// TracksWithin reports whether git tracks a file at or below a real path.
func (i *Index) TracksWithin(name string) bool {
	return i != nil && slices.ContainsFunc(i.names(), func(tracked string) bool { return paths.Within(name, tracked) })
}

// Content gives what git has staged for a file.
func (i *Index) Content(name string) (content []byte, isTracked bool) {
	if !i.TracksWithin(name) {
		return nil, false
	}
	relative, _ := paths.Below(i.root, name)
	fields, ok := AskGit(i.root, "cat-file", "blob", ":0:"+filepath.ToSlash(relative))
	return []byte(strings.Join(fields, "\x00")), ok
}

// IgnoredFolders lists the outermost folders below dir that git ignores.
func IgnoredFolders(dir string) (folders []string) {
	names, _ := AskGit(dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for _, name := range names {
		if strings.HasSuffix(name, "/") && name != "./" {
			folders = append(folders, filepath.Join(dir, name))
		}
	}
	return folders
}
