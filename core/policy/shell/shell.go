package shell

import (
	"errors"
	"time"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// The limits of one script.
const (
	// MaxLength is in bytes.
	MaxLength = 256 << 10
	// MaxDepth counts blocks, substitutions and wrappers within each other.
	MaxDepth = 64
	// MaxOperations counts commands, once for each iteration of a loop and each folder that they may run in.
	MaxOperations = 5000
	// maxText bounds the bytes of all substitutions and inner scripts together.
	maxText = 8 * MaxLength
)

// ErrTooBig is the error for a script past a limit or its deadline.
var ErrTooBig = errors.New("the command is too big to check")

// Kind says what an operation is.
type Kind int

// The kinds of operation.
const (
	// Command is a program or a builtin.
	Command Kind = iota
	// Redirect opens a file.
	Redirect
	// Construct is a piece of the shell's own language that needs a rule: a function, a coprocess, an assignment that
	// affects later commands, or a use of environment variables outside any command.
	Construct
	// Unclear is something that the tracer cannot follow, and that could hide any command.
	Unclear
	// Unparsed is text that is no valid script. Text holds the parser's error.
	Unparsed
)

// Operation is one thing that a script could do.
type Operation struct {
	Kind Kind
	// Text is the operation as it was written.
	Text string
	command.Effect
	// Settings are the NAME=value words before a command that may change what it does.
	Settings []string
	// Variables are the environment variables that it uses, except those that are harmless to print.
	Variables []string
	// Piped says that the command's input comes from a pipe or a here-document.
	Piped bool
	// Children are the operations that this command starts. Script is their text if the command is a shell.
	Children []Operation
	Script   string
}

// Start is where a script begins.
type Start struct {
	// Dir and Home are absolute. RealDir is where Dir leads.
	Dir, RealDir, Home string
	// MayLack, if set, reports whether a real folder that is on the disk may be missing where the script runs.
	MayLack func(dir string) bool
	// Links is the private copy whose links the script finds, if any.
	Links disk.Copy
	// Deadline bounds the time spent on looking at files.
	Deadline time.Time
}

// Trace is all that a script could do.
type Trace struct {
	Operations []Operation
	// Lists holds the texts that the list markers in the operations' words stand for.
	Lists *word.Lists
	// OpenGlobs are the folders in which it has a glob such as *.go, which a new file there could make an option.
	OpenGlobs []string
}

// Follow lists what a bash script could do. Its only error is ErrTooBig.
func Follow(script string, start Start) (Trace, error) {
	if len(script) > MaxLength {
		return Trace{}, ErrTooBig
	}
	t := &tracer{start: start}
	at := state{
		dirs: []folder{{shown: start.Dir, real: start.RealDir}},
		vars: map[string]string{"HOME": start.Home},
	}
	t.script(command.Script{Text: word.FromText(script)}, at, command.Stream{})
	if t.tooBig {
		return Trace{}, ErrTooBig
	}
	return Trace{Operations: t.operations, Lists: &t.lists, OpenGlobs: t.openGlobs}, nil
}
