package command

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// gitChange is a subcommand that needs a rule. The table holds what can make it worse than that.
type gitChange struct {
	// options lists those that take a value, and the long ones that the other fields name.
	options options
	danger  Danger
	// with are the options that bring the danger, verbs the first operands that do, and unless the
	// options that take it away.
	with, unless options
	verbs        string
	// script are the options whose value is a command.
	script options
	refine func(gitCall, arguments, *Effect)
}

var gitChanges = map[string]gitChange{
	"push": {
		options: "* -o= --push-option= --repo= --receive-pack= --exec= --force --force-with-lease? --delete --mirror --prune",
		danger:  ForcePush, with: "-f -d --force --force-with-lease --delete --mirror --prune",
		script: "--receive-pack --exec", refine: refinePush,
	},
	"reset": {options: "* --hard", danger: Discard, with: "--hard"},
	"clean": {options: "* -e= --exclude= --force --dry-run", danger: Discard, with: "-f --force", unless: "-n --dry-run"},
	"checkout": {
		options: "* -b= -B= --orphan= --force --pathspec-from-file=", danger: Discard, with: "-f --force --pathspec-from-file",
		refine: refineCheckout,
	},
	"switch":           {options: "* -c= -C= --force --discard-changes", danger: Discard, with: "-f --force --discard-changes"},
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
	"init":             {options: "* --template=", danger: Steering, with: "--template", refine: func(g gitCall, _ arguments, e *Effect) { e.mention(g.args()) }},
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
	"add":              {options: "*", refine: func(_ gitCall, a arguments, e *Effect) { e.use(Quote, a.operands...) }},
	"rm":               {options: "* --cached --force", refine: refineGitRm},
	"mv":               {options: "*", refine: func(g gitCall, a arguments, e *Effect) { placing(Move)(g.Call, a, e) }},
	"archive":          {options: "* -o> --output>", refine: printsTracked},
	"fast-export":      {options: "*", refine: printsTracked},
	"format-patch":     {options: "* -o> --output-directory>", refine: printsTracked},
}

func (g gitCall) describeChange() (effect Effect) {
	change, listed := gitChanges[g.Words[0]]
	if !listed {
		effect.Unsure = !word.Known(g.Words[0])
		effect.mention(g.args())
		return effect
	}
	a := change.options.parse(g.args())
	effect.Files = a.effect(change.options).Files
	hasVerb := len(a.operands) > 0 && among(change.verbs, a.operands[0])
	if (change.with == "" && change.verbs == "" || a.has(change.with) || hasVerb) && !a.has(change.unless) {
		effect.Danger = change.danger
	}
	effect.Unsure = a.vague && change.danger != ""
	for _, script := range a.values(change.script) {
		effect.run(script)
	}
	if change.refine != nil {
		change.refine(g, a, &effect)
	}
	return effect
}

func refinePush(_ gitCall, a arguments, e *Effect) {
	for _, refspec := range a.operands {
		if strings.HasPrefix(refspec, "+") || strings.HasPrefix(refspec, ":") && refspec != ":" {
			e.Danger = ForcePush
		}
		// An empty value before the colon would delete the ref.
		source, _, hasTarget := strings.Cut(refspec, ":")
		e.Unsure = e.Unsure || word.IsOpen(source) || word.IsListed(source) || hasTarget && word.MayVanish(source)
	}
}

// refineCheckout tells a checkout of files, which overwrites their changes, from that of a branch.
func refineCheckout(g gitCall, a arguments, e *Effect) {
	isPath := func(name string) bool {
		return strings.ContainsAny(name, "*:") || word.IsListed(name) || g.Dir != "" && disk.Resolve(g.Dir, name).Exists
	}
	namesFiles := a.beforeDashes >= 0 && a.beforeDashes < len(a.operands) || len(a.operands) > 1 || slices.ContainsFunc(a.operands, isPath)
	if namesFiles && !a.has("-b -B --orphan") {
		e.use(Write, a.operands...)
		if !a.has("--ours --theirs") {
			e.Danger = Discard
		}
	}
}

func refineRestore(_ gitCall, a arguments, e *Effect) {
	if e.Unsure = a.vague; !a.has("-S --staged") || a.has("-W --worktree") {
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

func printsTracked(g gitCall, _ arguments, e *Effect) {
	search := g.printing(nil)
	search.Around = ""
	e.Searches = []Search{search}
}

func runningAfter(verb string) func(gitCall, arguments, *Effect) {
	return func(g gitCall, _ arguments, e *Effect) {
		if at := slices.Index(g.Words, verb); at >= 0 {
			e.run(strings.Join(options("*").parseLeading(g.Words[at+1:]).operands, " "))
		}
	}
}
