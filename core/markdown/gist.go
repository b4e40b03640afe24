package markdown

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// gistLimit is how many characters of a text Gist reads.
const gistLimit = 2800

// Gist is the start of a text as one line, without markup, the addresses of links, or blocks of code or HTML. A
// text that has nothing else keeps those blocks. The result is not yet safe to show: give it to literal.Excerpt
// or literal.Line.
func Gist(source string) string {
	doc := document(normalized(literal.Head(source, gistLimit)))
	var line strings.Builder
	// The walk cannot fail, since the function that it calls never does.
	_ = ast.Walk(doc.parse(), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		switch {
		case node.Kind() == gfm.KindStrikethrough:
			// Without their marks, words that the agent took back would read as a claim.
			line.WriteString("~~")
		case entering && node.Type() == ast.TypeInline && !node.HasChildren():
			for _, span := range doc.inline(node, core.Span{}) {
				line.WriteString(span.Text)
			}
		case !entering && holdsText(node):
			line.WriteString(separatorAfter(node, line.String()))
		}
		return ast.WalkContinue, nil
	})
	if gist := strings.TrimRight(oneLine(line.String()), ";:"); gist != "" {
		return gist
	}
	return oneLine(strings.ReplaceAll(string(doc), "```", ""))
}

// holdsText reports whether a node is a paragraph, a heading, a table's cell or the like, and is not empty.
func holdsText(node ast.Node) bool {
	return node.Type() == ast.TypeBlock && node.HasChildren() && node.FirstChild().Type() == ast.TypeInline
}

// separatorAfter is the punctuation that keeps a block apart from the next, now that they share a line.
func separatorAfter(block ast.Node, line string) string {
	switch {
	case line == "" || strings.ContainsRune(".!?:; ", rune(line[len(line)-1])):
		return " "
	case block.Kind() == ast.KindHeading:
		return ": "
	}
	return "; "
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
