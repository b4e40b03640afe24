package disk

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// ignoreFiles are the files that ripgrep honours, from the lowest precedence to the highest.
var ignoreFiles = [...]string{".gitignore", ".ignore", ".rgignore"}

type ignoreFile struct {
	dir   string
	globs []Glob
}

// ignores are the ignore files that apply in one folder. files has a list for each of ignoreFiles, ordered from the
// outermost folder inward.
type ignores struct {
	files  [len(ignoreFiles)][]ignoreFile
	inRepo bool
}

// ignoresAbove collects the ignore files of the folders above dir.
func ignoresAbove(dir string) ignores {
	parent := filepath.Dir(dir)
	if parent == dir {
		return ignores{}
	}
	has := func(name string) bool { return paths.HasEntry(filepath.Join(parent, name)) }
	return ignoresAbove(parent).adding(parent, has)
}

// entering adds the ignore files of dir, whose entries have already been read.
func (i ignores) entering(dir string, found []fs.DirEntry) ignores {
	return i.adding(dir, func(name string) bool {
		return slices.ContainsFunc(found, func(item fs.DirEntry) bool { return item.Name() == name })
	})
}

// adding adds the ignore files of dir. A .gitignore counts only within a repository, and not within another
// repository nested in it.
func (i ignores) adding(dir string, has func(name string) bool) ignores {
	if has(".git") {
		i.inRepo, i.files[0] = true, nil
	}
	for kind, name := range ignoreFiles {
		if (kind > 0 || i.inRepo) && has(name) {
			i.files[kind] = append(slices.Clip(i.files[kind]), ignoreFile{dir, readGlobs(filepath.Join(dir, name))})
		}
	}
	return i
}

func readGlobs(name string) (globs []Glob) {
	for line := range strings.Lines(ReadSmall(name)) {
		if line = strings.TrimRight(line, " \r\n"); line != "" && line[0] != '#' {
			globs = append(globs, ParseGlob(line))
		}
	}
	return globs
}

// choose asks the ignore files in order of precedence. The first that has a matching line decides.
func (i ignores) choose(entry *Entry) Choice {
	for kind := len(i.files) - 1; kind >= 0; kind-- {
		for _, file := range slices.Backward(i.files[kind]) {
			if choice := file.choose(entry); choice != Undecided {
				return choice
			}
		}
	}
	return Undecided
}

// choose gives the decision of the last line that matches.
func (f ignoreFile) choose(entry *Entry) Choice {
	rel, _ := paths.Below(f.dir, entry.Path)
	last := entry.Name[len(entry.Name)-1]
	for i := range slices.Backward(f.globs) {
		glob := &f.globs[i]
		switch {
		case !glob.pattern.mayEndWith(last) || !glob.Matches(rel, entry):
		case glob.Negated:
			return Take
		default:
			return Skip
		}
	}
	return Undecided
}
