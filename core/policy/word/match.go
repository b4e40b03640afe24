package word

import (
	"slices"
	"strings"
)

// Match is a truth value with three states. They are ordered, so min is "and", max is "or", and Yes-m is "not".
type Match int

// Maybe means that the answer depends on something that cannot be known before the command runs.
const (
	No Match = iota
	Maybe
	Yes
)

// MatchArgs reports whether a command's arguments fit a pattern such as "push --force". It is meant for prohibitions,
// so it is generous: the pattern's operands must be the command's first ones, but its options may stand anywhere,
// alone or in a cluster such as -rf.
func MatchArgs(pattern, args []string) Match {
	match := Yes
	var operands []string
	for _, wanted := range pattern {
		if isOption(wanted) {
			match = min(match, hasOption(args, wanted))
		} else {
			operands = append(operands, wanted)
		}
	}
	return min(match, startsWith(args, operands))
}

// EndOptions says of the unknown words after "--" that they are no options. It changes nothing if an option comes just
// before, since "--" may be its value. A word that the shell may split stays as it is.
func EndOptions(args []string) []string {
	end := slices.Index(args, "--")
	if end < 1 || isOption(args[end-1]) || MayBeOption(args[end-1]) {
		return args
	}
	args = slices.Clone(args)
	for i := end + 1; i < len(args); i++ {
		if MayBeOption(args[i]) && !MaySplit(args[i]) {
			args[i] = Name
		}
	}
	return args
}

func isOption(w string) bool { return len(w) > 1 && (w[0] == '-' || w[0] == '+') }

// startsWith reports whether the first operands among args are the given ones. It does not know which options take a
// value, so it may skip the word after any option.
func startsWith(args, operands []string) Match {
	match, mayBeValue := Yes, false
	for i, arg := range args {
		// An unknown word after "--" could be the very operand.
		mayBeValue = mayBeValue && (args[i-1] != "--" || Known(arg))
		switch {
		case len(operands) == 0:
			return match
		case strings.Contains(arg, Any):
			return Maybe
		case arg == operands[0]:
			operands = operands[1:]
		case isOption(arg), mayBeValue:
		case !Known(arg) && !strings.Contains(arg, Number) && strings.HasPrefix(operands[0], KnownPrefix(arg)):
			operands, match = operands[1:], Maybe
		default:
			return No
		}
		mayBeValue = isOption(arg) && !strings.Contains(arg, "=")
	}
	if len(operands) > 0 {
		return No
	}
	return match
}

// hasOption looks for an option in full, with a value attached, or as letters within clusters.
func hasOption(args []string, option string) Match {
	given := func(arg string) bool { return arg == option || strings.HasPrefix(arg, option+"=") }
	shortened := func(arg string) bool { return abbreviates(arg, option) }
	lacks := func(letter rune) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			// An argument such as "- one more thing" is a message, and no cluster of options.
			cluster, _, _ := strings.Cut(arg, " ")
			return isOption(cluster) && cluster[1] != '-' && strings.ContainsRune(cluster, letter)
		})
	}
	isCluster := option[1] != '-' && len(option) <= len("-fdx")
	switch {
	case slices.ContainsFunc(args, given), isCluster && !strings.ContainsFunc(option[1:], lacks):
		return Yes
	case slices.ContainsFunc(args, MayBeOption), slices.ContainsFunc(args, shortened):
		return Maybe
	}
	return No
}
