package codex

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
	shell "mvdan.cc/sh/v3/syntax"

	"github.com/veglia-bot/veglia/plugins/agents/internal/agentproc"
	"github.com/veglia-bot/veglia/plugins/sdk"
)

// A rules file is a Starlark program. These bound how long it may run, and how many commands one pattern may
// stand for.
const (
	maxExecutionSteps = 10_000_000
	maxPrefixes       = 10_000
)

var errPattern = errors.New(`a pattern is a list of words and of lists of words, such as ["git", ["push", "pull"]]`)

// addProhibitions turns a file's forbidden and prompt rules into deny and ask rules.
func addProhibitions(setup *sdk.Setup, file string) error {
	source, err := agentproc.ReadSettings(file)
	if err != nil || len(source) == 0 {
		return err
	}
	thread := &starlark.Thread{Print: func(*starlark.Thread, string) {}}
	thread.SetMaxExecutionSteps(maxExecutionSteps)
	options := &syntax.FileOptions{TopLevelControl: true, GlobalReassign: true, Recursion: true}
	_, err = starlark.ExecFileOptions(options, thread, file, plainStarlark(string(source)), starlark.StringDict{
		"prefix_rule": ruleFunction(setup, commandRules,
			"pattern", "decision", "match", "not_match", "justification"),
		"network_rule":    ruleFunction(setup, networkRules, "host", "protocol", "decision", "justification"),
		"host_executable": ruleFunction(setup, nil, "name", "paths"),
		"enumerate":       starlark.NewBuiltin("enumerate", enumerate),
	})
	if err != nil {
		line, cause := locate(err)
		return agentproc.Unreadable(fmt.Sprintf("%s:%d", file, line), errors.New(cause))
	}
	return nil
}

// locate gives the line of a Starlark error, and its message without the place.
func locate(err error) (line int32, cause string) {
	if parsing, ok := errors.AsType[syntax.Error](err); ok {
		return parsing.Pos.Line, parsing.Msg
	}
	if names, ok := errors.AsType[resolve.ErrorList](err); ok {
		return names[0].Pos.Line, names[0].Msg
	}
	line = 1
	if running, ok := errors.AsType[*starlark.EvalError](err); ok {
		for _, frame := range running.CallStack {
			line = cmp.Or(frame.Pos.Line, line)
		}
	}
	return line, err.Error()
}

// ruleFunction makes a function of a rules file. Its first parameter says what the rule is about, and rulesOf spells
// that in Claude Code's syntax. A function with no rulesOf does nothing.
func ruleFunction(
	setup *sdk.Setup, rulesOf func(starlark.Value) ([]string, error), parameters ...string,
) *starlark.Builtin {
	return starlark.NewBuiltin("rule", func(
		thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
	) (starlark.Value, error) {
		if rulesOf == nil {
			return starlark.None, nil
		}
		subject, decision, err := subjectAndDecision(parameters, args, kwargs)
		if err != nil || decision == "allow" {
			return starlark.None, err
		}
		list := &setup.Deny
		if decision == "prompt" {
			list = &setup.Ask
		}
		texts, err := rulesOf(subject)
		at := thread.CallFrame(1).Pos
		for _, text := range texts {
			*list = append(*list, sdk.Rule{Text: text, Source: fmt.Sprintf("%s:%d", at.Filename(), at.Line)})
		}
		return starlark.None, err
	})
}

// subjectAndDecision reads a rule's arguments. An unknown keyword may be a later Codex's, and is ignored, unless the
// rule has no decision: it may then be that word, misspelt.
func subjectAndDecision(
	parameters []string, args starlark.Tuple, kwargs []starlark.Tuple,
) (subject starlark.Value, decision string, err error) {
	given := starlark.StringDict{}
	for i := range min(len(args), len(parameters)) {
		given[parameters[i]] = args[i]
	}
	var unknown string
	for _, pair := range kwargs {
		name, _ := starlark.AsString(pair[0])
		if given.Has(name) {
			return nil, "", fmt.Errorf("the rule has %s twice", name)
		}
		if given[name] = pair[1]; !slices.Contains(parameters, name) {
			unknown = name
		}
	}
	decision, isText := starlark.AsString(given["decision"])
	switch {
	case !given.Has(parameters[0]):
		return nil, "", fmt.Errorf("the rule has no %s", parameters[0])
	case isText:
		return given[parameters[0]], decision, nil
	case given.Has("decision") && given["decision"] != starlark.None:
		return nil, "", errors.New(`a decision is "allow", "prompt" or "forbidden"`)
	case unknown != "":
		return nil, "", fmt.Errorf("the rule has no decision, and an unknown argument %s", unknown)
	}
	return given[parameters[0]], "allow", nil
}

func networkRules(host starlark.Value) ([]string, error) {
	name, isText := starlark.AsString(host)
	if !isText {
		return nil, errors.New(`a host is a text, such as "example.org"`)
	}
	return []string{"Network(" + strings.TrimSpace(name) + ")"}, nil
}

func commandRules(pattern starlark.Value) (rules []string, err error) {
	prefixes, err := prefixesOf(pattern)
	for _, prefix := range prefixes {
		rules = append(rules, "Bash("+prefix+":*)")
	}
	return rules, err
}

// elementsOf gives nothing for a value that is no list.
func elementsOf(value starlark.Value) []starlark.Value {
	switch list := value.(type) {
	case *starlark.List:
		return slices.Collect(list.Elements())
	case starlark.Tuple:
		return list
	}
	return nil
}

// prefixesOf spells out a pattern, in which each word may be a list of alternatives.
func prefixesOf(pattern starlark.Value) ([]string, error) {
	elements := elementsOf(pattern)
	if len(elements) == 0 {
		return nil, errPattern
	}
	prefixes := []string{""}
	for _, element := range elements {
		alternatives := elementsOf(element)
		if len(alternatives) == 0 {
			alternatives = []starlark.Value{element}
		}
		if len(prefixes)*len(alternatives) > maxPrefixes {
			return nil, fmt.Errorf("the pattern stands for more than %d commands, so it must be shortened", maxPrefixes)
		}
		var longer []string
		for _, alternative := range alternatives {
			word, isText := starlark.AsString(alternative)
			quoted, err := shell.Quote(word, shell.LangBash)
			// Codex slices a text by characters and this Starlark by bytes, which can split one.
			if !isText || err != nil || !utf8.ValidString(word) {
				return nil, errPattern
			}
			for _, prefix := range prefixes {
				longer = append(longer, strings.TrimPrefix(prefix+" "+quoted, " "))
			}
		}
		prefixes = longer
	}
	return prefixes, nil
}
