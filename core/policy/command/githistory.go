package command

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// The options of log, show, diff and their kin.
const (
	// gitSelecting choose commits and files.
	gitSelecting options = ` -# -n= -i -E -F -P -g -m -r -S= -G= --max-count= --skip= --since= --after= --until= --before= --author=
		--committer= --grep= --all-match --invert-grep --regexp-ignore-case --extended-regexp --fixed-strings --perl-regexp
		--all --branches? --tags? --remotes? --exclude= --merges --no-merges --first-parent --ancestry-path? --full-history
		--simplify-by-decoration --cherry --cherry-pick --cherry-mark --left-only --right-only --no-walk? --walk-reflogs
		--max-parents? --min-parents? --follow --full-diff --cached --staged --merge-base --diff-filter= --pickaxe-regex
		--pickaxe-all --root --reverse --topo-order --date-order --author-date-order --boundary --no-index --not `
	// gitSummarising print no content.
	gitSummarising options = ` -s --no-patch --stat? --numstat --shortstat --dirstat? --summary --compact-summary --name-only
		--name-status --raw --quiet `
	// gitPatching print content.
	gitPatching options = ` -p -u -c -U? -W -L= --patch --unified? --cc --patch-with-stat --patch-with-raw --word-diff? --check
		--color-words? --function-context --binary --diff-merges= `
	gitFormatting options = ` -w -b -z -e -a -R -M? -C? -B? --oneline --graph --pretty? --format? --date= --relative-date --decorate?
		--no-decorate --abbrev? --no-abbrev --abbrev-commit --no-abbrev-commit --color? --no-color --color-moved? --parents
		--children --left-right --source --count --objects --numbered --email --no-notes --no-commit-id --exit-code --text
		--find-renames? --find-copies? --no-renames --ignore-all-space --ignore-space-change --ignore-blank-lines --minimal
		--ignore-space-at-eol --ignore-cr-at-eol --ignore-submodules? --patience --histogram --diff-algorithm= --no-prefix
		--no-ext-diff --no-textconv --full-index --relative? --stat-width= --stat-count= --word-diff-regex= --use-mailmap
		--inter-hunk-context= --src-prefix= --dst-prefix= --default-prefix --no-show-signature --no-diff-merges --notes?
		--show-notes? --no-expand-tabs --no-relative --ws-error-highlight= -I= --encoding= --ignore-matching-lines= --color-moved-ws= --output> `
	gitHistoryOptions = gitSelecting + gitSummarising + gitPatching + gitFormatting
	shortlogOptions   = "-s -n -e -c " + gitSelecting + gitFormatting + " --summary"
)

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
	// These subcommands share a table, but not all of them take a value where it says so.
	hidesOption := slices.ContainsFunc(a.options, func(given option) bool {
		return len(given.value) > 1 && given.value[0] == '-' && slices.Contains(args, given.value)
	})
	if hidesOption || name == "reflog" && len(a.operands) > 0 && !word.Known(a.operands[0]) {
		effect.Harmless, effect.Unsure = false, true
	}
	revisions, paths := a.operands, []string(nil)
	if a.beforeDashes >= 0 {
		revisions, paths = a.operands[:a.beforeDashes], a.operands[a.beforeDashes:]
	}
	if among("show diff", name) {
		revisions = g.readObjects(revisions, &effect)
	}
	query := slices.Concat(selecting(a), revisions, []string{"--"}, paths)
	if a.beforeDashes < 0 {
		query = query[:len(query)-1]
	}
	patches := a.has(gitPatching) && name != "shortlog" || among("show diff", name) && !a.has(gitSummarising) || a.unlisted != ""
	switch {
	case a.has("-L"):
		for _, span := range a.values("-L") {
			effect.use(Read, span[strings.LastIndexByte(span, ':')+1:])
		}
	case name == "diff" && patches && g.comparesFiles(a):
		effect.Searches = []Search{{Roots: a.operands, Around: "compare single files"}}
	case len(revisions) == 0 && len(paths) < len(a.operands):
		// Only files of a commit were named.
	case patches:
		g.addPatch(name, a, paths, query, &effect)
		if name == "diff" && g.comparesWithIndex(a, revisions) {
			effect.Searches[len(effect.Searches)-1].TrackedIn = g.repo.Root
		}
	case name == "show" && len(revisions) > 0 && slices.ContainsFunc(revisions, isHash):
		// No option keeps git from printing a file that is named by its hash.
		effect.Searches = []Search{g.printing(nil, slices.Concat([]string{name}, revisions, []string{"--", ":(exclude,top)*"})...)}
	}
	effect.Output = g.historyOutput(name, a, query)
	return effect
}

func isHash(revision string) bool {
	return strings.Trim(revision, "0123456789abcdefABCDEF"+word.Name) == ""
}

func (g gitCall) addPatch(name string, a arguments, paths, query []string, e *Effect) {
	for _, operand := range a.operands {
		if word.IsOpen(operand) && !slices.Contains(paths, operand) {
			e.Harmless, e.Unsure = false, true
		} else if word.Known(operand) {
			e.use(Quote, operand)
		}
	}
	// The query has lost the place of --not among the revisions.
	if a.unlisted != "" || !word.AllKnown(query) || a.has("--no-index --not") {
		e.Searches = []Search{g.printing(paths)}
		return
	}
	if name == "reflog" {
		name, query = "log", append([]string{"-g"}, query...)
	}
	e.Searches = []Search{g.printing(paths, append([]string{name}, query...)...)}
}

