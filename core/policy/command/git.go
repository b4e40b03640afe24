package command

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// gitOptions come before the subcommand, and gitElsewhere are those that change what git runs or reads.
const (
	gitOptions   options = "-C= -c= -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects " + gitElsewhere
	gitElsewhere options = "--git-dir= --work-tree= --namespace= --config-env= --exec-path?"
)

// inertGitSettings neither run a program nor change which files are shown.
const inertGitSettings = `user.name user.email core.quotepath core.abbrev core.autocrlf commit.gpgsign init.defaultbranch
	pull.rebase pull.ff log.date log.decorate diff.renames diff.algorithm diff.noprefix gc.auto`

func isInertGitSetting(key, value string) bool {
	key = strings.ToLower(key)
	return among(inertGitSettings, key) || strings.HasPrefix(key, "color.") || strings.HasPrefix(key, "advice.") ||
		key == "core.pager" && (value == "cat" || value == "") || key == "core.editor" && value == "true"
}

// gitCall is a git command whose leading options have been read. Words starts at the subcommand.
type gitCall struct {
	Call
	repo disk.Repo
}

func describeGit(call Call) Effect {
	a := gitOptions.parseLeading(call.args())
	leading := a.effect(gitOptions)
	leading.forbid(a, gitElsewhere)
	for _, setting := range a.values("-c --config-env") {
		key, value, _ := strings.Cut(strings.ToLower(setting), "=")
		if !isInertGitSetting(key, value) {
			leading.Harmless, leading.Option = false, "-c"
			// These can turn one subcommand into another, or an ordinary push into a forced one.
			leading.Unsure = leading.Unsure || !word.Known(key) || among("alias remote include clean", strings.Split(key, ".")[0])
		}
	}
	git := gitCall{Call: call}
	git.Words = a.operands
	for _, dir := range a.values("-C") {
		git.Dir = Enter(git.Dir, dir)
	}
	if git.Dir != "" {
		git.repo = disk.FindRepo(git.Dir)
	}
	effect := git.describe()
	effect.Dir, effect.Bare = git.Dir, append([]string{"git"}, a.operands...)
	effect.Plain, effect.Unsure = effect.Bare, effect.Unsure || leading.Unsure
	if !leading.Harmless {
		effect.Harmless, effect.Option, effect.Plain, effect.Output = false, leading.Option, call.Words, Stream{}
	}
	if git.Dir == "" || git.repo.Bare {
		effect.Harmless = false
	}
	return effect
}

// Enter gives the real folder that name leads to from dir, or nothing when that is unknown.
func Enter(dir, name string) string {
	if !word.Known(name) || dir == "" && !filepath.IsAbs(name) {
		return ""
	}
	return disk.Resolve(dir, name).Real
}

func (g gitCall) describe() Effect {
	if len(g.Words) == 0 {
		return Effect{Harmless: true}
	}
	if g.asksForHelp() {
		return Effect{Harmless: true}
	}
	switch name := g.Words[0]; name {
	case "log", "show", "diff", "whatchanged", "diff-tree", "diff-index", "diff-files", "rev-list", "shortlog", "reflog":
		return g.describeHistory(name, g.args())
	case "grep":
		return g.describeGrep()
	case "stash":
		return g.describeStash()
	case "config":
		return g.describeConfig()
	case "annotate":
		return gitReaders["blame"].describe(g)
	default:
		if known, ok := gitReaders[name]; ok {
			return known.describe(g)
		}
		return g.describeChange()
	}
}

// asksForHelp takes -h only after a known subcommand, since an alias would be started with it.
func (g gitCall) asksForHelp() bool {
	if len(g.Words) != 2 || !word.AllKnown(g.Words) {
		return false
	}
	name, arg := g.Words[0], g.Words[1]
	_, isKnown := gitChanges[name]
	return arg == "--help" || arg == "-h" && isKnown || name == "help" && !strings.HasPrefix(arg, "-")
}

