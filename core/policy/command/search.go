package command

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// pathOperands gives the operands that are not the pattern. The first operand is the pattern unless one of
// patternOptions supplies it. If it could split into more words, it counts as a path too.
func pathOperands(a arguments, patternOptions options) []string {
	if len(a.operands) == 0 || a.has(patternOptions) || strings.Contains(a.operands[0], word.Any) {
		return a.operands
	}
	return a.operands[1:]
}

// searchRoots adds the working folder, which is searched when no path is given or all of them turn out empty.
func searchRoots(paths []string) []string {
	if slices.ContainsFunc(paths, func(name string) bool { return !word.MayBeEmpty(name) }) {
		return paths
	}
	return append(slices.Clip(paths), ".")
}

// namesBelow is the output of a program that prints the names of some of the files that it walks over.
func namesBelow(call Call, roots []string, walk disk.Walk) Stream {
	return Stream{Lines: func() (names []string, ok bool) {
		roots, ok := call.Lists.ChoicesOfAll(roots)
		if !ok || call.Dir == "" || !word.AllKnown(roots) {
			return nil, false
		}
		for _, root := range roots {
			start := disk.Resolve(call.Dir, root)
			if !start.IsDir {
				names = append(names, root)
				continue
			}
			err := walk.Visit(start.Real, func(entry disk.Entry) error {
				if !entry.IsDir && !entry.IsLink {
					names = append(names, strings.TrimPrefix(root+"/"+entry.Rel, "./"))
				}
				return nil
			})
			if err != nil {
				return nil, false
			}
		}
		return names, true
	}}
}

// refineDiff knows that diff compares the files within two folders, and with -r those in their subfolders.
func refineDiff(_ Call, a arguments, e *Effect) {
	walk := disk.Walk{Follow: true, MaxDepth: 1}
	if a.has("-r --recursive") {
		walk.MaxDepth = 0
	}
	walk.Filter = skipping(a.values("-x --exclude"))
	roots := append(a.values("--from-file --to-file"), a.operands...)
	e.Searches = []Search{{Roots: roots, Walk: walk, Workaround: "add -x NAME, or compare single files"}}
}

// skipping leaves out the files and folders with these names.
func skipping(globs []string) func(disk.Entry) disk.Choice {
	var matchers []func(string) bool
	for _, glob := range globs {
		if matches := disk.Matcher(glob); matches != nil {
			matchers = append(matchers, matches)
		}
	}
	return func(entry disk.Entry) disk.Choice {
		if slices.ContainsFunc(matchers, func(matches func(string) bool) bool { return matches(entry.Name) }) {
			return disk.Skip
		}
		return disk.Take
	}
}