func (g gitCall) historyOutput(name string, a arguments, query []string) Stream {
	formats := a.values("--format --pretty")
	onlyHashes := len(formats) == 1 && among("%H %h format:%H format:%h", formats[0])
	switch {
	case name == "rev-list" && a.has("--count"):
		return Says(word.Number)
	case name == "rev-list" && a.hasOnly(gitSelecting), name == "log" && onlyHashes && a.hasOnly(gitSelecting+"--format --pretty"):
		if !a.has("--boundary --cherry --cherry-mark") {
			return Says(word.Name)
		}
	case name == "show" && slices.Equal(formats, []string{""}) && a.has("--name-only") && a.hasOnly("--name-only --format --pretty") && !g.AfterGit:
		return Stream{Lines: func() ([]string, bool) { return g.changedBy(append([]string{name}, query...)) }}
	case name == "diff" && a.has("--name-only") && a.hasOnly(gitSelecting+"--name-only -z") && !g.AfterGit:
		return Stream{Lines: func() ([]string, bool) {
			if !word.AllKnown(query) {
				return g.names("ls-files", "-z", "--full-name", ":/")
			}
			return g.names(append([]string{"diff", "--name-only", "-z"}, query...)...)
		}}
	}
	return Stream{}
}

// selecting writes out the options that choose commits and files.
func selecting(a arguments) (args []string) {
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

// comparesFiles reports whether git diff works like plain diff, as it does unasked outside a repository.
func (g gitCall) comparesFiles(a arguments) bool {
	outside := func(name string) bool { return !paths.Within(g.repo.Root, disk.Resolve(g.Dir, name).Real) }
	return a.has("--no-index") || len(a.operands) == 2 && slices.ContainsFunc(a.operands, outside)
}

// comparesWithIndex reports whether git diff looks at no commit. Without "--", git refuses an
// operand that is both a file and a revision.
func (g gitCall) comparesWithIndex(a arguments, revisions []string) bool {
	mayBeCommit := func(operand string) bool { return a.beforeDashes >= 0 || !disk.Resolve(g.Dir, operand).Exists }
	return !g.AfterGit && a.hasOnly(gitPatching+gitSummarising+gitFormatting) && !slices.ContainsFunc(revisions, mayBeCommit)
}

// readObjects notes the files in operands such as HEAD:README.md, and returns the other operands.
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
		case !found && word.IsOpen(operand):
			e.Harmless, e.Unsure = false, true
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
			e.Searches = append(e.Searches, g.printing([]string{":/" + name}))
		}
	}
	return rest
}

func (g gitCall) names(args ...string) ([]string, bool) {
	if g.repo.Root == "" {
		return nil, g.Dir != "" && !g.repo.Bare
	}
	fields, ok := disk.AskGit(g.Dir, args...)
	return slices.DeleteFunc(fields, func(name string) bool { return name == "" }), ok
}

// recentCommits bounds the look for files that are no longer tracked.
const recentCommits = "--max-count=1000"

// printing is the search for the files whose content a command prints. It asks git for their names,
// with the query's subcommand and arguments. With no query, or no answer, it takes every file
// within the pathspecs that is tracked, or was.
func (g gitCall) printing(pathspecs []string, query ...string) Search {
	if len(pathspecs) == 0 || !word.AllKnown(pathspecs) {
		pathspecs = []string{":/"}
	}
	files := func() ([]string, bool) {
		names, ok := g.changedBy(query)
		if !ok {
			names, ok = g.names(append([]string{"ls-files", "-z", "--full-name", "--"}, pathspecs...)...)
			gone, _ := g.changedBy(append([]string{"log", "--all", recentCommits, "--diff-filter=D", "--"}, pathspecs...))
			names = append(names, gone...)
		}
		if g.AfterGit {
			pending, _ := g.names(append([]string{"ls-files", "-zmo", "--exclude-standard", "--full-name", "--"}, pathspecs...)...)
			names = append(names, pending...)
		}
		return g.fromRoot(names), ok
	}
	return Search{Files: files, Around: "name the paths after --, or add -- . ':!PATH', or use --stat"}
}

func (g gitCall) fromRoot(names []string) []string {
	for i, name := range names {
		names[i] = filepath.Join(g.repo.Root, name)
	}
	return names
}

func (g gitCall) changedBy(query []string) (names []string, ok bool) {
	if len(query) == 0 || g.repo.Root == "" || !word.AllKnown(query) {
		return nil, false
	}
	args := []string{query[0], "--name-only", "-z", "--no-renames"}
	showsCommits := !strings.HasPrefix(query[0], "diff")
	if showsCommits {
		args = append(args, "--format=%x00", "-m")
	} else if query[0] == "diff-tree" {
		args = append(args, "-r")
	}
	fields, ok := disk.AskGit(g.Dir, append(args, query[1:]...)...)
	if !ok || showsCommits && fields[0] != "" || fields[len(fields)-1] != "" {
		// That was a tag, or a file named by its hash.
		return nil, false
	}
	for _, field := range fields {
		name := strings.TrimPrefix(field, "\n")
		if name != "" && slices.Contains(query, name) && !disk.Resolve(g.Dir, name).Exists {
			// Two files named by their hashes were compared.
			return nil, false
		} else if name != "" {
			names = append(names, name)
		}
	}
	return names, true
}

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
	// Any option for a diff makes it print one.
	if !a.hasOnly(gitSummarising) {
		effect.Harmless = effect.Harmless && a.hasOnly(gitSummarising+"-p -u -U -w --patch --color --no-color --word-diff")
		stash := append(a.operands, "refs/stash")[0]
		if strings.Trim(stash, "0123456789") == "" {
			stash = "stash@{" + stash + "}"
		}
		effect.Searches = []Search{g.printing(nil, "show", stash)}
		if a.has("-u") || a.unlisted != "" {
			effect.Searches = append(effect.Searches, g.printing(nil, "show", stash+"^3"))
		}
	}
	return effect
}