// gitReader is a subcommand with forms that only read.
type gitReader struct {
	options options
	// verbs are the first operands with which it reads. With lists, any operands are patterns as long
	// as one of those options is there. With neither, it reads whatever its operands are.
	verbs string
	lists options
	// needs are options without one of which it changes things.
	needs options
	// names are the options with which it prints only commits or refs.
	names  options
	refine func(gitCall, arguments, *Effect)
}

const refFilters options = " --contains --no-contains --merged --no-merged --points-at"

var gitReaders = map[string]gitReader{
	"status": {options: `-s -b -z -u? -v --short --branch --long --porcelain? --untracked-files? --ignored? --show-stash --verbose
		--ignore-submodules? --ahead-behind --no-ahead-behind --renames --no-renames --no-column`, refine: refineStatus},
	"branch": {
		options: `-a -r -l -v -i -q --all --remotes --list --verbose --show-current --sort= --format= --color? --no-color
			--column? --no-column --abbrev? --no-abbrev --ignore-case` + refFilters,
		lists: "-l --list" + refFilters, refine: refineRefs,
	},
	"tag": {
		options: "-l -n? -i --list --sort= --format= --color? --column? --no-column --ignore-case" + refFilters,
		lists:   "-l -n --list" + refFilters, names: "-l --list --sort",
	},
	"ls-files": {options: `-c -d -m -o -i -s -u -k -t -v -z -x= --cached --deleted --modified --others --ignored --stage --unmerged
		--directory --no-empty-directory --exclude= --exclude-standard --error-unmatch --full-name --eol --deduplicate
		--recurse-submodules --abbrev? --format=`, refine: refineLsFiles},
	"blame": {options: `-b -c -e -f -l -n -p -s -t -w -M? -C? -L= --porcelain --line-porcelain --show-email --show-name --root
		--show-number --date= --since= --abbrev? --first-parent --ignore-rev= --contents<`, refine: readsOperands},
	"cat-file":        {options: "-p -t -s -e --batch-check?", refine: refineCatFile},
	"rev-parse":       {options: "*", names: "-q --short --abbrev-ref --verify --quiet", refine: refineRevParse},
	"merge-base":      {options: "*", names: "--fork-point"},
	"describe":        {options: "* --match= --exclude=", names: "--tags --abbrev --always --long --match"},
	"symbolic-ref":    {options: "-q --short --quiet", names: "-q --short --quiet", refine: refineSymbolicRef},
	"remote":          {options: "-v --verbose --push --all", verbs: "get-url"},
	"worktree":        {options: "-v -z --porcelain --verbose", verbs: "list"},
	"submodule":       {options: "--recursive --cached", verbs: "status"},
	"bisect":          {verbs: "log"},
	"sparse-checkout": {verbs: "list"},
	"clean":           {options: "-n -d -f -x -X -q -e= --dry-run --exclude=", needs: "-n --dry-run"},
	"apply":           {options: "-v -R -p= --check --stat --numstat --summary --cached --reverse --verbose", needs: "--check --stat --numstat --summary", refine: readsOperands},
	"hash-object":     {options: "-t= --stdin --no-filters", refine: readsOperands},
	"fsck":            {options: "--full --strict --unreachable --dangling --no-dangling --no-reflogs --no-progress --connectivity-only"},
	"range-diff":      {options: "-s --no-patch --stat --no-color", refine: func(g gitCall, _ arguments, e *Effect) { e.Searches = []Search{g.printing(nil)} }},
	"add":             {options: "-n -A -u -v --dry-run --all --update --verbose", needs: "-n --dry-run"},
	"var":             {},
	"notes":           {verbs: "list show"},
	"ls-tree":         {options: "*", refine: refineLsTree},
	"show-ref":        {options: "*"},
	"show-branch":     {options: "*"},
	"for-each-ref":    {options: "* --format= --sort= --count=", refine: refineRefs},
	"name-rev":        {options: "*"},
	"cherry":          {options: "*"},
	"count-objects":   {options: "*"},
	"check-ignore":    {options: "*"},
	"check-attr":      {options: "*"},
}

