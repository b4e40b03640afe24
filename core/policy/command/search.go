package command

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

const grepOptions options = `-# -a -b -c -E -F -G -h -H -i -I -l -L -n -o -P -q -r -R -s -T -U -v -w -x -y -z -Z -e= -f< -m= -A= -B=
	-C= -d= -D= --regexp= --file< --max-count= --after-context= --before-context= --context= --color? --colour? --include=
	--exclude= --exclude-dir= --exclude-from< --recursive --dereference-recursive --directories= --devices= --binary-files=
	--extended-regexp --fixed-strings --basic-regexp --perl-regexp --ignore-case --no-ignore-case --word-regexp --line-regexp
	--invert-match --count --files-with-matches --files-without-match --only-matching --quiet --silent --no-messages --null
	--null-data --byte-offset --with-filename --no-filename --line-number --line-buffered --initial-tab --text --binary
	--label= --group-separator= --no-group-separator`

// searched gives the operands that are not the pattern.
func searched(a arguments, patternOptions options) []string {
	if len(a.operands) == 0 || a.has(patternOptions) || strings.Contains(a.operands[0], word.Any) {
		return a.operands
	}
	return a.operands[1:]
}

// rootsOf adds the working folder, which is searched when no path is given or none is left.
func rootsOf(paths []string) []string {
	if slices.ContainsFunc(paths, func(name string) bool { return !word.MayVanish(name) }) {
		return paths
	}
	return append(slices.Clip(paths), ".")
}

func describeGrep(call Call) Effect {
	a := grepOptions.parse(call.args())
	effect := a.effect(grepOptions)
	paths := searched(a, "-e -f --regexp --file")
	recurses := a.has("-r -R --recursive --dereference-recursive") || path.Base(call.Words[0]) == "rgrep" ||
		slices.ContainsFunc(a.values("-d --directories"), func(how string) bool { return how != "skip" && how != "read" })
	walk := disk.Walk{Follow: a.has("-R --dereference-recursive"), Filter: grepFilter(a)}
	if recurses {
		paths = rootsOf(paths)
		around := "add --exclude=NAME or --exclude-dir=NAME, or --include='*.EXT', or name the folders to search"
		effect.Searches = []Search{{Roots: paths, Walk: walk, Around: around}}
	} else {
		effect.use(Read, paths...)
	}
	switch {
	case len(paths) == 0 && a.hasOnly("-e -E -F -i -v -w -x -z -m -P"):
		effect.Output = call.Input.someLines()
	case len(paths) <= 1 && a.has("-c") && a.hasOnly("-c -e -E -F -i -v -w -x"):
		effect.Output = Says(word.Number)
	case len(paths) == 1 && a.has("-n") && a.hasOnly("-n -m -e -E -F -i -v -w -x"):
		effect.Output.Numbered = true
	case len(paths) > 0 && a.has("-l -L --files-with-matches --files-without-match"):
		effect.Output = namesBelow(call, paths, walk)
	}
	return effect
}

// grepFilter follows GNU grep: the last option that matches a name decides, and with none the file
// is searched unless the first option was --include.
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

