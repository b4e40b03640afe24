package markdown

import (
	"slices"

	"github.com/yuin/goldmark/ast"
	gfm "github.com/yuin/goldmark/extension/ast"

	"github.com/veglia-bot/veglia/core"
)

// table gives a line to each row, under the header in bold. No chat has tables, and a phone has no
// room for aligned columns.
func (d document) table(table *gfm.Table) (blocks []core.Block) {
	for row := table.FirstChild(); row != nil; row = row.NextSibling() {
		var look core.Span
		if row.Kind() == gfm.KindTableHeader {
			look.Style = core.Bold
		}
		blocks = append(blocks, core.Block{Spans: d.row(row, look)})
	}
	return blocks
}

func (d document) row(row ast.Node, look core.Span) (spans []core.Span) {
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		if cell != row.FirstChild() {
			spans = append(spans, core.Plain(" │ "))
		}
		spans = slices.Concat(spans, d.spans(cell, look))
	}
	return spans
}
