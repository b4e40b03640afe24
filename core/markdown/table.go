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
		var base core.Span
		if row.Kind() == gfm.KindTableHeader {
			base.Style = core.Bold
		}
		blocks = append(blocks, core.Block{Spans: d.row(row, base)})
	}
	return blocks
}

func (d document) row(row ast.Node, base core.Span) (spans []core.Span) {
	for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
		if cell != row.FirstChild() {
			spans = append(spans, core.Plain(" │ "))
		}
		spans = slices.Concat(spans, d.spans(cell, base))
	}
	return spans
}
