package shell

import (
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// maxFolders is how many possible working folders are told apart.
const maxFolders = 6

// folder is a working folder. In the zero value it is unknown.
type folder struct {
	// shown is what pwd prints, and real is where that leads.
	shown, real string
	// previous is where "cd -" goes, and pushed where popd does.
	previous, pushed string
}

// state is what the shell may be like at one point of a script. It is never changed in place.
type state struct {
	dirs []folder
	// vars holds the variables that the script has set.
	vars map[string]string
	// unreachable says that the script cannot get here. What follows is judged all the same.
	unreachable bool
	// dotGlob says that a star may match a leading dot.
	dotGlob bool
}

// outcome is the state after a command has succeeded, and after it has failed.
type outcome struct {
	ok, failed state
	output     command.Stream
}

func (s state) goesOn() outcome { return outcome{ok: s, failed: s} }

func (o outcome) either() state { return o.ok.or(o.failed) }

func (s state) ended() state {
	s.unreachable = true
	return s
}

func (s state) in(dir folder) state {
	s.dirs = []folder{dir}
	return s
}

func (s state) with(name, value string) state {
	s.vars = maps.Clone(s.vars)
	s.vars[name] = value
	return s
}

// forgetting makes some of the variables unknown.
func (s state) forgetting(forgets func(name string) bool) state {
	s.vars = maps.Clone(s.vars)
	for name := range s.vars {
		if forgets(name) {
			s.vars[name] = word.One
		}
	}
	return s
}

func (s state) equals(other state) bool {
	return s.dotGlob == other.dotGlob && slices.Equal(s.dirs, other.dirs) && maps.Equal(s.vars, other.vars)
}

// or gives a state that covers both.
func (s state) or(other state) state {
	switch {
	case other.unreachable:
		return s
	case s.unreachable:
		return other
	case s.equals(other):
		return s
	}
	both := state{dirs: slices.Clone(s.dirs), vars: map[string]string{}, dotGlob: s.dotGlob || other.dotGlob}
	for _, dir := range other.dirs {
		if !slices.Contains(both.dirs, dir) {
			both.dirs = append(both.dirs, dir)
		}
	}
	if len(both.dirs) > maxFolders || slices.Contains(both.dirs, folder{}) {
		both.dirs = []folder{{}}
	}
	for _, vars := range []map[string]string{s.vars, other.vars} {
		for name := range vars {
			if value, ok := eitherValue(name, s.vars, other.vars); ok {
				both.vars[name] = value
			}
		}
	}
	return both
}

func eitherValue(name string, first, second map[string]string) (value string, ok bool) {
	a, inFirst := first[name]
	b, inSecond := second[name]
	switch {
	case (!inFirst || !inSecond) && !isLocalName(name) && name != "IFS":
		// It may still have its value from the environment.
		return "", false
	case a == b && inFirst == inSecond:
		return a, true
	case isNumber(a) && isNumber(b):
		return word.Number, true
	}
	return word.One, true
}

// isLocalName reports whether a name is of the kind that scripts use and environments do not.
func isLocalName(name string) bool { return name != strings.ToUpper(name) && !command.Steers(name) }

func isNumber(value string) bool { return strings.Trim(value, "0123456789"+word.Number) == "" }

func isPositional(name string) bool { return name == "@" || name == "*" || isNumber(name) }
