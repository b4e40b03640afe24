// Package command knows programs: which of their forms only read, which files they touch, which
// commands they start, and which forms are serious. It knows nothing of rules.
//
// To teach it a program, add a line to the table in readers.go, writers.go, wrappers.go or dangers.go.
package command

import (
	"path"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// Call is one program with its arguments, as package word describes them.
type Call struct {
	Words []string
	// Dir is the real working folder. It is empty when that is unknown.
	Dir   string
	Input Stream
	Lists *word.Lists
	// AfterGit says that an earlier command may have changed what git would print.
	AfterGit bool
	// AfterIgnore says that one may have changed which files are ignored.
	AfterIgnore bool
}

func (c Call) args() []string { return c.Words[1:] }

// Stream is what is known of a command's input or output. The zero value is nothing.
type Stream struct {
	// Text is all of it, if HasText. It may hold markers.
	Text    string
	HasText bool
	// Lines gives every line that may be in it, if it can.
	Lines func() ([]string, bool)
	// Numbered says that each line starts with a number and a colon.
	Numbered bool
	// Fetched says that it comes from the network.
	Fetched bool
	// Piped says that an input is surely a pipe or a text of the script.
	Piped bool
}

// Says is a stream whose text is known.
func Says(text string) Stream { return Stream{Text: text, HasText: true} }

// Item gives the marker for one line of the stream, or with split for one of its words.
func (s Stream) Item(lists *word.Lists, split bool) string {
	text := strings.TrimSpace(s.Text)
	if s.HasText && (text == word.Name || text == word.Number) {
		return text
	}
	lines, ok := s.lines()
	if s.HasText && word.IsListed(text) && !strings.Contains(text, "\n") {
		lines, ok = lists.Choices(text)
	}
	if !ok {
		if split {
			return word.Any
		}
		return word.One
	}
	var items []string
	for _, line := range lines {
		if strings.Contains(line, "\n") || split && strings.ContainsAny(line, `"'\*?`) {
			return word.Any
		}
		if items = append(items, line); split && strings.ContainsAny(line, " \t") {
			items = append(items, strings.Fields(line)...)
		}
	}
	return lists.Add(items)
}

func (s Stream) lines() ([]string, bool) {
	switch {
	case s.HasText:
		return strings.Split(strings.TrimSuffix(s.Text, "\n"), "\n"), true
	case s.Lines != nil:
		return s.Lines()
	}
	return nil, false
}

// someLines is the stream after a filter that keeps lines whole.
func (s Stream) someLines() Stream {
	if s.HasText && word.MayVanish(strings.TrimSpace(s.Text)) {
		return s
	}
	return Stream{Lines: s.lines, Numbered: s.Numbered}
}

// Use is what a command does with a path.
type Use int

// The uses.
const (
	Read Use = iota
	Write
	// Mention is a word given to a program that we do not know, which may read or write it.
	Mention
	// Quote is a word within a program's text, which counts only if such a file exists.
	Quote
	// Move takes a file or a whole folder away, and Remove deletes it with all that it holds.
	Move
	Remove
	// Thin deletes some of the files below a folder.
	Thin
)

// Access is one use of one path.
type Access struct {
	Path string
	Use  Use
}

// Search reads files that the command does not name one by one.
type Search struct {
	// Roots are walked. Without any, Files lists the absolute paths, or fails.
	Roots []string
	Walk  disk.Walk
	Files func() ([]string, bool)
	// TrackedIn, if set, is the root of a repository that tracks every file that Files would list. If none of the
	// tracked files is protected, there is no need to call Files, which starts git.
	TrackedIn string
	// Around tells an agent how to leave a file out. A search without it copies or packs the
	// files, and is judged as reading each.
	Around string
}

// Inner is a command that another one starts: either Words or a Script.
type Inner struct {
	Words  []string
	Script *Script
	// Dir is where it starts, from the outer command's folder, and Env the NAME=value words added.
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
	// Harmless says that the program itself only reads.
	Harmless bool
	// Option is the option that keeps it from being harmless, if one does.
	Option string
	Danger Danger
	// Unsure says that a value that cannot be known could make it serious.
	Unsure  bool
	Control Control
	// Plain is the call in its plainest words, for allow rules, and Bare the same without any
	// option of the program's that could hide a subcommand, for prohibitions.
	Plain, Bare []string
	// Dir is the real folder in which Files and Searches start.
	Dir      string
	Files    []Access
	Searches []Search
	Inner    []Inner
	// Wraps says that the output is that of Inner, and Repeats that it is that of several runs of it.
	Wraps, Repeats bool
	Output         Stream
}

func (e *Effect) use(use Use, paths ...string) {
	for _, name := range paths {
		if name != "-" && name != "" {
			e.Files = append(e.Files, Access{name, use})
		}
	}
}

// mostQuoted is how many words of a program's text are looked up.
const mostQuoted = 2000

// quote notes everything in a program's text that could be a path.
func (e *Effect) quote(text string) {
	words := strings.FieldsFunc(word.Show(text), func(r rune) bool { return strings.ContainsRune(" \t\n\"'`()[]{},;<>|&=@:", r) })
	slices.Sort(words)
	words = slices.Compact(words)
	e.use(Quote, words[:min(len(words), mostQuoted)]...)
}

func (e *Effect) run(script string) { e.Inner = append(e.Inner, Inner{Script: &Script{Text: script}}) }

// systemFolders hold the programs that the tables describe. A program elsewhere only shares a name.
var systemFolders = []string{"", "/bin/", "/usr/bin/", "/usr/local/bin/", "/opt/homebrew/bin/", "/sbin/", "/usr/sbin/"}

// Describe says what a call does. It has at least one word.
func Describe(call Call) Effect {
	folder, file := path.Split(call.Words[0])
	// Where the file system ignores case, GIT starts git.
	name := strings.TrimSuffix(strings.ToLower(file), ".exe")
	if !word.Known(file) {
		return Effect{Unsure: true, Plain: call.Words, Bare: call.Words, Dir: call.Dir}
	}
	effect := describe(name, call)
	if effect.Bare == nil {
		effect.Bare = call.Words
		if name != call.Words[0] {
			effect.Bare = append([]string{name}, call.args()...)
		}
		effect.Plain, effect.Dir = effect.Bare, call.Dir
	}
	if !slices.Contains(systemFolders, folder) || name != strings.TrimSuffix(file, ".exe") {
		effect.Harmless, effect.Option, effect.Plain = false, "", call.Words
		effect.Wraps, effect.Repeats, effect.Output = false, false, Stream{Fetched: effect.Output.Fetched}
	}
	effect.Output.Fetched = effect.Output.Fetched || call.Input.Fetched
	return effect
}

func describe(name string, call Call) Effect {
	if asksAboutItself(name, call.args()) {
		return Effect{Harmless: true}
	}
	if subcommand, isGit := strings.CutPrefix(name, "git-"); isGit {
		words := call.Words
		call.Words = append([]string{"git", subcommand}, call.args()...)
		effect := describeGit(call)
		effect.Harmless, effect.Plain = false, words
		return effect
	}
	if special := specialist(name); special != nil {
		return special(call)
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

// specialist gives the function for a program that no line of a table can describe.
func specialist(name string) func(Call) Effect {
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