func (r gitReader) describe(g gitCall) Effect {
	a := r.options.parse(g.args())
	effect := a.effect(r.options)
	if r.verbs != "" || r.lists != "" || r.needs != "" {
		reads := a.has(r.lists) || a.has(r.needs) || r.needs == "" && (len(a.operands) == 0 || among(r.verbs, a.operands[0]))
		if !reads || !effect.Harmless {
			return g.describeChange()
		}
	}
	plain := a.beforeDashes < 0 && !strings.ContainsAny(strings.Join(a.operands, ""), " \t\n*?[")
	if r.names != "" && a.hasOnly(r.names) && plain {
		effect.Output = Says(word.Name)
	}
	if r.refine != nil {
		r.refine(g, a, &effect)
	}
	return effect
}

func refineStatus(g gitCall, a arguments, e *Effect) {
	if a.has("-v --verbose") {
		e.Searches = []Search{g.printing(nil, "diff", "HEAD")}
	}
}

func refineRefs(_ gitCall, a arguments, e *Effect) {
	formats := a.values("--format")
	if a.has("--show-current") || len(formats) == 1 && (formats[0] == "%(refname)" || formats[0] == "%(refname:short)") {
		e.Output = Says(word.Name)
	}
}

func refineLsTree(g gitCall, a arguments, e *Effect) {
	if word.AllKnown(g.Words) && a.has("--name-only") && a.hasOnly("-r -z --name-only") {
		e.Output.Lines = func() ([]string, bool) { return g.names(append([]string{"ls-tree", "-z"}, g.args()...)...) }
	}
}

func readsOperands(_ gitCall, a arguments, e *Effect) { e.use(Read, a.operands...) }

func refineSymbolicRef(_ gitCall, a arguments, e *Effect) {
	e.Harmless = e.Harmless && len(a.operands) == 1 && word.Known(a.operands[0])
}

func refineRevParse(g gitCall, _ arguments, e *Effect) {
	if slices.Equal(g.args(), []string{"--show-toplevel"}) && g.repo.Root != "" {
		e.Output = Says(g.repo.Root)
	}
}

func refineCatFile(g gitCall, a arguments, e *Effect) {
	if a.has("-t -s -e --batch-check") && !a.has("-p") && a.unlisted == "" {
		return
	}
	if rest := g.readObjects(a.operands, e); len(rest) == len(a.operands) && !slices.Equal(rest, []string{"HEAD"}) {
		e.Searches = []Search{g.printing(nil)}
	}
}

func refineLsFiles(g gitCall, a arguments, e *Effect) {
	if e.Harmless && word.AllKnown(g.Words) && a.hasOnly("-c -m -o -z --cached --modified --others --exclude-standard") {
		e.Output.Lines = func() ([]string, bool) { return g.names(append([]string{"ls-files", "-z"}, g.args()...)...) }
	}
}

func (g gitCall) describeConfig() Effect {
	const reading options = `-l -z -f< --list --get --get-all --get-regexp --global --local --system --worktree --show-origin
		--show-scope --name-only --null --bool --int --type= --default= --file<`
	verb, args := "", g.args()
	if len(args) > 0 && among("get list set", args[0]) {
		verb, args = args[0], args[1:]
	}
	// After the key, even --get is a value to set.
	a := reading.parseLeading(args)
	effect, keys := a.effect(reading), a.operands
	isQuery := a.has("-l --list --get --get-all --get-regexp") || len(keys) == 1 && word.Known(keys[0]) && strings.Contains(keys[0], ".")
	isQuery = isQuery && verb == "" || among("get list", verb)
	if effect.Harmless = effect.Harmless && isQuery; effect.Harmless {
		return effect
	}
	effect.use(Write, a.values("-f --file")...)
	if len(keys) != 2 || !isInertGitSetting(keys[0], keys[1]) {
		effect.Danger = Steering
	}
	return effect
}
