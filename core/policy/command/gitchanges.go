package command

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// gitChange is a subcommand that changes something, and so needs a rule. Its row says which forms are also dangerous,
// and which files and commands it uses.
type gitChange struct {
	// options lists those that take a value, and the long ones that the other fields name.
	options options
	danger  Danger
	// The danger applies with one of the options in with, or a first operand in verbs, or always if both are empty.
	// An option in unless cancels it.
	with, unless options
	verbs        string
	// script are the options whose value is a command.
	script options
	refine func(gitCall, arguments, *Effect)
}

var gitChanges = map[string]gitChange{
	"push": {
		options: `* -o= --push-option= --repo= --receive-pack= --exec= --force --force-with-lease? --delete --mirror
			--prune`,
		danger: ForcePush, with: "-f -d --force --force-with-lease --delete --mirror --prune",
		script: "--receive-pack --exec", refine: refinePush,
	},
	"reset": {options: "* --hard", danger: Discard, with: "--hard"},
	"clean": {
		options: "* -e= --exclude= --force --dry-run",
		danger:  Discard, with: "-f --force", unless: "-n --dry-run",
	},
	"checkout": {
		options: "* -b= -B= --orphan= --force --pathspec-from-file=",
		danger:  Discard, with: "-f --force --pathspec-from-file",
		refine: refineCheckout,
	},
	"switch": {
		options: "* -c= -C= --force --discard-changes",
		danger:  Discard, with: "-f --force --discard-changes",
	},
	"restore":          {options: "* -s= --source= --staged --worktree", refine: refineRestore},
	"stash":            {options: "* -m= --message=", danger: Discard, verbs: "drop clear"},
	"branch":           {options: "* --force --delete", danger: Discard, with: "-D", refine: refineBranch},
	"worktree":         {options: "* -b= -B= --force", refine: refineWorktree},
	"update-ref":       {options: "* -m=", danger: Discard, with: "-d"},
	"checkout-index":   {options: "* --force", danger: Discard, with: "-f --force"},
	"read-tree":        {options: "* --reset", danger: Discard, with: "--reset"},
	"gc":               {options: "* --prune?", danger: Discard, with: "--prune"},
	"filter-branch":    {options: "*", danger: Discard},
	"filter-repo":      {options: "*", danger: Discard},
	"send-pack":        {options: "*", danger: ForcePush},
	"credential":       {options: "*", danger: Credentials},
	"credential-store": {options: "*", danger: Credentials},
	"init":             {options: "* --template=", danger: Steering, with: "--template", refine: refineInit},
	"remote":           {options: "* --mirror?", danger: Steering, with: "--mirror", verbs: "set-url"},
	"rebase":           {options: "* -x= --exec=", script: "-x --exec"},
	"difftool":         {options: "* -x= --extcmd=", script: "-x --extcmd"},
	"fetch":            {options: "* --upload-pack=", script: "--upload-pack"},
	"pull":             {options: "* --upload-pack=", script: "--upload-pack"},
	"bisect":           {options: "*", refine: runningAfter("run")},
	"subtree":          {options: "* -P= --prefix=", refine: refinePush},
	"submodule":        {options: "* --force", danger: Discard, with: "-f --force", refine: runningAfter("foreach")},
	"tag":              {options: "* -m= -F< --message= --file<"},
	"merge":            {options: "* -m= -F< --file<"},
	"commit":           {options: "* -m= -c= -C= -F< -t< --message= --author= --date= --file< --template<"},
	"add":              {options: "*", refine: refineAdd},
	"rm":               {options: "* --cached --force", refine: refineGitRm},
	"mv":               {options: "*", refine: refineGitMv},
	"archive":          {options: "* -o> --output>", refine: exportsTracked},
	"fast-export":      {options: "*", refine: exportsTracked},
	"format-patch":     {options: "* -o> --output-directory>", refine: exportsTracked},
}

