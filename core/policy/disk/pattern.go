package disk

import (
	"path"
	"regexp"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"mvdan.cc/sh/v3/pattern"
)

// Pattern is a glob of a rule or an ignore file, in which only a double star matches a slash. It keeps the glob's
// literal start and end, which rule out most names of a large tree without matching the glob.
type Pattern struct{ glob, start, end string }

// NewPattern prepares a glob.
func NewPattern(glob string) Pattern {
	const special = `*?[]{}\`
	first := strings.IndexAny(glob, special)
	if first < 0 {
		return Pattern{glob, glob, glob}
	}
	// A double star can also match no folder at all, so the slash beside a wildcard may be absent.
	start := strings.TrimSuffix(glob[:first], "/")
	end := strings.TrimPrefix(glob[strings.LastIndexAny(glob, special)+1:], "/")
	return Pattern{glob, start, end}
}

// Matches reports whether the glob matches all of a path with forward slashes.
func (p *Pattern) Matches(name string) bool {
	return strings.HasSuffix(name, p.end) && strings.HasPrefix(name, p.start) &&
		doublestar.MatchUnvalidated(p.glob, name)
}

func (p *Pattern) mayEndWith(last byte) bool { return p.end == "" || p.end[len(p.end)-1] == last }

// MayMatchWithin is false if the glob surely matches no part of the path.
func (p *Pattern) MayMatchWithin(name string) bool {
	return strings.Contains(name, p.end) && strings.Contains(name, p.start)
}

// Matcher compiles a pattern of find, grep or git, in which a star also matches dots and slashes.
// It returns nil for a pattern that it does not understand.
func Matcher(glob string) func(name string) bool {
	if !strings.ContainsAny(glob, `[/\`) {
		return func(name string) bool {
			matched, _ := path.Match(glob, strings.ReplaceAll(name, "/", "\x00"))
			return matched
		}
	}
	source, err := pattern.Regexp(glob, pattern.EntireString)
	if err != nil {
		return nil
	}
	compiled, err := regexp.Compile(source)
	if err != nil {
		return nil
	}
	return compiled.MatchString
}
