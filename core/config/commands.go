package config

import (
	"errors"
	"strings"

	"go.yaml.in/yaml/v3"
	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core"
)

var (
	askPrefix = core.LazyRegexp(`(?i)^(?:-\s+)?ask\s*:\s*`)
	// askStart is an ask entry in any spelling, where a shell would look for a command.
	askStart = core.LazyRegexp(`(?i)^(?:-\s*)?[{"']?\s*ask["']?\s*:`)
	askWord  = core.LazyRegexp(`(?i)^(?:-\s*)?ask\s`)
	// yamlStart is a key or an item of a list, in that same place. One letter before the colon is a Windows drive.
	yamlStart = core.LazyRegexp(`^(?:-\s|\pL[\pL_]+:(?:\s|$))`)
	// A line goes on in the next if it ends as wantsMore, or if the next begins as continuation.
	wantsMore    = core.LazyRegexp(`(?:[;&|({]|\b(?:then|do|else)|\s--[\w-]+)$`)
	continuation = core.LazyRegexp(`^(?:--?\w|-- |[&|<>)}]|2>)`)
)

// commands reads a run list.
func (v value) commands() (commands []core.ShellCommand) {
	items := v.items()
	for i, item := range items {
		if i > 0 && v.splitsCommand(items[i-1], item) {
			item.fail(core.Say("config.comma_in_list"))
			return commands
		}
		commands = append(commands, item.shellCommand())
	}
	if len(commands) > 0 && v.is(yaml.SequenceNode) && v.node.Style&yaml.FlowStyle != 0 &&
		strings.HasPrefix(commands[0].Line, "-") {
		v.failBrackets()
	}
	return commands
}

// splitsCommand reports whether the comma between two items of a list in brackets seems to be part of one command.
func (v value) splitsCommand(before, item value) bool {
	if !isPlain(before.node) || !isPlain(item.node) || v.gapBetween(before, item) == "" {
		return false
	}
	return isUnfinished(before.node.Value) || strings.HasPrefix(item.node.Value, "-") ||
		v.isJoinedByComma(before, item) && strings.Contains(before.node.Value, " ")
}

func (v value) shellCommand() core.ShellCommand {
	var command core.ShellCommand
	if v.is(yaml.MappingNode) {
		entries := v.entries()
		if len(entries) != 1 || !strings.EqualFold(entries[0].key, "ask") {
			v.fail(core.Say("config.want_command"))
			return command
		}
		v, command.Ask = entries[0], true
	}
	command.Line = v.commandText()
	if prefix := askPrefix().FindString(command.Line); prefix != "" && !strings.Contains(command.Line, "\n") {
		command.Line, command.Ask = command.Line[len(prefix):], true
	}
	if command.Line == "" && !v.is(yaml.MappingNode) && !v.is(yaml.SequenceNode) {
		v.fail(core.Say("config.empty"))
	}
	v.checkNoYAMLInside(command.Line)
	return command
}

// condition reads the command of an if key.
func (v value) condition() string {
	// The program yes never ends, and the other three are no programs.
	if isPlain(v.node) && v.node.Tag != "!!bool" && (isOn(v.node.Value) || isOff(v.node.Value)) {
		v.fail(core.Say("config.not_a_flag"))
	}
	command := v.commandText()
	v.checkNoYAMLInside(command)
	return command
}

// commandText reads a command. A # that stands within the command's own quotes is part of it.
func (v value) commandText() string {
	if v.is(yaml.SequenceNode) && v.node.Style&yaml.FlowStyle != 0 {
		v.failBrackets()
		return ""
	}
	text, rest := v.uncut(belongsToCommand)
	if !v.is(yaml.ScalarNode) {
		return ""
	}
	v.checkAnchor()
	v.checkQuotes()
	v.checkLinesNotJoined()
	if rest.looksLikeText() {
		v.fail(core.Say("config.hash_in_command"))
	}
	return text
}

// failBrackets is for a command such as [ -f STOP ], which YAML reads as a list.
func (v value) failBrackets() { v.fail(core.Say("config.brackets")) }

// checkLinesNotJoined refuses a command whose lines YAML joins, unless each plainly goes on in the next. It also
// refuses a line of options that YAML leaves by itself.
func (v value) checkLinesNotJoined() {
	if v.node.Style&yaml.LiteralStyle != 0 {
		return
	}
	lines, sofar := v.loader.source.lines(v.node), ""
	for i := 1; i < len(lines); i++ {
		before, line := lines[i-1].text, lines[i]
		sofar += before + "\n"
		isJoined := !strings.Contains(v.node.Value, before+"\n")
		endsInBackslash := strings.HasSuffix(before, `\`)
		var isRight bool
		switch {
		case endsInBackslash:
			isRight = !isJoined || v.node.Style&yaml.DoubleQuotedStyle != 0
		case !isJoined:
			isRight = !continuation().MatchString(line.text) || isUnfinished(sofar)
		case strings.HasPrefix(line.text, "- "), strings.HasPrefix(before, "#"), askStart().MatchString(line.text):
		default:
			isRight = continuation().MatchString(line.text) || wantsMore().MatchString(before) || endsInQuote(sofar)
		}
		if !isRight {
			v.failJoined(line, core.Say("config.joined_commands"))
			return
		}
	}
}

// checkNoYAMLInside refuses a script in which a command is really an ask entry, a key or an item of a list. The shell
// would not find it, and would go on with the next line.
func (v value) checkNoYAMLInside(script string) {
	if !strings.ContainsAny(script, ":\n") {
		return
	}
	starts := commandStarts(script)
	for _, start := range starts {
		command, _, _ := strings.Cut(script[start:], "\n")
		place := v
		if v.node.Style&yaml.LiteralStyle != 0 {
			place.line = v.loader.source.lines(v.node)[0].number + strings.Count(script[:start], "\n")
		}
		switch {
		case askStart().MatchString(command), len(starts) > 1 && askWord().MatchString(command):
			place.fail(core.Say("config.ask_in_script"))
			return
		case yamlStart().MatchString(command) && v.node.Style&yaml.LiteralStyle != 0:
			place.fail(core.Say("config.key_in_script"))
			return
		}
	}
}

// commandStarts gives the offset of each command in a script. If the script is not in the shell's language, as on
// Windows, each line counts as one.
func commandStarts(script string) (starts []int) {
	file, err := parseShell(script)
	if err != nil {
		at := 0
		for line := range strings.Lines(script) {
			starts = append(starts, at+len(line)-len(strings.TrimLeft(line, " \t")))
			at += len(line)
		}
		return starts
	}
	for node := range syntax.Preorder(file) {
		if call, isCall := node.(*syntax.CallExpr); isCall {
			starts = append(starts, int(call.Pos().Offset()))
		}
	}
	return starts
}

func parseShell(script string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(script), "")
}

// isUnfinished reports whether a shell would wait for more, as it does within quotes.
func isUnfinished(script string) bool {
	_, err := parseShell(script)
	return syntax.IsIncomplete(err)
}

// endsInQuote reports whether a script ends within a quoted word.
func endsInQuote(script string) bool {
	_, err := parseShell(script)
	problem, isSyntax := errors.AsType[syntax.ParseError](err)
	at := int(problem.Pos.Offset())
	return isSyntax && problem.Incomplete && at < len(script) && strings.ContainsAny(script[at:at+1], `"'`)
}
