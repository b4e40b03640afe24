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

// Anchors are the folders from which the paths in rules start: the job's, and the home folder. Both are real paths.
type Anchors struct {
	Dir, Home string
	Case      disk.Case
	// Copy is the private copy that Dir is in. A rule then means for its files what it means for the owner's.
	Copy disk.Copy
}

// Path is a Read or Edit rule, ready to be matched against the keys of absolute paths.
type Path struct {
	Rule
	// bases are the keys of the folders at which the pattern's literal start may lie, and glob is the rest of it.
	bases   []string
	glob    string
	pattern disk.Pattern
	// anyDepth says that the rule is a bare name, such as .env, which matches in every folder below the base.
	anyDepth bool
	// outside says that the rule also matches outside its bases.
	outside bool
	// copy translates keys. The bases are never in it.
	copy disk.Copy
}

// NarrowPath prepares an allow rule. It stays in the job's folder unless it names another place, and a link within
// that folder does not extend it to the link's target.
func (r Rule) NarrowPath(anchors Anchors) Path {
	base, p := r.locate(anchors)
	if !paths.Within(anchors.Copy.InOriginal(anchors.Dir), base) {
		p.bases = append(p.bases, anchors.Case.Key(anchors.Copy.InOriginal(disk.Real(base))))
	}
	return p
}

// ExactPath gives the allow rule for one absolute path, whatever characters it has.
func ExactPath(tool, name string, anchors Anchors) Path {
	return Rule{Tool: tool, Spec: "/" + Absolute(name)}.at(name, "", anchors)
}

// WidePath prepares a prohibition. "/x" means both x in the job's folder and the absolute path, a bare name matches
// everywhere, and the target of a link is covered too.
func (r Rule) WidePath(anchors Anchors) Path {
	base, p := r.locate(anchors)
	p.outside = p.anyDepth || r.Spec == ""
	meanings := []string{base}
	if strings.HasPrefix(r.Spec, "/") {
		absolute, _ := split(path.Clean(r.Spec))
		meanings = append(meanings, filepath.FromSlash(absolute))
	}
	for _, meaning := range meanings {
		p.bases = append(p.bases, anchors.Case.Key(meaning), anchors.Case.Key(disk.Real(meaning)))
		if inCopy := anchors.Copy.InCopy(meaning); inCopy != meaning {
			p.bases = append(p.bases, anchors.Case.Key(anchors.Copy.InOriginal(disk.Real(inCopy))))
		}
	}
	slices.Sort(p.bases[1:])
	p.bases = slices.Compact(p.bases)
	return p
}

// locate finds where the pattern starts. As in Claude Code, "//" is the root, "~" is the home folder, and anything
// else, even with one leading slash, is in the job's folder.
func (r Rule) locate(anchors Anchors) (base string, p Path) {
	spec, start := strings.TrimSuffix(r.Spec, "/"), anchors.Copy.InOriginal(anchors.Dir)
	name := strings.TrimPrefix(spec, "**/")
	switch {
	case strings.HasPrefix(r.Spec, "//"):
		start = filepath.VolumeName(start) + string(filepath.Separator)
	case spec == "~" || strings.HasPrefix(spec, "~/"):
		start, spec = anchors.Home, spec[1:]
	case filepath.VolumeName(spec) != "":
		start, spec = filepath.VolumeName(spec)+string(filepath.Separator), spec[len(filepath.VolumeName(spec)):]
	case name != spec || !strings.Contains(spec, "/") && strings.Trim(spec, ".") != "":
		p = r.at(start, name, anchors)
		p.anyDepth = true
		return start, p
	}
	fixed, glob := split(spec)
	// The agent's own settings in a copy give paths there.
	base = anchors.Copy.InOriginal(filepath.Join(start, fixed))
	return base, r.at(base, glob, anchors)
}

func (r Rule) at(base, glob string, anchors Anchors) Path {
	keys := anchors.Case
	glob = keys.Key(glob)
	return Path{
		Rule: r, bases: []string{keys.Key(base)}, glob: glob, pattern: disk.NewPattern(glob),
		copy: anchors.Copy.Keys(keys),
	}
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
	key = p.copy.InOriginal(key)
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

// matchesBelow tries the glob on a path relative to the base and on each folder above it. With anyDepth it repeats
// that with the leading folders removed one by one.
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

// ExactKeys gives the keys of the one path that a rule without wildcards names. Any other rule has none.
func (p *Path) ExactKeys() []string {
	switch {
	case p.Spec == "" || p.glob != "" && hasWildcards(p.Spec):
		return nil
	case p.anyDepth:
		return []string{p.copy.InCopy(path.Join(p.bases[0], p.glob))}
	}
	return p.Bases()
}

// Bases gives the keys of the files and folders that hold what the rule names. The first is as the rule has it. Those
// of a bare name are only the job's folder.
func (p *Path) Bases() []string {
	if !slices.ContainsFunc(p.bases, p.copy.IsOriginal) {
		return p.bases
	}
	bases := slices.Clone(p.bases)
	for i, base := range bases {
		bases[i] = p.copy.InCopy(base)
	}
	return bases
}

// Depth is how many levels below its bases the rule's wildcards go. It is 0 for a rule that names its bases whole, and
// negative where there is no limit.
func (p *Path) Depth() int {
	switch {
	case p.glob == "" || p.glob == "**":
		return 0
	case p.anyDepth || strings.Contains(p.glob, "**"):
		return -1
	}
	return strings.Count(p.glob, "/") + 1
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
		if p.copy.IsOriginal(base) {
			patterns = append(patterns, "/"+path.Join(Absolute(p.copy.InCopy(base)), p.glob))
		} else if way, isAbove := paths.Below(base, p.copy.Original); isAbove {
			for _, rest := range remainders(strings.Split(p.glob, "/"), strings.Split(way, "/")) {
				patterns = append(patterns, "/"+path.Join(Absolute(p.copy.Root), rest))
			}
		}
	}
	return patterns
}

// remainders gives what is left of a glob, in each way that its first parts can match some folders.
func remainders(glob, folders []string) (rests []string) {
	switch {
	case len(glob) == 0 || len(folders) == 0 || glob[0] == "":
		return []string{path.Join(glob...)}
	case glob[0] == "**":
		return append(remainders(glob, folders[1:]), remainders(glob[1:], folders)...)
	case doublestar.MatchUnvalidated(glob[0], folders[0]):
		return remainders(glob[1:], folders[1:])
	}
	return nil
}

// Absolute writes an absolute path as a pattern with one leading slash and its wildcards escaped. A Windows drive C:
// becomes /c.
func Absolute(name string) string {
	if volume := filepath.VolumeName(name); len(volume) == len("C:") {
		name = "/" + strings.ToLower(volume[:1]) + name[len(volume):]
	}
	return strings.NewReplacer("*", `\*`, "[", `\[`, "]", `\]`).Replace(filepath.ToSlash(name))
}
