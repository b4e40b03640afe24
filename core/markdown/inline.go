package markdown

import (
	"bufio"
	"html"
	"net/url"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"

	"github.com/veglia-bot/veglia/core"
)

// spans converts the text inside a node. base has the style and the link that the text inherits.
func (d document) spans(parent ast.Node, base core.Span) (spans []core.Span) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		for _, span := range d.inline(node, base) {
			spans = joined(spans, span)
		}
	}
	return spans
}

// joined appends a span, or lengthens the last one if it has the same style and link.
func joined(spans []core.Span, next core.Span) []core.Span {
	if last := len(spans) - 1; last >= 0 && spans[last].Style == next.Style && spans[last].URL == next.URL {
		spans[last].Text += next.Text
	} else if next.Text != "" {
		spans = append(spans, next)
	}
	return spans
}

func (d document) inline(node ast.Node, base core.Span) []core.Span {
	switch node := node.(type) {
	case *ast.Text:
		base.Text = d.words(node)
	case *ast.RawHTML:
		base.Text = string(node.Segments.Value(d))
	case *gfm.TaskCheckBox:
		base.Text = "☐ "
		if node.IsChecked {
			base.Text = "☑ "
		}
	case *ast.AutoLink:
		base.Text = string(node.Label(d))
		if address := string(node.URL(d)); isWeb(address) {
			base.URL = address
		}
	case *ast.Link:
		return d.link(node, unescaped(node.Destination), base)
	case *ast.Image:
		return d.link(node, unescaped(node.Destination), base)
	default:
		base.Style |= styleOf(node)
		return d.spans(node, base)
	}
	return []core.Span{base}
}

func styleOf(node ast.Node) core.Style {
	switch node := node.(type) {
	case *ast.CodeSpan:
		return core.Code
	case *gfm.Strikethrough:
		return core.Struck
	case *ast.Emphasis:
		if node.Level > 1 {
			return core.Bold
		}
		return core.Italic
	}
	return 0
}

func (d document) words(node *ast.Text) string {
	if node.IsRaw() {
		return strings.ReplaceAll(string(node.Value(d)), "\n", " ")
	}
	if node.SoftLineBreak() || node.HardLineBreak() {
		return unescaped(node.Value(d)) + "\n"
	}
	return unescaped(node.Value(d))
}

// link converts a link or an image. An address that a chat cannot open, such as a file's path, is written out
// after the words.
func (d document) link(node ast.Node, address string, base core.Span) []core.Span {
	if isWeb(address) {
		base.URL = address
	}
	spans := d.spans(node, base)
	words := core.Block{Spans: spans}.Text()
	switch {
	case words == "":
		base.Text = address
	case isWeb(address) || address == "" || words == address:
		return spans
	default:
		base.Text = " (" + address + ")"
	}
	return append(spans, base)
}

func isWeb(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && parsed.Host != "" && (parsed.Scheme == "http" || parsed.Scheme == "https")
}

// unescaped resolves backslashes and entities. Goldmark does both in one pass only on its way to HTML.
func unescaped(source []byte) string {
	var escaped strings.Builder
	writer := bufio.NewWriterSize(&escaped, len(source))
	goldhtml.DefaultWriter.Write(writer, source)
	_ = writer.Flush() // A builder cannot fail.
	return html.UnescapeString(escaped.String())
}
