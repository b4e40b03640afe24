package command

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// The options of log, show, diff and the subcommands like them, by what they do to the output.
const (
	// gitSelecting choose commits and files.
	gitSelecting options = ` -# -n= -i -E -F -P -g -m -r -S= -G= --max-count= --skip= --since= --after= --until=
		--before= --author= --committer= --grep= --all-match --invert-grep --regexp-ignore-case --extended-regexp
		--fixed-strings --perl-regexp --all --branches? --tags? --remotes? --exclude= --merges --no-merges
		--first-parent --ancestry-path? --full-history --simplify-by-decoration --cherry --cherry-pick --cherry-mark
		--left-only --right-only --no-walk? --walk-reflogs --max-parents? --min-parents? --follow --full-diff --cached
		--staged --merge-base --diff-filter= --pickaxe-regex --pickaxe-all --root --reverse --topo-order --date-order
		--author-date-order --boundary --no-index --not `
	// gitSummarising print no content.
	gitSummarising options = ` -s --no-patch --stat? --numstat --shortstat --dirstat? --summary --compact-summary
		--name-only --name-status --raw --quiet `
	// gitPatching print content.
	gitPatching options = ` -p -u -c -U? -W -L= --patch --unified? --cc --patch-with-stat --patch-with-raw --word-diff?
		--check --color-words? --function-context --binary --diff-merges= `
	gitFormatting options = ` -w -b -z -e -a -R -M? -C? -B? --oneline --graph --pretty? --format? --date=
		--relative-date --decorate? --no-decorate --abbrev? --no-abbrev --abbrev-commit --no-abbrev-commit --color?
		--no-color --color-moved? --parents --children --left-right --source --count --objects --numbered --email
		--no-notes --no-commit-id --exit-code --text --find-renames? --find-copies? --no-renames --ignore-all-space
		--ignore-space-change --ignore-blank-lines --minimal --ignore-space-at-eol --ignore-cr-at-eol
		--ignore-submodules? --patience --histogram --diff-algorithm= --no-prefix --no-ext-diff --no-textconv
		--full-index --relative? --stat-width= --stat-count= --word-diff-regex= --use-mailmap --inter-hunk-context=
		--src-prefix= --dst-prefix= --default-prefix --no-show-signature --no-diff-merges --notes? --show-notes?
		--no-expand-tabs --no-relative --ws-error-highlight= -I= --encoding= --ignore-matching-lines= --color-moved-ws=
		--output> `
	gitHistoryOptions = gitSelecting + gitSummarising + gitPatching + gitFormatting
	shortlogOptions   = "-s -n -e -c " + gitSelecting + gitFormatting + " --summary"
)

// describeHistory is for log, show, diff and the subcommands like them. When they print file content, the effect has
// a search that lists those files, by running the same query with --name-only.
func (g gitCall) describeHistory(name string, args []string) Effect {
	if name == "reflog" && len(args) > 0 && among("expire delete drop write", args[0]) {
		return Effect{Danger: Discard}
	}
	table := gitHistoryOptions
	if name == "shortlog" {
		table = shortlogOptions
	}
	a := table.parse(args)
	effect := a.effect(table)
	// These subcommands share a table, but not all of them take a value where it says so. A value that looks like an
	// option might then really be one.
	hidesOption := slices.ContainsFunc(a.options, func(given option) bool {
		return len(given.value) > 1 && given.value[0] == '-' && slices.Contains(args, given.value)
	})
	if hidesOption || name == "reflog" && len(a.operands) > 0 && !word.Known(a.operands[0]) {
		effect.ReadOnly, effect.Unsure = false, true
	}
	revisions, paths := a.operands, []string(nil)
	if a.beforeDashes >= 0 {
		revisions, paths = a.operands[:a.beforeDashes], a.operands[a.beforeDashes:]
	}
	if among("show diff", name) {
		revisions = g.readObjects(revisions, &effect)
	}
	query := slices.Concat(selectingArgs(a), revisions, []string{"--"}, paths)
	if a.beforeDashes < 0 {
		query = query[:len(query)-1]
	}
	patchesByDefault := among("show diff", name) && !a.has(gitSummarising)
	patches := patchesByDefault || a.has(gitPatching) && name != "shortlog" || a.unlisted != ""
	switch {
	case a.has("-L"):
		for _, span := range a.values("-L") {
			effect.use(Read, span[strings.LastIndexByte(span, ':')+1:])
		}
	case name == "diff" && patches && g.comparesFiles(a):
		effect.Searches = []Search{{Roots: a.operands, Workaround: "compare single files"}}
	case len(revisions) == 0 && len(paths) < len(a.operands):
		// Every operand was like HEAD:README.md, and readObjects has added those files.
	case patches:
		g.addPatch(name, a, paths, query, &effect)
		if name == "diff" && g.comparesWithIndex(a, revisions) {
			effect.Searches[len(effect.Searches)-1].TrackedIn = g.repo.Root
		}
	case name == "show" && len(revisions) > 0 && slices.ContainsFunc(revisions, mayBeHash):
		// No option keeps git from printing a file that is named by its hash.
		// This query excludes every path, so it lists nothing for a commit, and fails for such a file.
		probe := slices.Concat([]string{name}, revisions, []string{"--", ":(exclude,top)*"})
		effect.Searches = []Search{g.searchPrinted(nil, probe...)}
	}
	effect.Output = g.historyOutput(name, a, query)
	return effect
}

