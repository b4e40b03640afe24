package command

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

const grepOptions options = `-# -a -b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -r -R -s -T -U -v -w -x -y -z -Z -e=
	-f< -m= -A= -B= -C= -d= -D= --regexp= --file< --max-count= --after-context= --before-context= --context= --color?
	--colour? --include= --exclude= --exclude-dir= --exclude-from< --recursive --dereference-recursive --directories=
	--devices= --binary-files= --extended-regexp --fixed-strings --basic-regexp --perl-regexp --ignore-case
	--no-ignore-case --word-regexp --line-regexp --invert-match --count --files-with-matches --files-without-match
	--only-matching --quiet --silent --no-messages --null --null-data --byte-offset --with-filename --no-filename
	--line-number --line-buffered --initial-tab --text --binary --label= --group-separator= --no-group-separator`

func describeGrep(call Call) Effect {
	a := grepOptions.parse(call.args())
	effect := a.effect(grepOptions)
	paths := pathOperands(a, "-e -f --regexp --file")
	mayMeanRecurse := func(action string) bool { return action != "skip" && action != "read" }
	recurses := a.has("-r -R --recursive --dereference-recursive") || path.Base(call.Words[0]) == "rgrep" ||
		slices.ContainsFunc(a.values("-d --directories"), mayMeanRecurse)
	walk := disk.Walk{Follow: a.has("-R --dereference-recursive"), Filter: grepFilter(a)}
	if recurses {
		paths = searchRoots(paths)
		workaround := "add --exclude=NAME or --exclude-dir=NAME, or --include='*.EXT', or name the folders to search"
		effect.Searches = []Search{{Roots: paths, Walk: walk, Workaround: workaround}}
	} else {
		effect.use(Read, paths...)
	}
	switch {
	case len(paths) == 0 && a.hasOnly("-e -E -F -i -v -w -x -z -m -P"):
		effect.Output = call.Input.someLines()
	case len(paths) <= 1 && a.has("-c") && a.hasOnly("-c -e -E -F -i -v -w -x"):
		effect.Output = TextStream(word.Number)
	case len(paths) == 1 && a.has("-n") && a.hasOnly("-n -m -e -E -F -i -v -w -x"):
		effect.Output.Numbered = true
	case len(paths) > 0 && a.has("-l -L --files-with-matches --files-without-match"):
		effect.Output = namesBelow(call, paths, walk)
	}
	return effect
}

// grepFilter applies --include, --exclude and --exclude-dir as GNU grep does: the last option that matches a name
// decides. If none matches, the file is searched unless the first option was --include. With a pattern that we cannot
// match there is no filter, and every file counts.
func grepFilter(a arguments) func(disk.Entry) disk.Choice {
	type filter struct {
		matches func(string) bool
		choice  disk.Choice
	}
	var files, folders []filter
	otherwise := disk.Take
	for _, given := range a.options {
		if !among("--include --exclude --exclude-dir", given.name) {
			continue
		}
		matches := disk.Matcher(strings.TrimRight(given.value, "/"))
		switch {
		case matches == nil || !word.Known(given.value):
			return nil
		case given.name == "--exclude-dir":
			folders = append(folders, filter{matches, disk.Skip})
		case given.name == "--exclude":
			files = append(files, filter{matches, disk.Skip})
		default:
			if len(files) == 0 && !a.has("--exclude-from") {
				otherwise = disk.Skip
			}
			files = append(files, filter{matches, disk.Take})
		}
	}
	return func(entry disk.Entry) disk.Choice {
		filters, choice := files, otherwise
		if entry.IsDir {
			filters, choice = folders, disk.Take
		}
		for _, f := range filters {
			if f.matches(entry.Name) {
				choice = f.choice
			}
		}
		return choice
	}
}
