package codex

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	shell "mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// A rules file is a Starlark program. These bound how long it may run, and how many commands one pattern may
// stand for.
const (
	maxExecutionSteps = 1_000_000
	maxPrefixes       = 1000
)

// addProhibitions turns a file's forbidden and prompt rules into deny and ask rules.
func addProhibitions(setup *sdk.Setup, file string) error {
	source, err := agentproc.ReadSettings(file)
	if err != nil || len(source) == 0 {
		return err
	}
	prefixRule := func(
		thread *starlark.Thread, self *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
	) (starlark.Value, error) {
		var pattern *starlark.List
		var decision string
		var unused starlark.Value
		err := starlark.UnpackArgs(self.Name(), args, kwargs,
			"pattern", &pattern, "decision??", &decision,
			"match?", &unused, "not_match?", &unused, "justification?", &unused)
		if err != nil || decision == "" || decision == "allow" {
			return starlark.None, err
		}
		list := &setup.Deny
		if decision == "prompt" {
			list = &setup.Ask
		}
		prefixes, err := prefixesOf(pattern)
		for _, prefix := range prefixes {
			place := fmt.Sprintf("%s:%d", file, thread.CallFrame(1).Pos.Line)
			*list = append(*list, sdk.Rule{Text: "Bash(" + prefix + ":*)", Source: place})
		}
		return starlark.None, err
	}
	ignored := starlark.NewBuiltin("ignored", func(
		*starlark.Thread, *starlark.Builtin, starlark.Tuple, []starlark.Tuple,
	) (starlark.Value, error) {
		return starlark.None, nil
	})

	thread := &starlark.Thread{Print: func(*starlark.Thread, string) {}}
	thread.SetMaxExecutionSteps(maxExecutionSteps)
	options := &syntax.FileOptions{TopLevelControl: true, GlobalReassign: true}
	_, err = starlark.ExecFileOptions(options, thread, filepath.Base(file), source,
		starlark.StringDict{
			"prefix_rule":  starlark.NewBuiltin("prefix_rule", prefixRule),
			"network_rule": ignored, "host_executable": ignored,
		})
	if err != nil {
		return agentproc.Unreadable(file, err)
	}
	return nil
}

// prefixesOf spells out a pattern, in which each word may be a list of alternatives.
func prefixesOf(pattern *starlark.List) ([]string, error) {
	prefixes := []string{""}
	for element := range pattern.Elements() {
		alternatives, isList := element.(*starlark.List)
		if !isList {
			alternatives = starlark.NewList([]starlark.Value{element})
		}
		if len(prefixes)*alternatives.Len() > maxPrefixes {
			return nil, fmt.Errorf("a pattern stands for more than %d commands", maxPrefixes)
		}
		var longer []string
		for alternative := range alternatives.Elements() {
			word, isText := starlark.AsString(alternative)
			quoted, err := shell.Quote(word, shell.LangBash)
			if !isText || err != nil {
				return nil, errors.New("a pattern holds only words and lists of words")
			}
			for _, prefix := range prefixes {
				longer = append(longer, strings.TrimPrefix(prefix+" "+quoted, " "))
			}
		}
		prefixes = longer
	}
	return prefixes, nil
}
