package config

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/core"
)

// script reads the command of a setup or verify key. Several, in a list or on the lines of a block, become one that
// ends at the first failure. A shell would go on, and report only the status of the last.
func (v value) script() string {
	// As a command, true would pass every change and false none.
	if isPlain(v.node) && (isOn(v.node.Value) || isOff(v.node.Value)) {
		v.fail(core.Say("config.not_a_flag"))
	}
	if v.isSet() && v.node.Value == "" && len(v.node.Content) == 0 {
		return ""
	}
	var lines []string
	for _, command := range v.commands() {
		if command.Ask {
			v.fail(core.Say("config.cannot_ask"))
		}
		lines = append(lines, command.Line)
	}
	return chained(lines)
}

// chained joins with && the commands that begin on lines of their own. A single line is left exactly as it is.
func chained(commands []string) string {
	script := strings.Join(commands, "\n")
	file, err := parseShell(script)
	if err != nil {
		// The commands may be for the shell of Windows, which has && too.
		return strings.Join(commands, " && ")
	}
	var lines [][]*syntax.Stmt
	for i, statement := range file.Stmts {
		if i == 0 || statement.Pos().Line() > file.Stmts[i-1].End().Line() {
			lines = append(lines, nil)
		}
		lines[len(lines)-1] = append(lines[len(lines)-1], statement)
	}
	if len(lines) < 2 {
		return script
	}
	chain := asOperand(lines[0])
	for _, line := range lines[1:] {
		chain = &syntax.Stmt{Cmd: &syntax.BinaryCmd{Op: syntax.AndStmt, X: chain, Y: asOperand(line)}}
	}
	var text strings.Builder
	// The printer fails only if its writer does.
	_ = syntax.NewPrinter(syntax.SingleLine(true)).Print(&text, chain)
	return strings.TrimSpace(text.String())
}

// asOperand puts braces around the statements of one line if they would otherwise mean something else beside a &&.
func asOperand(line []*syntax.Stmt) *syntax.Stmt {
	needsBraces := len(line) > 1 || line[0].Background
	for list, ok := line[0].Cmd.(*syntax.BinaryCmd); ok; list, ok = list.X.Cmd.(*syntax.BinaryCmd) {
		needsBraces = needsBraces || list.Op == syntax.OrStmt
	}
	if needsBraces {
		return &syntax.Stmt{Cmd: &syntax.Block{Stmts: line}}
	}
	line[0].Semicolon = syntax.Pos{}
	return line[0]
}