func (g gitCall) describeChange() (effect Effect) {
	change, listed := gitChanges[g.Words[0]]
	if !listed {
		effect.Unsure = !word.Known(g.Words[0])
		effect.mayUseArgs(g.args())
		return effect
	}
	a := change.options.parse(g.args())
	effect.Files = a.effect(change.options).Files
	hasVerb := len(a.operands) > 0 && among(change.verbs, a.operands[0])
	if (change.with == "" && change.verbs == "" || a.has(change.with) || hasVerb) && !a.has(change.unless) {
		effect.Danger = change.danger
	}
	effect.Unsure = a.mayHideOption && change.danger != ""
	for _, script := range a.values(change.script) {
		effect.addScript(script)
	}
	if change.refine != nil {
		change.refine(g, a, &effect)
	}
	return effect
}

func refineInit(g gitCall, _ arguments, e *Effect) { e.mayUseArgs(g.args()) }

func refineAdd(_ gitCall, a arguments, e *Effect) { e.use(MayRead, a.operands...) }

func refineGitMv(g gitCall, a arguments, e *Effect) { usingSources(Move)(g.Call, a, e) }

// refinePush finds the refspecs that force a push (+main) or delete a ref (:main).
func refinePush(_ gitCall, a arguments, e *Effect) {
	for _, refspec := range a.operands {
		if strings.HasPrefix(refspec, "+") || strings.HasPrefix(refspec, ":") && refspec != ":" {
			e.Danger = ForcePush
		}
		// An empty value before the colon would delete the ref.
		source, _, hasTarget := strings.Cut(refspec, ":")
		e.Unsure = e.Unsure || word.MayBeAnything(source) || word.HasList(source) ||
			hasTarget && word.MayBeEmpty(source)
	}
}

// refineCheckout tells a checkout of files, which overwrites their changes, from that of a branch.
func refineCheckout(g gitCall, a arguments, e *Effect) {
	isPath := func(name string) bool {
		return strings.ContainsAny(name, "*:") || word.HasList(name) ||
			g.Dir != "" && disk.Resolve(g.Dir, name).Exists
	}
	hasPathsAfterDashes := a.beforeDashes >= 0 && a.beforeDashes < len(a.operands)
	namesFiles := hasPathsAfterDashes || len(a.operands) > 1 || slices.ContainsFunc(a.operands, isPath)
	if namesFiles && !a.has("-b -B --orphan") {
		e.use(Write, a.operands...)
		if !a.has("--ours --theirs") {
			e.Danger = Discard
		}
	}
}

func refineRestore(_ gitCall, a arguments, e *Effect) {
	e.Unsure = a.mayHideOption
	if !a.has("-S --staged") || a.has("-W --worktree") {
		e.Danger = Discard
		e.use(Write, a.operands...)
	}
}

func refineBranch(_ gitCall, a arguments, e *Effect) {
	if a.has("-d --delete") && a.has("-f --force") {
		e.Danger = Discard
	}
}

func refineWorktree(_ gitCall, a arguments, e *Effect) {
	if len(a.operands) > 1 && a.operands[0] == "add" {
		e.use(Write, a.operands[1])
	}
	if slices.Contains(a.operands, "remove") && a.has("-f --force") {
		e.Danger = Discard
	}
}

func refineGitRm(_ gitCall, a arguments, e *Effect) {
	switch {
	case a.has("--cached"):
	case a.has("-r"):
		e.use(Remove, a.operands...)
	default:
		e.use(Write, a.operands...)
	}
}

// exportsTracked is for subcommands that copy out the repository's files. They have no workaround, so each protected
// file gets its own verdict.
func exportsTracked(g gitCall, _ arguments, e *Effect) {
	search := g.searchPrinted(nil)
	search.Workaround = ""
	e.Searches = []Search{search}
}

// runningAfter is for subcommands that run the words after a verb as a command, as in "bisect run make".
func runningAfter(verb string) func(gitCall, arguments, *Effect) {
	return func(g gitCall, _ arguments, e *Effect) {
		if at := slices.Index(g.Words, verb); at >= 0 {
			e.addScript(strings.Join(options("*").parseLeading(g.Words[at+1:]).operands, " "))
		}
	}
}
