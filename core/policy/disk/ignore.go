package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// Glob is one line of an ignore file, or one of ripgrep's globs.
type Glob struct {
	pattern Pattern
	// Negated is set by a leading "!".
	Negated bool
	// Anchored says that it is matched against a whole path, and not against a name.
	Anchored bool
	dirOnly  bool
}

// ParseGlob reads a pattern in gitignore's syntax.
func ParseGlob(line string) Glob {
	var glob Glob
	line, glob.Negated = strings.CutPrefix(line, "!")
	line, glob.dirOnly = strings.CutSuffix(line, "/")
	if name, anywhere := strings.CutPrefix(line, "**/"); anywhere && !strings.Contains(name, "/") {
		line = name
	}
	if strings.HasSuffix(line, "/**") {
		line += "/*"
	}
	glob.Anchored, glob.pattern = strings.Contains(line, "/"), NewPattern(strings.TrimPrefix(line, "/"))
	return glob
}

// Matches reports whether the glob names an entry, whose path from the glob's folder is rel.
func (g *Glob) Matches(rel string, entry *Entry) bool {
	if !g.Anchored {
		rel = entry.Name
	}
	return (entry.IsDir || !g.dirOnly) && g.pattern.Matches(filepath.ToSlash(rel))
}

// ignoreFiles are ripgrep's, from the weakest to the strongest.
var ignoreFiles = [...]string{".gitignore", ".ignore", ".rgignore"}

type ignoreFile struct {
	dir   string
	globs []Glob
}

// ignores are the ignore files in force in one folder: of each kind, from the top down.
type ignores struct {
	files  [len(ignoreFiles)][]ignoreFile
	inRepo bool
}

func ignoresAbove(dir string) ignores {
	parent := filepath.Dir(dir)
	if parent == dir {
		return ignores{}
	}
	return ignoresAbove(parent).adding(parent, func(name string) bool { return exists(filepath.Join(parent, name)) })
}

func (i ignores) entering(dir string, found []fs.DirEntry) ignores {
	return i.adding(dir, func(name string) bool {
		return slices.ContainsFunc(found, func(item fs.DirEntry) bool { return item.Name() == name })
	})
}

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
	for line := range strings.Lines(Peek(name)) {
		if line = strings.TrimRight(line, " \r\n"); line != "" && line[0] != '#' {
			globs = append(globs, ParseGlob(line))
		}
	}
	return globs
}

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

func (f ignoreFile) choose(entry *Entry) Choice {
	rel, _ := paths.Below(f.dir, entry.Path)
	last := entry.Name[len(entry.Name)-1]
	for i := range slices.Backward(f.globs) {
		switch glob := &f.globs[i]; {
		case !glob.pattern.mayEndWith(last) || !glob.Matches(rel, entry):
		case glob.Negated:
			return Take
		default:
			return Skip
		}
	}
	return Undecided
}

// Peek gives the text of a small, regular file, and nothing for any other.
func Peek(name string) string {
	const small = 1 << 20
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() || info.Size() > small {
		return ""
	}
	text, _ := os.ReadFile(name)
	return string(text)
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}
