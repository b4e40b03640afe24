package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core/policy/command"
	"github.com/veglia-bot/veglia/core/policy/word"
)

// redirected follows a statement in one folder, with its redirections.
func (t *tracer) redirected(statement *syntax.Stmt, at state, input command.Stream) outcome {
	t.usedVariables = nil
	keepsOutput := true
	var opened []Operation
	for _, redirect := range statement.Redirs {
		descriptor := ""
		if redirect.N != nil {
			descriptor = redirect.N.Value
		}
		if !isNumber(descriptor) {
			t.record(Unclear, t.text(redirect))
		}
		stream, files := t.open(redirect, at)
		if descriptor == "0" || descriptor == "" && strings.HasPrefix(redirect.Op.String(), "<") {
			input = stream
		} else if descriptor != "2" || redirect.Op == syntax.DplOut {
			keepsOutput = false
		}
		if files != nil {
			t.noteWrites(t.text(redirect), files)
			effect := command.Effect{Dir: at.dirs[0].real, Files: files}
			t.noteNewLinks(t.text(redirect), effect)
			opened = append(opened, Operation{Kind: Redirect, Text: t.text(redirect), Effect: effect})
		}
	}
	t.flushUsedVariables(statement)
	result := t.command(statement.Cmd, at, input)
	t.flushUsedVariables(statement)
	t.operations = append(t.operations, opened...)
	if opened != nil {
		// A file that cannot be opened keeps the command from running.
		result.failed = result.failed.merge(at)
	}
	if !keepsOutput {
		result.output = command.Stream{Fetched: result.output.Fetched}
	}
	return result
}

// open gives the files that a redirection opens and, if it is an input, what comes from it.
func (t *tracer) open(redirect *syntax.Redirect, at state) (input command.Stream, files []command.Access) {
	downloads := len(t.downloads)
	switch redirect.Op {
	case syntax.Hdoc, syntax.DashHdoc:
		input = command.TextStream(t.document(redirect, at))
	case syntax.WordHdoc:
		input = command.TextStream(t.value(redirect.Word, at) + "\n")
	case syntax.RdrIn:
		if source, ok := redirect.Word.Parts[0].(*syntax.ProcSubst); ok && len(redirect.Word.Parts) == 1 {
			input = t.statements(source.Stmts, at, command.Stream{}).output
		} else {
			return input, t.targets(redirect, at, command.Read)
		}
	case syntax.RdrInOut:
		return input, append(t.targets(redirect, at, command.Read), t.targets(redirect, at, command.Write)...)
	case syntax.DplIn:
		return input, t.targets(redirect, at, command.Read)
	default:
		return input, t.targets(redirect, at, command.Write)
	}
	input.Piped, input.Fetched = true, len(t.downloads) > downloads
	return input, nil
}

// targets gives the files that a redirection names. It leaves out descriptors (2>&1), files such as /dev/null, and
// process substitutions, whose commands are followed separately.
func (t *tracer) targets(redirect *syntax.Redirect, at state, use command.Use) (files []command.Access) {
	duplicates := redirect.Op == syntax.DplOut || redirect.Op == syntax.DplIn
	for _, name := range t.fields([]*syntax.Word{redirect.Word}, at) {
		switch {
		case duplicates && word.Known(name) && isNumber(strings.TrimSuffix(name, "-")), command.IsSink(name):
		case name == substitutedFile && strings.HasSuffix(t.text(redirect), ")"):
		default:
			files = append(files, command.Access{Path: name, Use: use})
		}
	}
	return files
}
