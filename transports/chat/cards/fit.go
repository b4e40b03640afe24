package cards

import (
	"math"
	"strings"
	"unicode/utf16"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// maxMessageSize is the lowest limit that any supported chat puts on one message, as sizeOf counts.
const maxMessageSize = 2000

// Fit renders a message that will be edited later, and that therefore must not be split by any chat. While the
// message is too long, Fit calls render again with lower limits for each Excerpt and each action.
func (s *Sheet) Fit(render func()) {
	for _, shrinkPercent := range []int{0, 25, 50, 75, 90} {
		s.shrinkPercent, s.Message = shrinkPercent, core.Message{}
		render()
		if sizeOf(s.Blocks) <= maxMessageSize {
			break
		}
	}
	s.shrinkPercent = 0
}

// Excerpt is literal.Line with a limit that Fit may lower.
func (s *Sheet) Excerpt(text string, limit int) string {
	return literal.Line(text, s.shrinkLength(limit))
}

func (s *Sheet) shrinkBounds(full literal.Bounds) literal.Bounds {
	if s.isOnPage {
		return literal.Bounds{Characters: math.MaxInt, Lines: math.MaxInt}
	}
	return literal.Bounds{Characters: s.shrinkLength(full.Characters), Lines: full.Lines}
}

func (s *Sheet) shrinkLength(characters int) int {
	const least = 12
	return max(characters*(100-s.shrinkPercent)/100, min(characters, least))
}

// sizeOf is an upper bound on the length that any chat counts for the blocks. It counts UTF-16 units, and adds
// an allowance for markup and for an escape before each character that markup uses.
func sizeOf(blocks []core.Block) (size int) {
	const (
		styleMarkup = 8
		codeMarkup  = 14
	)
	for _, block := range blocks {
		size++
		if block.Kind == core.Preformatted {
			size += codeMarkup
		}
		for _, span := range block.Spans {
			if span.Style != 0 || block.Kind != core.Line {
				size += styleMarkup
			}
			for _, r := range span.Text + span.URL {
				size += sizeOfRune(r)
			}
		}
	}
	return size
}

func sizeOfRune(r rune) int {
	const marks = "\\*_~`|[<@:>#+-.)"
	if strings.ContainsRune(marks, r) {
		return 2
	}
	return utf16.RuneLen(r)
}
