package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// An agent, its login helpers and its MCP servers have more rights than its commands. This file finds out whether the
// owner's settings would start one of them from a file that a command can change.

var (
	// launcherName matches the programs that run what they find in a folder.
	launcherName = core.LazyRegexp(`^(node|np[mx]|pnp[mx]|yarn|bunx?|deno|tsx|python[\d.]*|uvx?|pipx|poetry|pdm|go|` +
		`cargo|make|ruby|bundle|dotnet|java|env|(ba|da|z)?sh)$`)
	// codeVariable matches the variables that say where a program finds its code.
	codeVariable = core.LazyRegexp(`^(PATH|(PYTHON|NODE_|CLASS|GEM_)PATH|LD_\w+|DYLD_\w+|NODE_OPTIONS|PYTHONHOME|` +
		`VIRTUAL_ENV|(RUBY|PERL5)LIB|BASH_ENV)=`)
)

// checkAgentProgram refuses an agent that the run could replace. A shell for the owner's commands is itself started
// as a command, and may be anywhere.
func (s *sandbox) checkAgentProgram() error {
	profile := s.spec.Profile
	switch name := filepath.Base(profile.Command); {
	case profile.Traits.RunsCommands:
		return nil
	case name == "npx" || name == "pnpx" || name == "bunx":
		return core.Say("sandbox.fetched_agent").With("Program", name)
	}
	for _, program := range []string{profile.Path, profile.Command} {
		if filepath.IsAbs(program) && s.mayBeRunsFile(program) {
			return core.Say("sandbox.runs_agent").With("Path", program)
		}
	}
	return nil
}

// runsFileIn gives a path that the run can change and from which a command line may take code, or "". Any file counts,
// since settings can name programs too. A folder counts only where it is what a launcher runs.
func (s *sandbox) runsFileIn(line []string) string {
	var launches bool
	for _, word := range wordsOf(line...) {
		path := s.asPath(word)
		info, err := os.Stat(path)
		isFolder := err == nil && info.IsDir()
		switch {
		case path != "" && s.mayBeRunsFile(path) && (launches || !isFolder):
			return path
		case word == "cd" || launcherName().MatchString(filepath.Base(word)):
			launches = true
		case !strings.HasPrefix(word, "-") && word != "run" && word != "exec":
			launches = false
		}
	}
	return ""
}

// wordsOf splits texts wherever a path may begin, as in a script for sh -c or in --config=PATH. A text that is a path
// as a whole stays so.
func wordsOf(texts ...string) (words []string) {
	for _, text := range texts {
		if _, err := os.Stat(text); err == nil && filepath.IsAbs(text) {
			words = append(words, text)
			continue
		}
		words = append(words, strings.FieldsFunc(text, func(char rune) bool {
			return strings.ContainsRune(" \t\n=:;&|'\"()", char)
		})...)
	}
	return words
}

// asPath gives the path that a word would name if its program started in the job's folder, or "" if it seems to be
// none. A bare name counts only if it is a file there and has an extension, since "server" may be a subcommand.
func (s *sandbox) asPath(word string) string {
	inDir := s.copy.InCopy(filepath.Join(s.copy.InOriginal(s.dir), word))
	switch first, _, isNested := strings.Cut(word, "/"); {
	case filepath.IsAbs(word):
		return word
	case first == "~" || first == "$HOME":
		return s.owner.namedHome + word[len(first):]
	case first == "." || first == "..", (isNested || filepath.Ext(word) != "") && paths.ExistsItself(inDir):
		return inDir
	}
	return ""
}

// withoutRunsCode takes the run's files out of the variables that say where a program finds its code.
func (s *sandbox) withoutRunsCode(env environ.List) (kept environ.List) {
	isRuns := func(word string) bool { return s.asPath(word) != "" && s.mayBeRunsFile(s.asPath(word)) }
	for _, entry := range env {
		if name, value, _ := strings.Cut(entry, "="); codeVariable().MatchString(entry) {
			entry = name + "=" + environ.JoinPath(slices.DeleteFunc(filepath.SplitList(value), func(part string) bool {
				return slices.ContainsFunc(wordsOf(part), isRuns)
			}))
		}
		kept = append(kept, entry)
	}
	return kept
}