// namesBelow is the output of a program that prints some of the files that it walks over.
func namesBelow(call Call, roots []string, walk disk.Walk) Stream {
	return Stream{Lines: func() (names []string, ok bool) {
		roots, ok := call.Lists.Each(roots)
		if !ok || call.Dir == "" || !word.AllKnown(roots) {
			return nil, false
		}
		for _, root := range roots {
			start := disk.Resolve(call.Dir, root)
			if !start.IsDir {
				names = append(names, root)
				continue
			}
			err := walk.Run(start.Real, func(entry disk.Entry) error {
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

func refineDiff(_ Call, a arguments, e *Effect) {
	walk := disk.Walk{Follow: true, MaxDepth: 1}
	if a.has("-r --recursive") {
		walk.MaxDepth = 0
	}
	walk.Filter = skipping(a.values("-x --exclude"))
	roots := append(a.values("--from-file --to-file"), a.operands...)
	e.Searches = []Search{{Roots: roots, Walk: walk, Around: "add -x NAME, or compare single files"}}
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

const ripgrepOptions options = `-. -0 -a -b -c -F -H -i -I -l -L -n -N -o -p -P -q -s -S -u -U -v -w -x -e= -f< -g= -t= -T= -m= -A= -B=
	-C= -M= -d= -j= -r= -E= --regexp= --file< --glob= --iglob= --type= --type-not= --max-count= --after-context= --context=
	--before-context= --max-columns= --max-columns-preview --max-depth= --max-filesize= --threads= --replace= --encoding=
	--color= --colors= --sort= --sortr= --sort-files --engine= --context-separator= --no-context-separator --files --type-list
	--hidden --no-hidden --no-ignore --no-ignore-vcs --no-ignore-dot --no-ignore-parent --no-ignore-global --unrestricted
	--follow --fixed-strings --ignore-case --smart-case --case-sensitive --word-regexp --line-regexp --invert-match --count
	--count-matches --files-with-matches --files-without-match --only-matching --quiet --line-number --no-line-number --column
	--with-filename --no-filename --heading --no-heading --pretty --vimgrep --json --stats --null --text --binary --trim --crlf
	--multiline --multiline-dotall --pcre2 --passthru --no-messages --no-config --byte-offset --line-buffered --include-zero
	--no-require-git --path-separator= --field-match-separator= --no-column --block-buffered
	--one-file-system --type-add= --pre= --glob-case-insensitive`

// ripgrepTypes are the names in ripgrep's commonest file types. Any other type counts as every file.
var ripgrepTypes = map[string]string{
	"go": "*.go", "rust": "*.rs", "py": "*.{py,pyi}", "python": "*.{py,pyi}", "js": "*.{js,jsx,cjs,mjs,vue}",
	"ts": "*.{ts,tsx,cts,mts}", "typescript": "*.{ts,tsx,cts,mts}", "java": "*.{java,jsp,jspx,properties}",
	"c": "*.{[chH],[chH].in,cats}", "md": "*.{markdown,md,mdown,mdwn,mdx,mkd,mkdn}", "yaml": "*.{yaml,yml}",
	"markdown": "*.{markdown,md,mdown,mdwn,mdx,mkd,mkdn}", "css": "*.{css,scss}", "html": "*.{htm,html,ejs}",
	"json": "{*.json,*.sarif,composer.lock}", "swift": "*.swift", "kotlin": "*.{kt,kts}", "sql": "*.{sql,psql}",
}

func describeRipgrep(call Call) Effect {
	a := ripgrepOptions.parse(call.args())
	effect := a.effect(ripgrepOptions)
	effect.forbid(a, "--pre")
	for _, program := range a.values("--pre") {
		effect.Inner = append(effect.Inner, Inner{Words: []string{program}})
	}
	paths := searched(a, "-e -f --regexp --file --files")
	if a.has("--type-list") || len(paths) == 0 && call.Input.Piped && !a.has("--files") {
		if a.hasOnly("-e -F -i -v -w -x -S") {
			effect.Output = call.Input.someLines()
		}
		return effect
	}
	paths = rootsOf(paths)
	unrestricted := len(a.values("-u --unrestricted"))
	walk := disk.Walk{
		Follow:     a.has("-L --follow"),
		SkipHidden: !a.has("-. --hidden") && unrestricted < 2,
		Ignore:     !a.has("--no-ignore --no-ignore-vcs --no-ignore-dot --no-ignore-parent") && unrestricted == 0,
		Filter:     ripgrepFilter(a, call.Dir, paths),
	}
	if a.has("-t --type") {
		// A file of a wanted type is searched even when it is hidden.
		walk.SkipHidden = false
	}
	if a.unlisted != "" || call.AfterIgnore {
		walk.SkipHidden, walk.Ignore = false, false
	}
	if !a.has("--files") {
		around := "add the glob '!NAME' after any other, or a glob such as '*.EXT', or name the folders to search"
		effect.Searches = []Search{{Roots: paths, Walk: walk, Around: around}}
	}
	if a.has("--files -l --files-with-matches") && !a.has("--json --stats") {
		effect.Output = namesBelow(call, paths, walk)
	}
	return effect
}

// ripgrepFilter applies globs, of which the last that matches decides, and then types.
func ripgrepFilter(a arguments, dir string, roots []string) func(disk.Entry) disk.Choice {
	// ripgrep matches a glob with a slash against the path as it prints it, which we know only for plain roots.
	plainRoots := !slices.ContainsFunc(roots, func(root string) bool {
		return !filepath.IsLocal(root) || strings.Contains(root, "..") || len(disk.Resolve(dir, root).Aliases) > 0
	})
	var globs, types []disk.Glob
	for _, text := range a.values("-g --glob --iglob") {
		glob := disk.ParseGlob(text)
		unclear := !word.Known(text) || glob.Anchored && !plainRoots && !strings.HasPrefix(strings.TrimPrefix(text, "!"), "**/")
		if !glob.Negated && (unclear || a.has("--iglob --glob-case-insensitive")) {
			glob = disk.ParseGlob("*")
		} else if unclear {
			continue
		}
		globs = append(globs, glob)
	}
	for _, name := range a.values("-t --type") {
		if a.has("--type-add") {
			name = "all"
		}
		types = append(types, disk.ParseGlob(cmp.Or(ripgrepTypes[name], "*")))
	}
	return func(entry disk.Entry) disk.Choice {
		rel, inside := paths.Below(dir, entry.Path)
		if !inside {
			rel = entry.Rel
		}
		return chooseByGlobs(globs, types, rel, entry)
	}
}

func chooseByGlobs(globs, types []disk.Glob, rel string, entry disk.Entry) disk.Choice {
	matches := func(glob disk.Glob) bool { return glob.Matches(rel, &entry) }
	onlySome := false
	for _, glob := range slices.Backward(globs) {
		switch {
		case !matches(glob):
			onlySome = onlySome || !glob.Negated
		case glob.Negated:
			return disk.Skip
		default:
			return disk.Take
		}
	}
	if !entry.IsDir && (onlySome || len(types) > 0 && !slices.ContainsFunc(types, matches)) {
		return disk.Skip
	}
	return disk.Undecided
}
