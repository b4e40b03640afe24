package policy

import (
	"regexp"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/rule"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// fetchingCommands are the subcommands of git that everybody knows to read from a remote.
var fetchingCommands = []string{"fetch", "pull", "ls-remote", "remote", "submodule", "subtree", "lfs"}

// Announcement is a git or gh command that an action spells out. Whoever allowed the action has seen it, so a door need
// not ask again about what it says.
type Announcement struct {
	op shell.Operation
	// branch is the one that a push which names none turned out to be about.
	branch string
}

// Announcements lists those of an action.
func Announcements(action core.Action) (all []*Announcement) {
	var visit func([]shell.Operation)
	visit = func(operations []shell.Operation) {
		for _, op := range operations {
			if len(op.Canonical) > 1 && (op.Canonical[0] == "git" || op.Canonical[0] == "gh") {
				all = append(all, &Announcement{op: op})
			}
			visit(op.Children)
		}
	}
	visit(operationsOf(action))
	return all
}

// Text is the command as it was written, which is also the text of its part of an evaluation.
func (a *Announcement) Text() string { return a.op.Text }

// IsExact reports whether all its words were known when it was judged.
func (a *Announcement) IsExact() bool { return word.AllKnown(a.op.Canonical) }

// IsNamedBy reports whether a prohibition matches the command, and so was weighed when that was judged.
func (a *Announcement) IsNamedBy(written core.Rule) bool {
	parsed, err := rule.Parse(written)
	if err != nil {
		return false
	}
	command, isBash := parsed.Command()
	return isBash && command.Forbids(a.op.Canonical) == word.Yes
}

// Covers reports whether a door's command does no more than was announced. elsewhere is the top folder of the
// repository that it is about, unless that is the job's own.
func (a *Announcement) Covers(actual *Announcement, elsewhere string) bool {
	said, done := a.op.Canonical, actual.op.Canonical
	switch {
	case done[0] == "gh":
		return fits(slices.Concat(a.op.Settings, said), slices.Concat(actual.op.Settings, done)) ||
			actual.op.Settings == nil && fits(said, done)
	case done[1] == "fetch":
		return said[0] == "gh" || slices.Contains(fetchingCommands, said[1])
	case said[0] != "git" || done[1] != "push" || elsewhere != "" && !paths.Within(elsewhere, a.op.Dir):
		return false
	case said[1] == "subtree" && slices.Contains(said, "push"):
		args := slices.Clone(said[2:])
		at := slices.Index(args, "push")
		return a.coversPush(readPush(slices.Delete(args, at, at+1)), readPush(done[2:]))
	}
	return said[1] == "push" && a.coversPush(readPush(said[2:]), readPush(done[2:]))
}

// fits reports whether words with unknown parts could have become the actual ones.
func fits(words, actual []string) bool {
	return patternOf(strings.Join(words, "\x00")).MatchString(strings.Join(actual, "\x00"))
}

// patternOf matches what a word could be, whatever its unknown parts are.
func patternOf(text string) *regexp.Regexp {
	var pattern strings.Builder
	for _, char := range text {
		if word.Known(string(char)) {
			pattern.WriteString(regexp.QuoteMeta(string(char)))
		} else {
			pattern.WriteString(".*")
		}
	}
	return regexp.MustCompile("(?s)^" + pattern.String() + "$")
}

// push is the arguments of a git push.
type push struct {
	// flags have one spelling each, and no value.
	flags       []string
	pushOptions []string
	remote      string
	refspecs    []string
}

var shortPushFlags = map[rune]string{'f': "--force", 'd': "--delete", 'n': "--dry-run"}

func readPush(args []string) (p push) {
	var operands []string
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		takesValue := slices.Contains([]string{"-o", "--push-option", "--repo", "-P", "--prefix"}, name)
		if takesValue && !hasValue && i+1 < len(args) {
			i++
			value = args[i]
		}
		switch {
		case name == "-o" || name == "--push-option":
			p.pushOptions = append(p.pushOptions, value)
		case strings.HasPrefix(name, "--"):
			p.flags = append(p.flags, strings.TrimSuffix(name, "-with-lease"))
		case strings.HasPrefix(name, "-"):
			letters, option, hasOption := strings.Cut(args[i][1:], "o")
			if hasOption && option == "" && i+1 < len(args) {
				i++
				option = args[i]
			}
			if hasOption {
				p.pushOptions = append(p.pushOptions, option)
			}
			for _, letter := range letters {
				p.flags = append(p.flags, shortPushFlags[letter])
			}
		default:
			operands = append(operands, args[i])
		}
	}
	if len(operands) > 0 {
		p.remote, p.refspecs = operands[0], operands[1:]
	}
	return p
}

func (p push) has(flags ...string) bool {
	return slices.ContainsFunc(p.flags, func(flag string) bool { return slices.Contains(flags, flag) })
}

// coversPush compares a push as it was written with the move of one ref, as the door writes that.
func (a *Announcement) coversPush(said, done push) bool {
	wasGiven := func(option string) bool {
		return slices.ContainsFunc(said.pushOptions, func(given string) bool {
			return patternOf(given).MatchString(option)
		})
	}
	if len(done.refspecs) != 1 || said.has("--dry-run") && !done.has("--dry-run") ||
		said.remote != "" && !patternOf(said.remote).MatchString(done.remote) ||
		slices.ContainsFunc(done.pushOptions, func(option string) bool { return !wasGiven(option) }) {
		return false
	}
	if done.has("--force", "--delete") && a.op.Danger == "" {
		// Whatever its words look like here, the command was not judged as one that destroys something.
		return false
	}
	ref, isTag := done.refspecs[0], strings.HasPrefix(done.refspecs[0], "refs/tags/")
	refspecs := slices.Clone(said.refspecs)
	switch {
	case said.has("--mirror"):
		return true
	case said.has("--all", "--branches") && !strings.HasPrefix(ref, "refs/"),
		said.has("--tags", "--follow-tags") && isTag:
		refspecs = append(refspecs, "*")
	case len(refspecs) == 0 && !said.has("--tags"):
		refspecs = []string{"HEAD"}
	}
	return slices.ContainsFunc(refspecs, func(refspec string) bool {
		refspec, isForced := strings.CutPrefix(refspec, "+")
		deletes := said.has("--delete") || strings.HasPrefix(refspec, ":")
		if done.has("--force") && !isForced && !said.has("--force") ||
			done.has("--delete") != deletes && !said.has("--prune") {
			return false
		}
		return a.namesRef(refspec[strings.IndexByte(refspec, ':')+1:], ref)
	})
}

func (a *Announcement) namesRef(target, ref string) bool {
	if target == "HEAD" || target == "@" {
		if a.branch == "" && !strings.HasPrefix(ref, "refs/") {
			a.branch = ref
		}
		return a.branch == ref
	}
	pattern := patternOf(strings.ReplaceAll(target, "*", word.Any))
	names := []string{ref, "refs/heads/" + ref, strings.TrimPrefix(ref, "refs/tags/")}
	return slices.ContainsFunc(names, pattern.MatchString)
}
