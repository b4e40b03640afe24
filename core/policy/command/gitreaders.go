package command

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// gitReader is a subcommand with forms that only read.
type gitReader struct {
	options options
	// The next three fields limit the forms that only read. If all are empty, every form does.

	// verbs are the first operands with which it only reads, as in "worktree list". It also does with no operand.
	verbs string
	// listingOptions turn the operands into patterns, as in "branch --list x". It also only reads with no operand.
	listingOptions options
	// dryRunOptions are those without which it changes things, as in "clean -n".
	dryRunOptions options

	// refOutputOptions, if set, are all the options with which it prints nothing but commits or refs.
	refOutputOptions options
	refine           func(gitCall, arguments, *Effect)
}

const refFilters options = " --contains --no-contains --merged --no-merged --points-at"

var gitReaders = map[string]gitReader{
	"status": {options: `-s -b -z -u? -v --short --branch --long --porcelain? --untracked-files? --ignored?
		--show-stash --verbose --ignore-submodules? --ahead-behind --no-ahead-behind --renames --no-renames
		--no-column`, refine: refineStatus},
	"branch": {
		options: `-a -r -l -v -i -q --all --remotes --list --verbose --show-current --sort= --format= --color?
			--no-color --column? --no-column --abbrev? --no-abbrev --ignore-case` + refFilters,
		listingOptions: "-l --list" + refFilters, refine: refineRefs,
	},
	"tag": {
		options:        "-l -n? -i --list --sort= --format= --color? --column? --no-column --ignore-case" + refFilters,
		listingOptions: "-l -n --list" + refFilters, refOutputOptions: "-l --list --sort",
	},
	"ls-files": {options: `-c -d -m -o -i -s -u -k -t -v -z -x= --cached --deleted --modified --others --ignored
		--stage --unmerged --directory --no-empty-directory --exclude= --exclude-standard --error-unmatch --full-name
		--eol --deduplicate --recurse-submodules --abbrev? --format=`, refine: refineLsFiles},
	"blame": {options: `-b -c -e -f -l -n -p -s -t -w -M? -C? -L= --porcelain --line-porcelain --show-email --show-name
		--root --show-number --date= --since= --abbrev? --first-parent --ignore-rev=
		--contents<`, refine: readsOperands},
	"cat-file": {options: "-p -t -s -e --batch-check?", refine: refineCatFile},
	"rev-parse": {
		options: "*", refOutputOptions: "-q --short --abbrev-ref --verify --quiet", refine: refineRevParse,
	},
	"merge-base": {options: "*", refOutputOptions: "--fork-point"},
	"describe":   {options: "* --match= --exclude=", refOutputOptions: "--tags --abbrev --always --long --match"},
	"symbolic-ref": {
		options: "-q --short --quiet", refOutputOptions: "-q --short --quiet", refine: refineSymbolicRef,
	},
	"remote":          {options: "-v --verbose --push --all", verbs: "get-url"},
	"worktree":        {options: "-v -z --porcelain --verbose", verbs: "list"},
	"submodule":       {options: "--recursive --cached", verbs: "status"},
	"bisect":          {verbs: "log"},
	"sparse-checkout": {verbs: "list"},
	"clean":           {options: "-n -d -f -x -X -q -e= --dry-run --exclude=", dryRunOptions: "-n --dry-run"},
	"apply": {
		options:       "-v -R -p= --check --stat --numstat --summary --cached --reverse --verbose",
		dryRunOptions: "--check --stat --numstat --summary", refine: readsOperands,
	},
	"hash-object": {options: "-t= --stdin --no-filters", refine: readsOperands},
	"fsck": {
		options: `--full --strict --unreachable --dangling --no-dangling --no-reflogs --no-progress
			--connectivity-only`,
	},
	"range-diff":    {options: "-s --no-patch --stat --no-color", refine: mayPrintAnyFile},
	"add":           {options: "-n -A -u -v --dry-run --all --update --verbose", dryRunOptions: "-n --dry-run"},
	"var":           {},
	"notes":         {verbs: "list show"},
	"ls-tree":       {options: "*", refine: refineLsTree},
	"show-ref":      {options: "*"},
	"show-branch":   {options: "*"},
	"for-each-ref":  {options: "* --format= --sort= --count=", refine: refineRefs},
	"name-rev":      {options: "*"},
	"cherry":        {options: "*"},
	"count-objects": {options: "*"},
	"check-ignore":  {options: "*"},
	"check-attr":    {options: "*"},
}

