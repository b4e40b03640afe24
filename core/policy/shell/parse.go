package shell

import (
	"errors"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

func parse(text string, language syntax.LangVariant) (*syntax.File, error) {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	syntax.Variant(language)(parser)
	return parser.Parse(strings.NewReader(text), "")
}

// parseRunnablePart parses as much of a faulty script as a shell might still run. That is all of it if it is valid
// bash, since sh is often bash. Otherwise it is the lines before the fault, which a shell runs before it notices.
func parseRunnablePart(text string, fault error) (*syntax.File, string) {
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
