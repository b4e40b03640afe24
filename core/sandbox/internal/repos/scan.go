package repos

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// maxContent bounds what is remembered of a file. A larger one is known by its size and time, and cannot be put back.
const maxContent = 1 << 20

// steeringNames are the files and folders in a git folder that say which programs git runs, or where it finds its
// settings, objects and remotes.
var steeringNames = []string{
	"config", "config.worktree", "commondir", "gitdir", "hooks", "info/attributes", "objects/info/alternates",
	"remotes", "branches",
}

// These belong to an unfinished rebase or cherry-pick, and can name a program for when it is continued.
const (
	rebaseSteps    = "rebase-merge/git-rebase-todo"
	rebaseStrategy = "rebase-merge/strategy"
	pickOptions    = "sequencer/opts"
)

// file is anything but a folder.
type file struct {
	Mode fs.FileMode `json:"mode"`
	// Content is a link's text, or that of a regular file that is not too large.
	Content []byte `json:"content,omitempty"`
	// Size and Changed are set for any other file.
	Size    int64 `json:"size,omitempty"`
	Changed int64 `json:"changed,omitempty"`
}

func (f file) isLink() bool { return f.Mode&fs.ModeSymlink != 0 }

// isText reports whether this is a regular file whose content is known.
func (f file) isText() bool { return f.Mode.IsRegular() && f.Changed == 0 }

func (f file) equals(other file) bool {
	return f.Mode == other.Mode && bytes.Equal(f.Content, other.Content) && f.Size == other.Size &&
		f.Changed == other.Changed
}

// scanned is what steers git in a snapshot's areas, at one moment.
type scanned struct {
	snapshot *Snapshot
	files    map[string]file
	// gitDirs are the folders that git could take for a repository's, and roots those that have a .git.
	gitDirs, roots []string
}

func (s *Snapshot) scan() *scanned {
	seen := &scanned{snapshot: s, files: s.scanNamed()}
	for _, area := range s.Areas {
		seen.visit(area, "")
	}
	return seen
}

// visit goes through a folder, which is in the git folder gitDir unless that is empty. It follows no link.
func (c *scanned) visit(folder, gitDir string) {
	entries, restore := list(folder)
	defer restore()
	if c.isGitDir(folder, entries) {
		gitDir, c.gitDirs = folder, append(c.gitDirs, folder)
	}
	for _, entry := range entries {
		// Names are compared without case, as macOS does.
		isDotGit := strings.EqualFold(entry.Name(), ".git")
		if !isDotGit && !entry.IsDir() && gitDir == "" {
			continue
		}
		path := filepath.Join(folder, entry.Name())
		if isDotGit {
			c.roots = append(c.roots, folder)
		}
		switch {
		case entry.IsDir():
			if !slices.Contains(c.snapshot.Hidden, path) {
				c.visit(path, gitDir)
			}
		case isDotGit, c.steers(gitDir, path, entry):
			record(c.files, path)
		}
	}
}

func (c *scanned) isGitDir(folder string, entries []fs.DirEntry) bool {
	has := func(name string) bool {
		return slices.ContainsFunc(entries, func(one fs.DirEntry) bool { return strings.EqualFold(one.Name(), name) })
	}
	return strings.EqualFold(filepath.Base(folder), ".git") || slices.Contains(c.snapshot.GitDirs, folder) ||
		has("HEAD") && (has("commondir") || has("objects") && has("refs"))
}

func (c *scanned) steers(gitDir, path string, entry fs.DirEntry) bool {
	name := nameIn(gitDir, path)
	if entry.Type()&fs.ModeSymlink != 0 {
		// Git writes through a link, to its logs for one. In a folder that only looks like a repository's, the links
		// are some project's.
		isOwners := isInDotGit(gitDir) || slices.Contains(c.snapshot.GitDirs, gitDir)
		if isOwners || slices.Contains([]string{"info", "objects", "logs", "rebase-merge", "sequencer"}, name) {
			return true
		}
	}
	return paths.WithinAny(steeringNames, name) && !strings.HasSuffix(name, ".sample") ||
		name == rebaseSteps || name == rebaseStrategy || name == pickOptions
}

// isInDotGit reports whether a path is at or below a .git, which no commit can hold.
func isInDotGit(path string) bool { return strings.Contains(strings.ToLower(path)+"/", "/.git/") }

func nameIn(gitDir, path string) string {
	return strings.ToLower(strings.TrimPrefix(path, gitDir+"/"))
}

// gitDirOf gives the innermost git folder that holds a path, or "".
func (c *scanned) gitDirOf(path string) (found string) {
	for _, gitDir := range slices.Concat(c.gitDirs, c.snapshot.GitDirs) {
		if len(gitDir) > len(found) && gitDir != path && paths.Within(gitDir, path) {
			found = gitDir
		}
	}
	return found
}

// repositories lists what the scan found, those with a checkout first.
func (c *scanned) repositories() (all []Repository) {
	for _, root := range c.roots {
		if one, ok := checkedOutAt(root); ok && slices.Contains(c.gitDirs, one.GitDir) {
			all = append(all, one)
		}
	}
	for _, gitDir := range c.gitDirs {
		if _, err := os.Lstat(filepath.Join(gitDir, "HEAD")); err == nil {
			all = append(all, inFolder(gitDir))
		}
	}
	return all
}

// scanNamed gives the files at and below the snapshot's Named paths, or else the link that stands in the way.
func (s *Snapshot) scanNamed() map[string]file {
	files := map[string]file{}
	var visit func(path string)
	visit = func(path string) {
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			record(files, path)
			return
		}
		entries, restore := list(path)
		defer restore()
		for _, entry := range entries {
			visit(filepath.Join(path, entry.Name()))
		}
	}
	for _, named := range s.Named {
		path := named
		for above := named; len(above) > max(len(s.areaOf(named)), 1); above = filepath.Dir(above) {
			if info, err := os.Lstat(above); err == nil && info.Mode()&fs.ModeSymlink != 0 {
				path = above
			}
		}
		visit(path)
	}
	return files
}

// list reads a folder. Git needs no right to list one, so a run could hide a repository in one that nobody may list:
// such a folder is opened until restore is called.
func list(folder string) (entries []fs.DirEntry, restore func()) {
	entries, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrPermission) {
		if info, err := os.Lstat(folder); err == nil && info.IsDir() && os.Chmod(folder, info.Mode()|0o500) == nil {
			entries, _ = os.ReadDir(folder)
			return entries, func() { _ = os.Chmod(folder, info.Mode()) }
		}
	}
	// What is gone, or is another user's, holds nothing of the run's.
	return entries, func() {}
}

func record(files map[string]file, path string) {
	info, err := os.Lstat(path)
	if err != nil {
		return
	}
	found := file{Mode: info.Mode()}
	var text string
	if found.isLink() {
		text, err = os.Readlink(path)
	} else {
		text, err = git.ReadFile(path, maxContent)
	}
	if found.Content = []byte(text); err != nil {
		found.Size, found.Changed = info.Size(), max(info.ModTime().UnixNano(), 1)
	}
	files[path] = found
}
