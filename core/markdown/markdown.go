// Package markdown turns an agent's Markdown into blocks that any chat can show, or into one line of plain text.
package markdown

import (
	"strconv"
	"strings"
	"sync"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	gfm "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/veglia-bot/veglia/core"
)

// parseLimit is the longest text that is parsed. A longer one reaches the owner as a file anyway,
// and some nestings take the parser quadratic time.
const parseLimit = 32 << 10

// Blocks parses Markdown as GitHub does, except that a line break stays one. HTML stays text, and
// only http and https addresses become links.
func Blocks(source string) []core.Block {
	source = normalized(source)
	if len(source) > parseLimit {
		return []core.Block{core.TextBlock(core.Line, source)}
	}
	doc := document(source)
	return doc.children(doc.parse(), true)
}

// document is the source that the nodes of a tree point into.
type document []byte

func (d document) parse() ast.Node { return sharedParser().Parse(text.NewReader(d)) }

// sharedParser is built once, since a report can parse thousands of summaries. It is safe for concurrent use.
var sharedParser = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.GFM)).Parser()
})

// normalized has valid UTF-8 and only line feeds as line breaks.
func normalized(source string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(source, "\uFFFD"), "\r\n", "\n")
}

// children converts the blocks inside a node, with an empty line between them if spaced is true.
func (d document) children(parent ast.Node, spaced bool) (blocks []core.Block) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		next := d.block(node)
		if spaced && len(blocks) > 0 && len(next) > 0 && blocks[len(blocks)-1].Kind != core.Heading {
			blocks = append(blocks, core.Block{})
		}
		blocks = append(blocks, next...)
	}
	return blocks
}

func (d document) block(node ast.Node) []core.Block {
	switch node := node.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		return d.line(core.Line, node)
	case *ast.Heading:
		return d.line(core.Heading, node)
	case *ast.FencedCodeBlock:
		return preformatted(string(node.Lines().Value(d)), string(node.Language(d)))
	case *ast.CodeBlock:
		return preformatted(string(node.Lines().Value(d)), "")
	case *ast.HTMLBlock:
		html := string(node.Lines().Value(d))
		if node.HasClosure() {
			html += string(node.ClosureLine.Value(d))
		}
		return []core.Block{core.TextBlock(core.Line, strings.TrimRight(html, "\n"))}
	case *ast.ThematicBreak:
		return []core.Block{core.TextBlock(core.Line, "———")}
	case *ast.Blockquote:
		return quoted(d.children(node, false))
	case *ast.List:
		return d.list(node)
	case *gfm.Table:
		return d.table(node)
	}
	return nil
}

func (d document) line(kind core.BlockKind, node ast.Node) []core.Block {
	spans := d.spans(node, core.Span{})
	if len(spans) == 0 {
		return nil
	}
	return []core.Block{{Kind: kind, Spans: spans}}
}

func preformatted(code, language string) []core.Block {
	if strings.TrimSpace(code) == "" {
		return nil
	}
	block := core.TextBlock(core.Preformatted, strings.TrimRight(code, "\n"))
	block.Language = language
	return []core.Block{block}
}

// quoted marks all but code as a quotation: no chat nests blocks.
func quoted(blocks []core.Block) []core.Block {
	for i := range blocks {
		if blocks[i].Kind != core.Preformatted {
			blocks[i].Kind = core.Quote
		}
	}
	return blocks
}

func (d document) list(list *ast.List) (blocks []core.Block) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		blocks = append(blocks, marked(marker, d.children(item, false))...)
	}
	return blocks
}

// marked puts a marker before an item's first line, and indents its other lines.
func marked(marker string, item []core.Block) []core.Block {
	if len(item) == 0 || item[0].Kind != core.Line {
		item = append([]core.Block{{}}, item...)
	}
	for i := range item {
		if item[i].Kind == core.Line {
			item[i].Spans = append([]core.Span{core.Plain(marker)}, item[i].Spans...)
		}
		marker = "   "
	}
	return item
}
