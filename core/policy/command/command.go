package command

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/word"
)

// Call is one program with its arguments, as package word describes them.
type Call struct {
	Words []string
	// Dir is the real working folder. It is empty when that is unknown.
	Dir   string
	Input Stream
	// Lists holds the script's list markers, and takes new ones.
	Lists *word.Lists
	// AfterGit says that an earlier command of the script may have changed what git would print.
	AfterGit bool
	// AfterIgnore says that an earlier command may have changed which files are ignored.
	AfterIgnore bool
}

func (c Call) args() []string { return c.Words[1:] }

// systemFolders are where the programs that the tables describe are installed. "" is a program found on the PATH. A
// program in another folder may be anything with the same name, so it is never read-only.
var systemFolders = []string{"", "/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/", "/sbin/", "/usr/sbin/"}

// Describe says what a call does. The call must have at least one word.
func Describe(call Call) Effect {
	folder, file := path.Split(call.Words[0])
	// Where the file system ignores case, GIT starts git.
	name := strings.TrimSuffix(strings.ToLower(file), ".exe")
	if !word.Known(file) {
		return Effect{Unsure: true, HidesCode: true, AllowForm: call.Words, Canonical: call.Words, Dir: call.Dir}
	}
	effect := describe(name, call)
	if effect.Canonical == nil {
		effect.Canonical = call.Words
		if name != call.Words[0] {
			effect.Canonical = append([]string{name}, call.args()...)
		}
		effect.AllowForm, effect.Dir = effect.Canonical, call.Dir
	}
	if !slices.Contains(systemFolders, folder) || name != strings.TrimSuffix(file, ".exe") {
		effect.ReadOnly, effect.Option, effect.AllowForm = false, "", call.Words
		effect.PassesOutput, effect.RepeatsInner, effect.Output = false, false, Stream{Fetched: effect.Output.Fetched}
	}
	effect.Output.Fetched = effect.Output.Fetched || call.Input.Fetched
	return effect
}

func describe(name string, call Call) Effect {
	if asksForVersionOrHelp(name, call.args()) {
		return Effect{ReadOnly: true}
	}
	if subcommand, isGit := strings.CutPrefix(name, "git-"); isGit {
		words := call.Words
		call.Words = append([]string{"git", subcommand}, call.args()...)
		effect := describeGit(call)
		effect.ReadOnly, effect.AllowForm = false, words
		return effect
	}
	if custom := customDescriber(name); custom != nil {
		return custom(call)
	}
	if known, ok := readers[name]; ok {
		return known.describe(call)
	}
	if known, ok := writers[name]; ok {
		return known.describe(call)
	}
	if known, ok := wrappers[name]; ok {
		return known.describe(call)
	}
	return describeOther(name, call)
}

// customDescriber gives the function for a program that a row of a table cannot describe, or nil.
func customDescriber(name string) func(Call) Effect {
	switch name {
	case "git":
		return describeGit
	case "grep", "egrep", "fgrep", "rgrep", "zgrep":
		return describeGrep
	case "rg":
		return describeRipgrep
	case "find":
		return describeFind
	case "sed", "gsed":
		return describeSed
	case "awk", "gawk", "mawk", "nawk":
		return describeAwk
	case "jq":
		return describeJq
	case "yq":
		return describeYq
	case "go":
		return describeGo
	case "xargs":
		return describeXargs
	case "sh", "bash", "dash", "zsh", "ksh", "ash", "fish":
		return describeShell
	case "source", ".":
		return describeSource
	case "tar", "zip":
		return describeArchiver
	case "veglia":
		return describeVeglia
	}
	return nil
}
