package command

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

const gitGrepOptions options = `-# -a -c -E -F -G -h -H -i -I -l -L -n -o -p -P -q -r -v -w -W -z -e= -f< -m= -A= -B=
	-C= --cached --untracked --no-index --no-exclude-standard --exclude-standard --line-number --column --ignore-case
	--word-regexp --count --invert-match --extended-regexp --fixed-strings --perl-regexp --files-with-matches
	--files-without-match --name-only --only-matching --quiet --null --heading --break --full-name --show-function
	--function-context --color? --no-color --and --or --not --all-match --context= --after-context= --before-context=
	--max-count= --max-depth= --threads= --text`

// describeGrep divides the operands of git grep into commits and paths, as git does, to find the files that it opens.
func (g gitCall) describeGrep() Effect {
	a := gitGrepOptions.parse(g.args())
	effect := a.effect(gitGrepOptions)
	isParenthesis := func(w string) bool { return w == "(" || w == ")" }
	operands := slices.DeleteFunc(slices.Clone(pathOperands(a, "-e -f")), isParenthesis)
	const workaround = "name the paths after --, or add -- . ':!PATH'"
	if a.has("--no-index --no-exclude-standard") {
		effect.Searches = []Search{{Roots: []string{"."}, Workaround: "leave out --no-index"}}
		return effect
	}
	var commits []string
	afterDashes := 0
	if a.beforeDashes >= 0 {
		afterDashes = min(len(a.operands)-a.beforeDashes, len(operands))
	}
	before, paths := operands[:len(operands)-afterDashes], operands[len(operands)-afterDashes:]
	for _, operand := range before {
		exists := g.Dir != "" && disk.Resolve(g.Dir, operand).Exists
		if exists || strings.ContainsAny(operand, "*?") || strings.HasPrefix(operand, ":") {
			paths = append(slices.Clip(paths), operand)
		} else {
			commits = append(commits, operand)
		}
	}
	g.readObjects(commits, &effect)
	list := func() ([]string, bool) { return g.greppedFiles(a, commits, paths) }
	effect.Searches = []Search{{Files: list, Workaround: workaround}}
	if len(commits) == 0 && !g.AfterGit && !a.has("--untracked") && a.unlisted == "" {
		effect.Searches[0].TrackedIn = g.repo.Root
	}
	if a.has("-l -L --name-only --files-with-matches") && len(commits) == 0 && !a.has("--full-name") {
		effect.Output.Lines = func() ([]string, bool) {
			files, ok := list()
			for i, file := range files {
				files[i], _ = filepath.Rel(g.Dir, file)
			}
			return files, ok
		}
	}
	return effect
}

// greppedFiles lists the files that git grep opens: the tracked ones, and those of the given commits.
func (g gitCall) greppedFiles(a arguments, commits, paths []string) (files []string, ok bool) {
	if !word.AllKnown(paths) {
		paths = []string{":/"}
	}
	listing := []string{"ls-files", "-z", "--full-name", "--cached"}
	if a.has("--untracked") || g.AfterGit {
		listing = append(listing, "--others", "--exclude-standard")
	}
	files, ok = g.askNames(slices.Concat(listing, []string{"--"}, paths)...)
	for _, commit := range commits {
		if word.Known(commit) {
			older, _ := g.askNames(slices.Concat(listing, []string{"--with-tree=" + commit, "--"}, paths)...)
			files = append(files, older...)
		}
	}
	return g.absolute(files), ok
}