// mayBeHash reports whether a revision could be an object's hash.
func mayBeHash(revision string) bool {
	return strings.Trim(revision, "0123456789abcdefABCDEF"+word.Name) == ""
}

// addPatch adds the search for a command that prints a patch. query are the arguments that choose its commits and
// files.
func (g gitCall) addPatch(name string, a arguments, paths, query []string, e *Effect) {
	for _, operand := range a.operands {
		if word.MayBeAnything(operand) && !slices.Contains(paths, operand) {
			e.ReadOnly, e.Unsure = false, true
		} else if word.Known(operand) {
			e.use(MayRead, operand)
		}
	}
	// In these cases the query would not choose the same files as the command, so every file counts. --not depends on
	// its place among the revisions, which the query has lost.
	if a.unlisted != "" || !word.AllKnown(query) || a.has("--no-index --not") {
		e.Searches = []Search{g.searchPrinted(paths)}
		return
	}
	if name == "reflog" {
		name, query = "log", append([]string{"-g"}, query...)
	}
	e.Searches = []Search{g.searchPrinted(paths, append([]string{name}, query...)...)}
}

// historyOutput recognises the forms that print only a number, only hashes or only file names, which scripts pass on
// to other commands.
func (g gitCall) historyOutput(name string, a arguments, query []string) Stream {
	formats := a.values("--format --pretty")
	onlyHashes := len(formats) == 1 && among("%H %h format:%H format:%h", formats[0])
	listsFiles := a.has("--name-only") && !g.AfterGit
	switch {
	case name == "rev-list" && a.has("--count"):
		return TextStream(word.Number)
	case name == "rev-list" && a.hasOnly(gitSelecting),
		name == "log" && onlyHashes && a.hasOnly(gitSelecting+"--format --pretty"):
		// These options put a sign before a hash, which could make it an option.
		if !a.has("--boundary --cherry --cherry-mark") {
			return TextStream(word.Name)
		}
	case name == "show" && listsFiles && slices.Equal(formats, []string{""}) &&
		a.hasOnly("--name-only --format --pretty"):
		return Stream{Lines: func() ([]string, bool) { return g.changedBy(append([]string{name}, query...)) }}
	case name == "diff" && listsFiles && a.hasOnly(gitSelecting+"--name-only -z"):
		return Stream{Lines: func() ([]string, bool) {
			if !word.AllKnown(query) {
				return g.askNames("ls-files", "-z", "--full-name", ":/")
			}
			names, ok := g.askNames(append([]string{"diff", "--name-only", "-z"}, query...)...)
			if !ok || a.has("--cached --staged") {
				return names, ok
			}
			// The command also lists a submodule whose working files have changed. Our own git does not look inside
			// submodules, so any of them may be listed.
			submodules, ok := g.submodules()
			return append(names, submodules...), ok
		}}
	}
	return Stream{}
}

