package word

import (
	"slices"
	"strings"
)

// Match says whether words fit a pattern.
type Match int

// Maybe means that it depends on an unknown part.
const (
	No Match = iota
	Maybe
	Yes
)

// Resemble compares arguments with those of a prohibition, however they are spelled. The pattern's
// operands must be the first ones, and its options may stand anywhere, alone or in a cluster.
func Resemble(pattern, args []string) Match {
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

func isOption(w string) bool { return len(w) > 1 && (w[0] == '-' || w[0] == '+') }

func startsWith(args, operands []string) Match {
	match, mayBeValue := Yes, false
	for _, arg := range args {
		switch {
		case len(operands) == 0:
			return match
		case strings.Contains(arg, Any):
			return Maybe
		case arg == operands[0]:
			operands = operands[1:]
		case isOption(arg), mayBeValue:
		case !Known(arg) && !strings.Contains(arg, Number) && strings.HasPrefix(operands[0], Head(arg)):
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

func hasOption(args []string, option string) Match {
	given := func(arg string) bool { return arg == option || strings.HasPrefix(arg, option+"=") }
	shortened := func(arg string) bool { return abbreviates(arg, option) }
	lacks := func(letter rune) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			// A text such as "- one more thing" is no cluster.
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
