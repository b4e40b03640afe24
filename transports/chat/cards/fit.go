package cards

import (
	"strings"
	"unicode/utf16"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// onePart is what one message holds in the chat with the shortest messages.
const onePart = 2000

// Fit draws a message that will be edited, and so must be one part in every chat. While it is too
// long, it is drawn again with less room for each Excerpt and each action.
func (s *Sheet) Fit(draw func()) {
	for _, squeeze := range []int{0, 25, 50, 75, 90} {
		s.squeeze, s.Message = squeeze, core.Message{}
		draw()
		if sizeOf(s.Blocks) <= onePart {
			break
		}
	}
	s.squeeze = 0
}

// Excerpt is literal.Line, in the room that Fit leaves.
func (s *Sheet) Excerpt(text string, limit int) string { return literal.Line(text, s.share(limit)) }

func (s *Sheet) room(full literal.Bounds) literal.Bounds {
	return literal.Bounds{Characters: s.share(full.Characters), Lines: full.Lines}
}

func (s *Sheet) share(characters int) int {
	const least = 12
	return max(characters*(100-s.squeeze)/100, min(characters, least))
}

// sizeOf is never less than a chat counts: UTF-16 units, with room for markup and for an escape
// before each mark.
func sizeOf(blocks []core.Block) (size int) {
	const (
		marks       = "\\*_~`|[<@:>#+-.)"
		styleMarkup = 8
		codeMarkup  = 14
	)
	for _, block := range blocks {
		if size++; block.Kind == core.Preformatted {
			size += codeMarkup
		}
		for _, span := range block.Spans {
			if span.Style != 0 || block.Kind != core.Line {
				size += styleMarkup
			}
			for _, r := range span.Text + span.URL {
				if size += utf16.RuneLen(r); strings.ContainsRune(marks, r) {
					size++
				}
			}
		}
	}
	return size
}