// selectingArgs turns the given options that choose commits and files back into arguments.
func selectingArgs(a arguments) (args []string) {
	for _, given := range a.options {
		switch {
		case !gitSelecting.lists(given.name):
		case given.name == "-#":
			args = append(args, "-"+given.value)
		case given.takes == takesValue:
			args = append(args, given.name, given.value)
		case given.value != "":
			args = append(args, given.name+"="+given.value)
		default:
			args = append(args, given.name)
		}
	}
	return args
}

// comparesFiles reports whether git diff compares two paths like plain diff. It does with --no-index, and also when
// one of two paths is outside the repository.
func (g gitCall) comparesFiles(a arguments) bool {
	outside := func(name string) bool { return !paths.Within(g.repo.Root, disk.Resolve(g.Dir, name).Real) }
	return a.has("--no-index") || len(a.operands) == 2 && slices.ContainsFunc(a.operands, outside)
}

// comparesWithIndex reports whether git diff surely looks at no commit, and so can print only tracked files. Without
// "--", an operand that names a file is no commit, since git refuses one that is both.
func (g gitCall) comparesWithIndex(a arguments, revisions []string) bool {
	mayBeCommit := func(operand string) bool { return a.beforeDashes >= 0 || !disk.Resolve(g.Dir, operand).Exists }
	return !g.AfterGit && a.hasOnly(gitPatching+gitSummarising+gitFormatting) &&
		!slices.ContainsFunc(revisions, mayBeCommit)
}

// readObjects adds a read of the file in each operand such as HEAD:README.md, and returns the other operands. :/text,
// :!path, :^path and :(magic)path are searches or pathspecs, and name no object.
func (g gitCall) readObjects(operands []string, e *Effect) (rest []string) {
	for _, operand := range operands {
		// A date in braces may hold colons, and so may a stage, as in :2:README.md.
		revision, name, found := strings.Cut(operand, ":")
		if strings.Contains(revision, "{") && !strings.Contains(revision, "}") {
			_, name, found = strings.Cut(operand, "}:")
		} else if revision == "" && len(name) > 1 && name[1] == ':' {
			name = name[2:]
		}
		switch {
		case !found && word.MayBeAnything(operand):
			e.ReadOnly, e.Unsure = false, true
			rest = append(rest, operand)
		case !found, revision == "" && strings.IndexAny(name, "/!^(") == 0:
			rest = append(rest, operand)
		case strings.HasPrefix(name, "./"), strings.HasPrefix(name, "../"):
			e.use(Read, name)
		default:
			e.use(Read, filepath.Join(g.repo.Root, name))
		}
		if found && g.Words[0] == "diff" && strings.IndexAny(name, "/!^(") != 0 {
			// Two folders of commits can be compared too.
			e.Searches = append(e.Searches, g.searchPrinted([]string{":/" + name}))
		}
	}
	return rest
}

// describeStash treats "stash list" as a log and "stash show" as a show. The third parent of a stash holds its
// untracked files.
func (g gitCall) describeStash() Effect {
	args := g.args()
	switch {
	case len(args) == 0 || !among("list show", args[0]):
		return g.describeChange()
	case args[0] == "list":
		effect := g.describeHistory("log", append([]string{"-g", "refs/stash"}, args[1:]...))
		effect.Output = Stream{}
		return effect
	}
	a := gitHistoryOptions.parse(args[1:])
	effect := a.effect(gitHistoryOptions)
	// Any option but those for a summary makes it print a patch.
	if !a.hasOnly(gitSummarising) {
		const understood = gitSummarising + "-p -u -U -w --patch --color --no-color --word-diff"
		effect.ReadOnly = effect.ReadOnly && a.hasOnly(understood)
		stash := append(a.operands, "refs/stash")[0]
		if strings.Trim(stash, "0123456789") == "" {
			stash = "stash@{" + stash + "}"
		}
		effect.Searches = []Search{g.searchPrinted(nil, "show", stash)}
		if a.has("-u") || a.unlisted != "" {
			effect.Searches = append(effect.Searches, g.searchPrinted(nil, "show", stash+"^3"))
		}
	}
	return effect
}
