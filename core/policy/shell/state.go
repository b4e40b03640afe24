package shell

import (
	"maps"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// maxFolders is how many possible working folders are tracked. With more, the folder counts as unknown.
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
	// unreachable says that the script cannot get here, as after exit. The commands that follow are still listed, but
	// this state is dropped when it is merged with another.
	unreachable bool
	// dotGlob says that a star may match a leading dot.
	dotGlob bool
}

// outcome is the result of following a command: the state if it succeeds, the state if it fails, and what is known of
// its output.
type outcome struct {
	ok, failed state
	output     command.Stream
}

// asOutcome is the outcome of a command that leaves this state whether it succeeds or fails.
func (s state) asOutcome() outcome { return outcome{ok: s, failed: s} }

// anyStatus is the state after a command whose exit status is not looked at.
func (o outcome) anyStatus() state { return o.ok.merge(o.failed) }

func (s state) asUnreachable() state {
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

// forgetting makes the values of the chosen variables unknown.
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

// merge gives a state that covers both: it has the folders of each, and a marker for a variable on which they differ.
func (s state) merge(other state) state {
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
			if value, ok := mergeVariable(name, s.vars, other.vars); ok {
				both.vars[name] = value
			}
		}
	}
	return both
}

// mergeVariable gives a value that covers the variable in both states. If ok is false, the variable must count as not
// set by the script.
func mergeVariable(name string, first, second map[string]string) (value string, ok bool) {
	a, inFirst := first[name]
	b, inSecond := second[name]
	switch {
	case (!inFirst || !inSecond) && !isLocalName(name) && name != "IFS":
		// On one of the paths it still has its value from the environment.
		return "", false
	case a == b && inFirst == inSecond:
		return a, true
	case isNumber(a) && isNumber(b):
		return word.Number, true
	}
	return word.One, true
}

// isLocalName reports whether a variable is unlikely to come from the environment: its name has a lower-case letter,
// and is not one that programs read.
func isLocalName(name string) bool {
	return name != strings.ToUpper(name) && !command.AffectsCommands(name)
}

// isNumber reports whether a value has nothing but digits. The empty value counts.
func isNumber(value string) bool { return strings.Trim(value, "0123456789"+word.Number) == "" }

func isPositional(name string) bool { return name == "@" || name == "*" || isNumber(name) }