func (r gitReader) describe(g gitCall) Effect {
	a := r.options.parse(g.args())
	effect := a.effect(r.options)
	if r.verbs != "" || r.listingOptions != "" || r.dryRunOptions != "" {
		operandsOnlyRead := len(a.operands) == 0 || among(r.verbs, a.operands[0])
		reads := a.has(r.listingOptions) || a.has(r.dryRunOptions) || r.dryRunOptions == "" && operandsOnlyRead
		if !reads || !effect.ReadOnly {
			return g.describeChange()
		}
	}
	plain := a.beforeDashes < 0 && !strings.ContainsAny(strings.Join(a.operands, ""), " \t\n*?[")
	if r.refOutputOptions != "" && a.hasOnly(r.refOutputOptions) && plain {
		effect.Output = TextStream(word.Name)
	}
	if r.refine != nil {
		r.refine(g, a, &effect)
	}
	return effect
}

func mayPrintAnyFile(g gitCall, _ arguments, e *Effect) { e.Searches = []Search{g.searchPrinted(nil)} }

// refineStatus knows that with -v, git status prints a diff.
func refineStatus(g gitCall, a arguments, e *Effect) {
	if a.has("-v --verbose") {
		e.Searches = []Search{g.searchPrinted(nil, "diff", "HEAD")}
	}
}

func refineRefs(_ gitCall, a arguments, e *Effect) {
	formats := a.values("--format")
	printsOnlyNames := len(formats) == 1 && (formats[0] == "%(refname)" || formats[0] == "%(refname:short)")
	if a.has("--show-current") || printsOnlyNames {
		e.Output = TextStream(word.Name)
	}
}

func refineLsTree(g gitCall, a arguments, e *Effect) {
	if word.AllKnown(g.Words) && a.has("--name-only") && a.hasOnly("-r -z --name-only") {
		e.Output = g.listing("ls-tree")
	}
}

// listing is the output of a subcommand that prints file names. They are found by running it, with -z.
func (g gitCall) listing(subcommand string) Stream {
	args := append([]string{subcommand, "-z"}, g.args()...)
	return Stream{Lines: func() ([]string, bool) { return g.askNames(args...) }}
}

func readsOperands(_ gitCall, a arguments, e *Effect) { e.use(Read, a.operands...) }

// refineSymbolicRef knows that a second operand sets the ref.
func refineSymbolicRef(_ gitCall, a arguments, e *Effect) {
	e.ReadOnly = e.ReadOnly && len(a.operands) == 1 && word.Known(a.operands[0])
}

func refineRevParse(g gitCall, _ arguments, e *Effect) {
	if slices.Equal(g.args(), []string{"--show-toplevel"}) && g.repo.Root != "" {
		e.Output = TextStream(g.repo.Root)
	}
}

// refineCatFile finds the file that is printed. An object that is named by its hash could be any file.
func refineCatFile(g gitCall, a arguments, e *Effect) {
	if a.has("-t -s -e --batch-check") && !a.has("-p") && a.unlisted == "" {
		return
	}
	rest := g.readObjects(a.operands, e)
	if len(rest) == len(a.operands) && !slices.Equal(rest, []string{"HEAD"}) {
		e.Searches = []Search{g.searchPrinted(nil)}
	}
}

func refineLsFiles(g gitCall, a arguments, e *Effect) {
	printsOnlyNames := a.hasOnly("-c -m -o -z --cached --modified --others --exclude-standard")
	if e.ReadOnly && word.AllKnown(g.Words) && printsOnlyNames {
		e.Output = g.listing("ls-files")
	}
}
