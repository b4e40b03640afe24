package policy

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// fetchingCommands begin the commands that everybody knows to read from a remote.
var fetchingCommands = []string{
	"git fetch", "git pull", "git ls-remote", "git remote update", "git remote show", "git remote prune",
	"git remote set-head", "git submodule update", "git subtree add", "git subtree pull", "git lfs fetch",
	"git lfs pull", "gh co", "gh pr checkout", "gh pr merge", "gh repo sync", "gh issue develop",
}

// ghTargets begin the settings that choose gh's repository.
var ghTargets = []string{"GH_HOST=", "GH_REPO="}

// Announcement is a git or gh command that an action spells out. Whoever allowed the action has seen it, so a door need
// not ask again about what it says.
type Announcement struct {
	op shell.Operation
	// branch is the one that a push which names none turned out to be about.
	branch string
	// mayRepeat says that the action can run it several times, and isSpent that it has covered a call of gh.
	mayRepeat, isSpent bool
}

// Announcements lists those of an action.
func Announcements(action core.Action) (all []*Announcement) {
	var visit func([]shell.Operation, bool)
	visit = func(operations []shell.Operation, mayRepeat bool) {
		for _, op := range operations {
			if len(op.Canonical) > 1 && (op.Canonical[0] == "git" || op.Canonical[0] == "gh") {
				all = append(all, &Announcement{op: op, mayRepeat: mayRepeat})
			}
			visit(op.Children, true)
		}
	}
	visit(operationsOf(action), hasLoop(action.Command))
	return all
}

// hasLoop reports whether a script has a loop or a function.
func hasLoop(script string) (found bool) {
	file, err := syntax.NewParser().Parse(strings.NewReader(script), "")
	if err != nil {
		return false
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node.(type) {
		case *syntax.ForClause, *syntax.WhileClause, *syntax.FuncDecl:
			found = true
		}
		return !found
	})
	return found
}

// Text is the command as it was written, which is also the text of its part of an evaluation.
func (a *Announcement) Text() string { return a.op.Text }

// IsExact reports whether all its words were known when it was judged.
func (a *Announcement) IsExact() bool { return word.AllKnown(a.op.Canonical) }

// KeepsAllowance reports whether a rule that allowed the command holds for whatever its words turn out to be. OwnRepo
// does not, since they may then name another repository.
func (a *Announcement) KeepsAllowance(written core.Rule) bool {
	parsed, err := rule.Parse(written)
	return a.IsExact() || err != nil || parsed.Tool != rule.OwnRepo
}

// IsNamedBy reports whether a prohibition matches the command, and so was weighed when that was judged.
func (a *Announcement) IsNamedBy(written core.Rule) bool {
	parsed, err := rule.Parse(written)
	if err != nil {
		return false
	}
	command, isBash := parsed.Command()
	return isBash && command.Forbids(a.op.Canonical) == word.Yes
}

// Covers reports whether a door's command does no more than was announced, in the same repository. If so, it counts as
// done. Where the announced folder is unknown, it is taken to be the job's.
func (a *Announcement) Covers(actual *Announcement, jobDir string, place core.CopyPlace) bool {
	said, done := a.op.Canonical, actual.op.Canonical
	saidDir := disk.CopyAt(place).InCopy(cmp.Or(a.op.Dir, jobDir))
	saidRoot, saidCommon := repositoryOf(saidDir)
	_, doneCommon := repositoryOf(actual.op.Dir)
	isSame := saidDir == actual.op.Dir || saidCommon != "" && saidCommon == doneCommon
	switch {
	case done[0] == "gh":
		isCovered := isSame && (!a.isSpent || a.mayRepeat) && fits(a.ghWords(), actual.ghWords())
		a.isSpent = a.isSpent || isCovered
		return isCovered
	case done[1] == "fetch":
		// A fetch also reaches the submodules.
		return a.fetches() && (isSame || paths.Within(saidRoot, actual.op.Dir))
	case said[0] != "git" || done[1] != "push" || !isSame:
		return false
	case said[1] == "subtree" && slices.Contains(said, "push"):
		args := slices.Clone(said[2:])
		at := slices.Index(args, "push")
		return a.coversPush(readPush(slices.Delete(args, at, at+1)), readPush(done[2:]))
	}
	return said[1] == "push" && a.coversPush(readPush(said[2:]), readPush(done[2:]))
}

// repositoryOf gives the top of the checkout that a folder is in, and the git folder that its worktrees share. Both are
// empty if there is none.
func repositoryOf(dir string) (root, commonDir string) {
	repo, err := git.Open(dir)
	if err != nil {
		return "", ""
	}
	return repo.Root, disk.Real(repo.CommonDir())
}

func (a *Announcement) fetches() bool {
	isOption := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	operands := strings.Join(slices.DeleteFunc(slices.Clone(a.op.Canonical), isOption), " ") + " "
	return slices.ContainsFunc(fetchingCommands, func(start string) bool {
		return strings.HasPrefix(operands, start+" ")
	})
}

// ghWords are a command's words, after the settings that the door judges with them.
func (a *Announcement) ghWords() (words []string) {
	for _, target := range ghTargets {
		for _, setting := range a.op.Settings {
			if strings.HasPrefix(setting, target) {
				words = append(words, setting)
			}
		}
	}
	return append(words, a.op.Canonical...)
}

// fits reports whether words with unknown parts could have become the actual ones.
func fits(words, actual []string) bool {
	return patternOf(strings.Join(words, "\x00")).MatchString(strings.Join(actual, "\x00"))
}

// patternOf matches what a word could be, whatever its unknown parts are. A NUL separates words.
func patternOf(text string) *regexp.Regexp {
	var pattern strings.Builder
	for _, char := range text {
		switch part := string(char); {
		case word.Known(part):
			pattern.WriteString(regexp.QuoteMeta(part))
		case part == word.Any:
			pattern.WriteString(".*")
		case word.HasList(part):
			pattern.WriteString(`[^\x00]*(\x00[^-\x00][^\x00]*)*`)
		default:
			pattern.WriteString(`[^\x00]*`)
		}
	}
	return regexp.MustCompile("(?s)^" + pattern.String() + "$")
}
