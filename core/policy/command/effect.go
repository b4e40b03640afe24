package command

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// Use is what a command does with a path.
type Use int

// The uses.
const (
	Read Use = iota
	Write
	// MayUse is an argument of a program that we do not know, which may read or write it, if it is a path.
	MayUse
	// MayRead is a weaker guess, such as a word within a program's source text. It counts as a read only if such a
	// file exists or the word has a slash.
	MayRead
	// Move gives a file or a whole folder another name.
	Move
	// Remove deletes a file, or a folder with all that it holds.
	Remove
	// RemoveSome deletes some of the files below a folder, as find -delete does.
	RemoveSome
)

// Access is one use of one path.
type Access struct {
	Path string
	Use  Use
}

// Search is a read of files that the command does not name one by one, as by grep -r or git diff. It has either Roots
// or Files.
type Search struct {
	// Roots are the files and folders that the command is given, and Walk is how it goes through them.
	Roots []string
	Walk  disk.Walk
	// Files lists the absolute paths that the command reads, or fails.
	Files func() ([]string, bool)
	// TrackedIn, if set, is the root of a repository that tracks every file that Files would list. If none of the
	// tracked files is protected, there is no need to call Files, which starts git.
	TrackedIn string
	// Workaround tells an agent how to leave a file out of the search. It is empty for a command that copies or packs
	// the files, which is evaluated as a read of each.
	Workaround string
}

// Inner is a command that another one starts: either Words or a Script.
type Inner struct {
	Words  []string
	Script *Script
	// Dir is where it starts, relative to the outer command's folder. Env are the NAME=value words that it is given.
	Dir   string
	Env   []string
	Input Stream
}

// Script is text for a shell.
type Script struct {
	Text  string
	Posix bool
	// Params are $0, $1 and so on.
	Params []string
}

// Effect is what a call does.
type Effect struct {
	// ReadOnly says that the program itself changes nothing, and so needs no rule. Its Files, Searches and Inner
	// commands are still checked.
	ReadOnly bool
	// Option is the option that keeps it from being read-only, if one does.
	Option string
	Danger Danger
	// Unsure says that a value which cannot be known could make the call dangerous, so that a rule with a wildcard is
	// not enough to allow it.
	Unsure bool
	// HidesCode says that it runs a program or a script that cannot be known, which could be any command.
	HidesCode bool
	Control   Control
	// Canonical is the call as prohibitions see it: the program has no folder, and the options before a subcommand are
	// gone, so "/usr/bin/git -C app push" is "git push".
	Canonical []string
	// AllowForm is the call as allow rules see it. It equals Canonical where nothing that matters was removed.
	// Otherwise it is the words as given, so that a rule for "git push" does not allow "./git push".
	AllowForm []string
	// Dir is the real folder in which Files and Searches start.
	Dir      string
	Files    []Access
	Searches []Search
	// Names are the paths that it lists or looks up, without opening a file.
	Names []string
	Inner []Inner
	// PassesOutput says that the command's output is that of Inner.
	PassesOutput bool
	// RepeatsInner says that its output is that of several executions of Inner, as with xargs.
	RepeatsInner bool
	Output       Stream
}

// use adds a use of each path. "-" is the standard input or output, and no file.
func (e *Effect) use(use Use, paths ...string) {
	for _, name := range paths {
		if name != "-" && name != "" {
			e.Files = append(e.Files, Access{name, use})
		}
	}
}

// maxGuessedPaths is how many words of a program's source text are looked up on the disk.
const maxGuessedPaths = 2000

// mayReadWordsOf adds each word of a program's source text as a file that it may read.
func (e *Effect) mayReadWordsOf(text string) {
	isSeparator := func(r rune) bool { return strings.ContainsRune(" \t\n\"'`()[]{},;<>|&=@:", r) }
	words := strings.FieldsFunc(word.Show(text), isSeparator)
	slices.Sort(words)
	words = slices.Compact(words)
	e.use(MayRead, words[:min(len(words), maxGuessedPaths)]...)
}

// addScript adds a shell script that the command starts.
func (e *Effect) addScript(script string) {
	e.Inner = append(e.Inner, Inner{Script: &Script{Text: script}})
}

// mayUseArgs adds whatever could be a path in the arguments of an unknown program: the x in "x", "--file=x", "-ox",
// "@x" and "file://x".
func (e *Effect) mayUseArgs(args []string) {
	for _, arg := range args {
		if !strings.HasPrefix(arg, "-") {
			e.use(MayUse, arg)
		} else if len(arg) > 2 && arg[1] != '-' {
			e.use(MayRead, arg[2:])
		}
		if at := strings.LastIndexAny(arg, "=@"); at >= 0 {
			e.use(MayUse, arg[at+1:])
		}
		if before, after, cut := strings.Cut(arg, ":"); cut {
			e.use(MayRead, before, strings.TrimPrefix(after, "//"))
		}
	}
}
