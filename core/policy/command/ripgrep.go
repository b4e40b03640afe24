package command

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

const ripgrepOptions options = `-. -0 -a -b -c -F -H -i -I -l -L -n -N -o -p -P -q -s -S -u -U -v -w -x -e= -f< -g= -t=
	-T= -m= -A= -B= -C= -M= -d= -j= -r= -E= --regexp= --file< --glob= --iglob= --type= --type-not= --max-count=
	--after-context= --context= --before-context= --max-columns= --max-columns-preview --max-depth= --max-filesize=
	--threads= --replace= --encoding= --color= --colors= --sort= --sortr= --sort-files --engine= --context-separator=
	--no-context-separator --files --type-list --hidden --no-hidden --no-ignore --no-ignore-vcs --no-ignore-dot
	--no-ignore-parent --no-ignore-global --unrestricted --follow --fixed-strings --ignore-case --smart-case
	--case-sensitive --word-regexp --line-regexp --invert-match --count --count-matches --files-with-matches
	--files-without-match --only-matching --quiet --line-number --no-line-number --column --with-filename --no-filename
	--heading --no-heading --pretty --vimgrep --json --stats --null --text --binary --trim --crlf --multiline
	--multiline-dotall --pcre2 --passthru --no-messages --no-config --byte-offset --line-buffered --include-zero
	--no-require-git --path-separator= --field-match-separator= --no-column --block-buffered --one-file-system
	--type-add= --pre= --glob-case-insensitive`

// ripgrepTypes are the globs of ripgrep's commonest file types. Any other type counts as every file.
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
	effect.needsRuleWith(a, "--pre")
	for _, program := range a.values("--pre") {
		effect.Inner = append(effect.Inner, Inner{Words: []string{program}})
	}
	paths := pathOperands(a, "-e -f --regexp --file --files")
	if a.has("--type-list") || len(paths) == 0 && call.Input.Piped && !a.has("--files") {
		if a.hasOnly("-e -F -i -v -w -x -S") {
			effect.Output = call.Input.someLines()
		}
		return effect
	}
	paths = searchRoots(paths)
	effect.Names = paths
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
		workaround := "add the glob '!NAME' after any other, or a glob such as '*.EXT', or name the folders to search"
		effect.Searches = []Search{{Roots: paths, Walk: walk, Workaround: workaround}}
	}
	if a.has("--files -l --files-with-matches") && !a.has("--json --stats") {
		effect.Output = namesBelow(call, paths, walk)
	}
	return effect
}

// ripgrepFilter applies ripgrep's globs and types. Where a glob's meaning is in doubt it errs toward more files: one
// that includes matches everything, and one that excludes is dropped.
func ripgrepFilter(a arguments, dir string, roots []string) func(disk.Entry) disk.Choice {
	// ripgrep matches a glob that has a slash against the path as it prints it. We know that path only for relative
	// roots without ".." or links.
	plainRoots := !slices.ContainsFunc(roots, func(root string) bool {
		return !filepath.IsLocal(root) || strings.Contains(root, "..") || len(disk.Resolve(dir, root).Aliases) > 0
	})
	var globs, types []disk.Glob
	for _, text := range a.values("-g --glob --iglob") {
		glob := disk.ParseGlob(text)
		dependsOnRoot := glob.Anchored && !strings.HasPrefix(strings.TrimPrefix(text, "!"), "**/")
		unclear := !word.Known(text) || dependsOnRoot && !plainRoots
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

// chooseByGlobs lets the last matching glob decide. If none matches, a file is skipped when there is a glob that
// includes others, or when it has none of the wanted types.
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
