package command

import (
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

const (
	// gitOptions come before the subcommand.
	gitOptions options = "-C= -c= -P --no-pager --no-optional-locks --literal-pathspecs --no-replace-objects " +
		gitRelocating
	// gitRelocating are those of them that change which repository git reads, or which programs it runs.
	gitRelocating options = "--git-dir= --work-tree= --namespace= --config-env= --exec-path?"
)

// inertGitSettings neither run a program nor change which files are shown.
const inertGitSettings = `user.name user.email core.quotepath core.abbrev core.autocrlf commit.gpgsign
	init.defaultbranch pull.rebase pull.ff log.date log.decorate diff.renames diff.algorithm diff.noprefix gc.auto`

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

// describeGit reads the options before the subcommand, and then describes the subcommand in the folder that -C leads
// to. Nothing is read-only in an unknown folder or a bare repository, whose settings the agent may have written.
func describeGit(call Call) Effect {
	a := gitOptions.parseLeading(call.args())
	leading := a.effect(gitOptions)
	leading.needsRuleWith(a, gitRelocating)
	for _, setting := range a.values("-c --config-env") {
		key, value, _ := strings.Cut(strings.ToLower(setting), "=")
		if !isInertGitSetting(key, value) {
			leading.ReadOnly, leading.Option = false, "-c"
			// These can turn one subcommand into another, or an ordinary push into a forced one.
			section, _, _ := strings.Cut(key, ".")
			leading.Unsure = leading.Unsure || !word.Known(key) || among("alias remote include clean", section)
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
	effect.Dir, effect.Canonical = git.Dir, append([]string{"git"}, a.operands...)
	effect.AllowForm, effect.Unsure = effect.Canonical, effect.Unsure || leading.Unsure
	if !leading.ReadOnly {
		effect.ReadOnly, effect.Option, effect.AllowForm, effect.Output = false, leading.Option, call.Words, Stream{}
	}
	if git.Dir == "" || git.repo.Bare {
		effect.ReadOnly = false
	}
	return effect
}

// Enter gives the real folder that name leads to from dir, or "" when that is unknown.
func Enter(dir, name string) string {
	if !word.Known(name) || dir == "" && !filepath.IsAbs(name) {
		return ""
	}
	return disk.Resolve(dir, name).Real
}

func (g gitCall) describe() Effect {
	if len(g.Words) == 0 {
		return Effect{ReadOnly: true}
	}
	if g.asksForHelp() {
		return Effect{ReadOnly: true}
	}
	switch name := g.Words[0]; name {
	case "log", "show", "diff", "whatchanged", "diff-tree", "diff-index", "diff-files",
		"rev-list", "shortlog", "reflog":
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

// asksForHelp accepts -h only after a known subcommand. Any other word could be an alias, which git would run with -h
// as its argument.
func (g gitCall) asksForHelp() bool {
	if len(g.Words) != 2 || !word.AllKnown(g.Words) {
		return false
	}
	name, arg := g.Words[0], g.Words[1]
	_, isKnown := gitChanges[name]
	return arg == "--help" || arg == "-h" && isKnown || name == "help" && !strings.HasPrefix(arg, "-")
}

// describeConfig tells a query from a change. Changing any but an inert setting is serious, since settings can run
// programs.
func (g gitCall) describeConfig() Effect {
	const reading options = `-l -z -f< --list --get --get-all --get-regexp --global --local --system --worktree
		--show-origin --show-scope --name-only --null --bool --int --type= --default= --file<`
	verb, args := "", g.args()
	if len(args) > 0 && among("get list set", args[0]) {
		verb, args = args[0], args[1:]
	}
	// After the key, even --get is a value to set.
	a := reading.parseLeading(args)
	effect, keys := a.effect(reading), a.operands
	namesOneKey := len(keys) == 1 && word.Known(keys[0]) && strings.Contains(keys[0], ".")
	isQuery := a.has("-l --list --get --get-all --get-regexp") || namesOneKey
	isQuery = isQuery && verb == "" || among("get list", verb)
	effect.ReadOnly = effect.ReadOnly && isQuery
	if effect.ReadOnly {
		return effect
	}
	effect.use(Write, a.values("-f --file")...)
	if len(keys) != 2 || !isInertGitSetting(keys[0], keys[1]) {
		effect.Danger = Steering
	}
	return effect
}
