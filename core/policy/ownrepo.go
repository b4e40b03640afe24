package policy

import (
	"context"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/shell"
	"github.com/veglia-bot/veglia/core/policy/word"
	"github.com/veglia-bot/veglia/core/system/git"
)

// mayNameRepo matches an argument with which gh leaves the repository of its folder: an address, OWNER/NAME#1, or a
// qualifier of a search.
var mayNameRepo = core.LazyRegexp(`(?i)://|/[^/#]+#\d|\b(repo|org|user|owner):`)

// FindOwnRepos gives the repositories of a folder's remotes, each as host/owner/name. It starts git.
func FindOwnRepos(dir string) (names []string) {
	repo, err := git.Open(dir)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), timeLimit)
	defer cancel()
	// Without its remotes, a command that names any repository is asked.
	remotes, _ := repo.Remotes(ctx)
	for _, remote := range remotes {
		names = append(names, remote.Location())
	}
	return names
}

// staysInOwnRepo reports whether a command is gh, and names no repository but the job's.
func (e *evaluator) staysInOwnRepo(op shell.Operation) bool {
	words := op.Canonical
	if len(words) == 0 || words[0] != "gh" || !e.isInJob(op.Dir) || slices.ContainsFunc(words, word.MayBeAnything) {
		return false
	}
	for i, arg := range words {
		value, isRepo := repoOption(arg)
		if isRepo && value == "" && i+1 < len(words) {
			value = words[i+1]
		}
		switch {
		case isRepo && !e.isOwnRepo(value, false), word.HasList(arg):
			return false
		case isRepo:
		case mayNameRepo().MatchString(arg) && !e.isOwnRepo(arg, true):
			return false
		case i > 2 && words[1] == "repo" && isOperand(words[i-1], arg) && !e.isOwnRepo(arg, false):
			return false
		}
	}
	return true
}

// isOperand reports whether a word may be an operand of gh repo, which is a repository even without its owner.
func isOperand(before, arg string) bool {
	return !strings.HasPrefix(arg, "-") && !slices.Contains([]string{"--json", "--jq", "-q"}, before)
}

// repoOption recognises --repo and -R, also in a cluster, and gives the value that is attached.
func repoOption(arg string) (value string, isRepo bool) {
	switch {
	case arg == "--repo" || strings.HasPrefix(arg, "--repo="):
		return strings.TrimPrefix(arg[len("--repo"):], "="), true
	case strings.HasPrefix(arg, "-") && !strings.HasPrefix(arg, "--"):
		_, value, isRepo = strings.Cut(arg, "R")
	}
	return strings.TrimPrefix(value, "="), isRepo
}

// isOwnRepo compares OWNER/NAME, that with its host, or a web address with the job's remotes. With below, the address
// may be that of a page in the repository.
func (p *Policy) isOwnRepo(name string, below bool) bool {
	name = strings.TrimPrefix(strings.ToLower(name), "https://")
	return !strings.Contains(name, "..") && slices.ContainsFunc(p.ownRepos(), func(own string) bool {
		own = strings.ToLower(own)
		_, short, _ := strings.Cut(own, "/")
		return own != "" && (name == own || name == short || below && strings.HasPrefix(name, own+"/") &&
			!strings.ContainsAny(name, " :"))
	})
}
