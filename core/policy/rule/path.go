package rule

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Anchors are the folders from which the paths of rules start. Both are real paths.
type Anchors struct {
	Dir, Home string
	Case      disk.Case
}

// Path is a Read or Edit rule, ready to be matched against the keys of absolute paths.
type Path struct {
	Rule
	// bases are the fixed start of the pattern, in each of its meanings, and glob is the rest.
	bases   []string
	glob    string
	pattern disk.Pattern
	// anyDepth marks a bare name, which counts in every folder.
	anyDepth bool
	// outside says that it also counts outside its base.
	outside bool
}

// Allowing prepares an allow rule in its narrowest meaning: it stays in the job's folder unless it
// says otherwise, and no link within that folder leads it out.
func (r Rule) Allowing(anchors Anchors) Path {
	base, p := r.locate(anchors)
	if !paths.Within(anchors.Dir, base) {
		p.bases = append(p.bases, anchors.Case.Key(disk.Real(base)))
	}
	return p
}

// Forbidding prepares a prohibition in its widest meaning: "/x" is also absolute, a bare name
// counts everywhere, and links are followed.
func (r Rule) Forbidding(anchors Anchors) Path {
	base, p := r.locate(anchors)
	p.outside = p.anyDepth || r.Spec == ""
	meanings := []string{base}
	if strings.HasPrefix(r.Spec, "/") {
		absolute, _ := split(path.Clean(r.Spec))
		meanings = append(meanings, filepath.FromSlash(absolute))
	}
	for _, meaning := range meanings {
		p.bases = append(p.bases, anchors.Case.Key(meaning), anchors.Case.Key(disk.Real(meaning)))
	}
	slices.Sort(p.bases[1:])
	p.bases = slices.Compact(p.bases)
	return p
}

func (r Rule) locate(anchors Anchors) (base string, p Path) {
	spec, start := strings.TrimSuffix(r.Spec, "/"), anchors.Dir
	name := strings.TrimPrefix(spec, "**/")
	switch {
	case strings.HasPrefix(r.Spec, "//"):
		start = filepath.VolumeName(start) + string(filepath.Separator)
	case spec == "~" || strings.HasPrefix(spec, "~/"):
		start, spec = anchors.Home, spec[1:]
	case filepath.VolumeName(spec) != "":
		start, spec = filepath.VolumeName(spec)+string(filepath.Separator), spec[len(filepath.VolumeName(spec)):]
	case name != spec || !strings.Contains(spec, "/") && strings.Trim(spec, ".") != "":
		p = r.at(start, name, anchors.Case)
		p.anyDepth = true
		return start, p
	}
	fixed, glob := split(spec)
	base = filepath.Join(start, fixed)
	return base, r.at(base, glob, anchors.Case)
}

func (r Rule) at(base, glob string, keys disk.Case) Path {
	return Path{Rule: r, bases: []string{keys.Key(base)}, glob: keys.Key(glob), pattern: disk.NewPattern(keys.Key(glob))}
}

func hasWildcards(spec string) bool { return strings.ContainsAny(spec, `*?[{\`) }

// split cuts a pattern before its first part with a wildcard.
func split(spec string) (fixed, glob string) {
	if !hasWildcards(spec) {
		return spec, ""
	}
	return doublestar.SplitPattern(spec)
}

// Matches reports whether the rule names the path or a folder above it.
func (p *Path) Matches(key string) bool {
	for _, base := range p.bases {
		if rest, ok := paths.Below(base, key); ok {
			if p.matchesBelow(rest) {
				return true
			}
			if p.anyDepth {
				return false
			}
		}
	}
	return p.outside && p.matchesBelow(strings.TrimPrefix(key, "/"))
}

func (p *Path) matchesBelow(rest string) bool {
	if p.glob == "" || p.glob == "**" {
		return true
	}
	for more := rest != "" && p.pattern.MayMatchWithin(rest); more; {
		for end := len(rest); end > 0; end = strings.LastIndexByte(rest[:end], '/') {
			if p.pattern.Matches(rest[:end]) {
				return true
			}
		}
		_, rest, more = strings.Cut(rest, "/")
		more = more && p.anyDepth
	}
	return false
}

// Spelled gives the keys of the one path that the rule spells out, if it does.
func (p *Path) Spelled() []string {
	switch {
	case p.Spec == "" || p.glob != "" && hasWildcards(p.Spec):
		return nil
	case p.anyDepth:
		return []string{path.Join(p.bases[0], p.glob)}
	}
	return p.bases
}

// Patterns gives the rule's meanings as absolute patterns, or as one bare name. A rule for a whole
// tool has none.
func (p *Path) Patterns() (patterns []string) {
	switch {
	case p.Spec == "":
		return nil
	case p.anyDepth:
		return []string{p.Spec}
	}
	for _, base := range p.bases {
		patterns = append(patterns, "/"+path.Join(Absolute(base), p.glob))
	}
	return patterns
}

// Absolute writes a path as a pattern that starts at the root, with one leading slash.
func Absolute(name string) string {
	if volume := filepath.VolumeName(name); len(volume) == len("C:") {
		name = "/" + strings.ToLower(volume[:1]) + name[len(volume):]
	}
	return strings.NewReplacer("*", `\*`, "[", `\[`, "]", `\]`).Replace(filepath.ToSlash(name))
}
