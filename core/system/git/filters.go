package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// mayRunFilters reports whether a command may compare a working file with the index, for which git passes the file
// through the "clean" filter that the repository names. Turning filters off takes one more start of git, so it is
// skipped for the commands that are known not to need it.
func mayRunFilters(args []string) bool {
	switch args[0] {
	case "config", "rev-parse", "symbolic-ref", "rev-list", "log", "show", "whatchanged", "diff-tree", "ls-tree":
		return false
	case "ls-files":
		return slices.ContainsFunc(args[1:], mayAskForModified)
	case "diff":
		return !isStagedDiff(args[1:])
	}
	return true
}

// mayAskForModified recognises -m in a cluster, and --modified or an abbreviation of it.
func mayAskForModified(arg string) bool {
	if strings.HasPrefix(arg, "--") {
		return strings.HasPrefix(arg, "--m")
	}
	return strings.HasPrefix(arg, "-") && strings.Contains(arg, "m")
}

// isStagedDiff reports whether git diff surely compares the index with a commit. It stops at the first argument that
// it does not know, since what follows could be that option's value, or a path.
func isStagedDiff(args []string) bool {
	for _, arg := range args {
		switch arg {
		case "--cached", "--staged":
			return true
		case "--name-only", "--no-renames", "-z":
		default:
			return false
		}
	}
	return false
}

// filtersOff gives the variables that disable every filter configured for dir. Git has no switch for all filters, so
// each is overridden by name. Variables are used because the option -c cannot take a name that contains "=".
func filtersOff(ctx context.Context, dir string) ([]string, error) {
	listing := call{args: []string{"config", "-z", "--name-only", "--get-regexp", `^filter\.`}, mayFindNothing: true}
	keys, err := listing.output(ctx, dir)
	if err != nil {
		return nil, err
	}
	var env []string
	count := 0
	set := func(key, value string) {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", count, key))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", count, value))
		count++
	}
	for _, key := range split(keys, 0) {
		filter := key[:strings.LastIndexByte(key, '.')]
		set(filter+".clean", "")
		set(filter+".process", "")
		set(filter+".required", "false")
	}
	return append(env, fmt.Sprint("GIT_CONFIG_COUNT=", count)), nil
}
