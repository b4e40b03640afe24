// Package shell follows a script without running it, and lists every step that it could take, each
// with the folder and the words that it would have.
package shell

import (
	"errors"
	"strings"
	"sync"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// The limits of one script.
const (
	// MaxLength is in bytes.
	MaxLength = 256 << 10
	// MaxDepth counts blocks, substitutions and wrappers within each other.
	MaxDepth = 64
	// MaxSteps counts commands, once for each turn of a loop and each folder that they may run in.
	MaxSteps = 5000
	// maxText bounds the bytes of all substitutions and inner scripts together.
	maxText = 8 * MaxLength
)

// ErrTooBig is the error for a script past a limit or its deadline.
var ErrTooBig = errors.New("the command is too big to check")

// Kind says what a step is.
type Kind int

// The kinds of step.
const (
	// Run is a command.
	Run Kind = iota
	// Redirect opens a file.
	Redirect
	// Construct is a piece of the shell's language that changes what later commands mean.
	Construct
	// Unclear is a piece that could hide any command.
	Unclear
	// Unparsed is text that is no valid script. Text holds the parser's complaint.
	Unparsed
)

// Step is one thing that a script could do.
type Step struct {
	Kind Kind
	// Text is the step as it was written.
	Text string
	command.Effect
	// Settings are the NAME=value words before a command that may change what it does.
	Settings []string
	// Variables are those of the environment that it uses, other than the harmless ones.
	Variables []string
	// Piped says that the script gives the command its input.
	Piped bool
	// Steps are those that this command starts, and Script the text that they came from, if any.
	Steps  []Step
	Script string
}

// Start is where a script begins.
type Start struct {
	// Dir and Home are absolute. RealDir is where Dir leads.
	Dir, RealDir, Home string
	// Deadline bounds the time spent on looking at files.
	Deadline time.Time
}

// Trace is all that a script could do.
type Trace struct {
	Steps []Step
	// Lists explains the markers in the steps' words.
	Lists *word.Lists
}

// tracer follows one script.
type tracer struct {
	start  Start
	lists  word.Lists
	source string
	steps  []Step
	// exposed are the variables used since the last step.
	exposed []string
	// exits collects the states in which the current loop may be left early.
	exits []state

	depth, spent, textSpent int
	tooBig                  bool
	// afterGit, afterIgnore and afterRemoval say that the disk may no longer be as we see it.
	afterGit, afterIgnore, afterRemoval bool
	// links are the absolute paths of those that the script has made so far.
	links []string
	// downloads are the statements so far that fetch from the network.
	downloads []string
}

// Follow traces a script for bash.
func Follow(script string, start Start) (Trace, error) {
	if len(script) > MaxLength {
		return Trace{}, ErrTooBig
	}
	t := &tracer{start: start}
	at := state{dirs: []folder{{shown: start.Dir, real: start.RealDir}}, vars: map[string]string{"HOME": start.Home}}
	t.script(command.Script{Text: word.Literal(script)}, at, command.Stream{})
	if t.tooBig {
		return Trace{}, ErrTooBig
	}
	return Trace{Steps: t.steps, Lists: &t.lists}, nil
}

func (t *tracer) script(script command.Script, at state, input command.Stream) outcome {
	text := t.afford(script.Text)
	// The parser takes a carriage return for a space. A shell takes it for a letter.
	if !word.Known(strings.ReplaceAll(text, word.Number, "")) || strings.ContainsAny(text, "\r\x00") {
		t.note(Unclear, word.Show(text))
	}
	language := syntax.LangBash
	if script.Posix {
		language = syntax.LangPOSIX
	}
	file, err := parse(text, language)
	if err != nil {
		t.note(Unparsed, word.Show(err.Error()))
		if file, text = salvage(text, err); file == nil {
			return at.goesOn()
		}
	}
	outer := t.source
	t.source = text
	defer func() { t.source = outer }()
	return t.statements(file.Stmts, at, input)
}

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parse(text string, language syntax.LangVariant) (*syntax.File, error) {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(language)(parser)
	return parser.Parse(strings.NewReader(text), "")
}

// salvage parses what a shell may still run of a faulty script: all of it if the shell is really
// bash, or else the lines before the fault.
func salvage(text string, fault error) (*syntax.File, string) {
	if file, err := parse(text, syntax.LangBash); err == nil {
		return file, text
	}
	var located syntax.ParseError
	if !errors.As(fault, &located) {
		return nil, ""
	}
	text = text[:strings.LastIndexByte(text[:min(int(located.Pos.Offset()), len(text))], '\n')+1]
	file, err := parse(text, syntax.LangBash)
	if err != nil {
		return nil, ""
	}
	return file, text
}

func (t *tracer) note(kind Kind, text string) {
	t.steps = append(t.steps, Step{Kind: kind, Text: text})
}

func (t *tracer) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(t.source))
	return word.Show(t.source[min(int(node.Pos().Offset()), end):end])
}

// enter goes one level down, unless a limit is reached. The caller then defers leave.
func (t *tracer) enter() bool {
	t.spent++
	t.tooBig = t.tooBig || t.depth >= MaxDepth || t.spent > MaxSteps || time.Now().After(t.start.Deadline)
	if !t.tooBig {
		t.depth++
	}
	return !t.tooBig
}

// afford returns the text, or nothing once the script has made too much.
func (t *tracer) afford(text string) string {
	if t.textSpent += len(text); t.textSpent > maxText {
		t.tooBig = true
		return ""
	}
	return text
}

func (t *tracer) leave() { t.depth-- }

// collect returns the steps that follow takes, and keeps them out of the current list.
func (t *tracer) collect(follow func()) []Step {
	outer := t.steps
	t.steps = nil
	follow()
	inner := t.steps
	t.steps = outer
	return inner
}
