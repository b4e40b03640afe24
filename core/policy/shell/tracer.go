package shell

import (
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// tracer follows one script.
type tracer struct {
	start Start
	lists word.Lists
	// source is the text of the script, or inner script, that is being followed.
	source     string
	operations []Operation
	// usedVariables are the environment variables that have been expanded since the last operation.
	usedVariables []string
	// loopExits collects the states in which break or continue may leave the current loop's body.
	loopExits []state

	// depth, nodeCount and textSize are held against MaxDepth, MaxOperations and maxText.
	depth, nodeCount, textSize int
	tooBig                     bool
	// These say that an earlier command may have changed the repository, an ignore file, or which folders can be
	// entered. The disk would then no longer be as we see it now.
	afterGit, afterIgnore, afterRemoval bool
	// links are the absolute paths of the links that the script has made so far.
	links []string
	// openGlobs is that of Trace.
	openGlobs []string
	// downloads are the statements so far that fetch from the network.
	downloads []string
}

// script parses and follows a script: the whole one, or one given to eval or to another shell.
func (t *tracer) script(script command.Script, at state, input command.Stream) outcome {
	text := t.countText(script.Text)
	// A script with unknown parts could be any script. A carriage return is a space to the parser, and an ordinary
	// character to a shell, so the two would disagree about the words.
	if !word.Known(strings.ReplaceAll(text, word.Number, "")) || strings.ContainsAny(text, "\r\x00") {
		hidden := Operation{Kind: Unclear, Text: word.Show(text), Effect: command.Effect{HidesCode: true}}
		t.operations = append(t.operations, hidden)
	}
	language := syntax.LangBash
	if script.Posix {
		language = syntax.LangPOSIX
	}
	file, err := parse(text, language)
	if err != nil {
		t.record(Unparsed, word.Show(err.Error()))
		file, text = parseRunnablePart(text, err)
		if file == nil {
			return at.asOutcome()
		}
	}
	outer := t.source
	t.source = text
	defer func() { t.source = outer }()
	return t.statements(file.Stmts, at, input)
}

// record adds an operation that is no command.
func (t *tracer) record(kind Kind, text string) {
	t.operations = append(t.operations, Operation{Kind: kind, Text: text})
}

// text gives a node as it was written.
func (t *tracer) text(node syntax.Node) string {
	end := min(int(node.End().Offset()), len(t.source))
	return word.Show(t.source[min(int(node.Pos().Offset()), end):end])
}

// enter counts one more node and one more level of nesting. It reports false once a limit is reached. Otherwise the
// caller must call leave.
func (t *tracer) enter() bool {
	t.nodeCount++
	t.tooBig = t.tooBig || t.depth >= MaxDepth || t.nodeCount > MaxOperations || time.Now().After(t.start.Deadline)
	if !t.tooBig {
		t.depth++
	}
	return !t.tooBig
}

// countText counts text against maxText and returns it. Past the limit it returns "".
func (t *tracer) countText(text string) string {
	t.textSize += len(text)
	if t.textSize > maxText {
		t.tooBig = true
		return ""
	}
	return text
}

func (t *tracer) leave() { t.depth-- }

// collect returns the operations that follow adds, and keeps them out of the current list.
func (t *tracer) collect(follow func()) []Operation {
	outer := t.operations
	t.operations = nil
	follow()
	inner := t.operations
	t.operations = outer
	return inner
}
