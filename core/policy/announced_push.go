package policy

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/word"
)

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
