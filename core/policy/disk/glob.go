package disk

import (
	"path/filepath"
	"strings"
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
