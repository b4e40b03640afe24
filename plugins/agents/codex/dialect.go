package codex

import (
	"slices"
	"strings"

	"go.starlark.net/starlark"

	"github.com/veglia-bot/veglia/core"
)

// token is a piece of a rules file: a name or number, a string, a line break or an operator.
type token struct {
	// space is what comes between the last token and this one, without comments.
	space, text string
}

// nextToken matches space, a comment, and then either the start of a string or another token.
var nextToken = core.LazyRegexp(`^((?:[ \t]|\\\n)*)(?:#[^\n]*)?` +
	`(?s:(fr|br|rb|[fbr])?("""|'''|"|')|(\w+|->|\.\.\.|[=!<>]=|.|$))`)

// plainStarlark rewrites the Starlark that Codex takes as that of go.starlark.net, line for line. Codex's has
// f-strings, type annotations and an ellipsis, and reads escapes differently. Whatever is malformed is left for the
// parser to report.
func plainStarlark(source string) string {
	source = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(source)
	var tokens []token
	for source != "" {
		var next token
		next, source = readToken(source)
		tokens = append(tokens, next)
	}
	var plain strings.Builder
	for _, kept := range withoutAnnotations(tokens) {
		plain.WriteString(kept.space + kept.text)
	}
	return plain.String()
}

// readToken gives the first token, already rewritten, and the source after it.
func readToken(source string) (first token, rest string) {
	found := nextToken().FindStringSubmatch(source)
	space, prefix, quote, text := found[1], found[2], found[3], found[4]
	rest = source[len(found[0]):]
	switch {
	case quote != "":
		if plain, after, ok := readString(prefix, quote, rest); ok {
			return token{space, plain}, after
		}
		// An opening quote at the end of its line makes the parser stop there.
		return token{space, "\"\n"}, ""
	case text == "...":
		return token{space, "None"}, rest
	}
	return token{space, text}, rest
}

// nesting is 1 for an opening bracket, and -1 for a closing one.
func (t token) nesting() int {
	switch t.text {
	case "(", "[", "{":
		return 1
	case ")", "]", "}":
		return -1
	}
	return 0
}

// withoutAnnotations blanks the types of parameters, results and assignments.
func withoutAnnotations(tokens []token) []token {
	// inHeader holds from the keyword that starts a block up to its colon, and inDef if that keyword is def.
	depth, inHeader, inDef, inLambda := 0, false, false, false
	for i := 0; i < len(tokens); i++ {
		depth += tokens[i].nesting()
		isParameter := depth == 1 && inDef
		switch text := tokens[i].text; {
		case depth > 0 && !isParameter:
		case depth == 0 && startsBlock(tokens, i):
			inHeader, inDef = true, text == "def"
		case depth == 0 && text == "=":
			blankTypeAlias(tokens[i+1:])
		case text == "lambda":
			inLambda = true
		case text == "->" && inDef:
			i = blankType(tokens, i, false)
		case text != ":":
		case inLambda:
			inLambda = false
		case inHeader && !isParameter:
			inHeader, inDef = false, false
		default:
			i = blankType(tokens, i, isParameter)
		}
	}
	return tokens
}

func startsBlock(tokens []token, i int) bool {
	switch tokens[i].text {
	case "def", "if", "elif", "else", "for":
		return i == 0 || tokens[i-1].text == "\n"
	}
	return false
}

// blankType blanks the colon or arrow at start and the type after it, but for line breaks. It gives the index of the
// last token that it blanked. A type that runs to the end of its statement is malformed, and stays.
func blankType(tokens []token, start int, inBrackets bool) int {
	depth := 0
	for end := start + 1; end < len(tokens); end++ {
		text := tokens[end].text
		switch depth += tokens[end].nesting(); {
		case depth > 0:
		case !inBrackets && (text == "\n" || text == ";"):
			return start
		case depth < 0, text == "=", text == ",", text == ":":
			for i := start; i < end; i++ {
				breaks := strings.Count(tokens[i].space+tokens[i].text, "\n")
				tokens[i] = token{space: strings.Repeat(" \\\n", breaks)}
			}
			return end - 1
		}
	}
	return start
}

// blankTypeAlias assigns None in place of a value that is a compound type, such as list[str]. Only annotations can use
// such a value.
func blankTypeAlias(value []token) {
	if end := slices.IndexFunc(value, func(t token) bool { return t.text == "\n" || t.text == ";" }); end >= 0 {
		value = value[:end]
	}
	names := []string{"list", "dict", "tuple", "str", "int", "float", "bool", "None"}
	parts := append([]string{"[", "]", ",", "|"}, names...)
	isNoType := func(t token) bool { return !slices.Contains(parts, t.text) }
	if len(value) < 3 || !slices.Contains(names, value[0].text) || slices.ContainsFunc(value, isNoType) ||
		value[1].text != "[" && value[1].text != "|" {
		return
	}
	for i := range value {
		value[i].text = ""
	}
	value[0].text = "None"
}

// enumerate takes start as a keyword too, as Codex's does.
func enumerate(
	thread *starlark.Thread, self *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple,
) (starlark.Value, error) {
	var values starlark.Value
	var start int
	if err := starlark.UnpackArgs(self.Name(), args, kwargs, "values", &values, "start?", &start); err != nil {
		return nil, err
	}
	return starlark.Call(thread, starlark.Universe["enumerate"], starlark.Tuple{values, starlark.MakeInt(start)}, nil)
}
