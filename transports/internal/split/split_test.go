package split_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/transports/internal/split"
)

func limits(length int) split.Limits {
	fits := func(blocks []core.Block) bool { return literal.Length(core.Message{Blocks: blocks}.Text()) <= length }
	return split.Limits{Fits: fits, FileBytes: 1 << 30, Rows: 2, RowLength: 2}
}

func TestWhereTextIsCut(t *testing.T) {
	for text, want := range map[string][]string{
		"exactly 12 c":                       {"exactly 12 c"},
		"one two\nthree four":                {"one two", "three four"},
		"one two three four":                 {"one two ", "three four"},
		"abcdefghijklmnop":                   {"abcdefghijkl", "mnop"},
		"abcdefghijke\u0301":                 {"abcdefghijk", "e\u0301"},
		"abcdefghij🇮🇹":                       {"abcdefghij", "🇮🇹"},
		"abcdefg👩‍👩‍👧":                       {"abcdefg", "👩‍👩‍👧"},
		"a" + strings.Repeat("\n", 40) + "b": {"a" + strings.Repeat("\n", 11), "\n\nb"},
		"":                                   {"…"},
	} {
		var got []string
		message := core.Message{Blocks: []core.Block{core.TextBlock(core.Line, text)}}
		for _, part := range split.Message(message, limits(12)) {
			got = append(got, part.Text())
		}
		assert.Equal(t, want, got)
	}
}

func TestACodeBlockIsOpenedAgain(t *testing.T) {
	code := func(text string) []core.Block {
		return []core.Block{{Kind: core.Preformatted, Language: "go", Spans: []core.Span{core.Plain(text)}}}
	}
	parts := split.Message(core.Message{Blocks: code("if a {\n\tb()\n}")}, limits(8))
	assert.Equal(t, []core.Message{{Blocks: code("if a {")}, {Blocks: code("\tb()\n}")}}, parts)
}

func TestRowsAreKeptWhenTheyFitAndPackedWhenNot(t *testing.T) {
	a, b, c := core.Button{Label: "a"}, core.Button{Label: "b"}, core.Button{Label: "c"}
	arranged := func(rows ...[]core.Button) [][]core.Button {
		return split.Message(core.Message{Buttons: rows}, limits(10))[0].Buttons
	}
	assert.Equal(t, [][]core.Button{{a}, {b, c}}, arranged([]core.Button{a}, nil, []core.Button{b, c}))
	assert.Equal(t, [][]core.Button{{a, b}, {c}}, arranged([]core.Button{a}, []core.Button{b}, []core.Button{c}))
}

func TestShorten(t *testing.T) {
	assert.Equal(t, "abcd", literal.Shorten("abcd", 4))
	assert.Equal(t, "abc…", literal.Shorten("abcde", 4))
	assert.Equal(t, "a…", literal.Shorten("a🇮🇹", 4))
}

func withoutSpaces(blocks []core.Block) string {
	var text strings.Builder
	for _, block := range blocks {
		for _, span := range block.Spans {
			text.WriteString(strings.Join(strings.Fields(span.Text), ""))
		}
	}
	return text.String()
}

func TestEveryPartFitsAndNothingIsLost(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pieces := []string{
		"a", "word ", "\n", "  ", "è", "😀", "e\u0301", strings.Repeat("x", 70),
		"o" + strings.Repeat("\u0301", 70),
	}
	for range 2000 {
		message := core.Message{
			Buttons: [][]core.Button{{{Label: "ok"}}},
			Blocks:  []core.Block{core.TextBlock(core.Line, "a")},
		}
		for range random.IntN(6) {
			var block core.Block
			for range random.IntN(6) {
				span := core.Plain(pieces[random.IntN(len(pieces))])
				if random.IntN(8) == 0 {
					span = core.Span{Text: "https://e.example/", URL: "https://e.example/"}
				}
				block.Spans = append(block.Spans, span)
			}
			message.Blocks = append(message.Blocks, block)
		}
		limit := limits(40 + random.IntN(40))
		parts := split.Message(message, limit)

		var shown []core.Block
		var files []core.File
		for i, part := range parts {
			require.True(t, limit.Fits(part.Blocks) && utf8.ValidString(part.Text()), "%q", part.Text())
			require.Equal(t, i == len(parts)-1, part.Buttons != nil)
			shown, files = slices.Concat(shown, part.Blocks), slices.Concat(files, part.Files)
		}
		if len(files) > 0 {
			require.Equal(t, message.Text()+"\n", string(files[0].Data))
		} else {
			require.Equal(t, withoutSpaces(message.Blocks), withoutSpaces(shown))
		}
	}
}

func BenchmarkAMegabyteOfLines(b *testing.B) {
	line := core.TextBlock(core.Line, strings.Repeat("word ", 10))
	message := core.Message{Blocks: slices.Repeat([]core.Block{line}, 20_000)}
	for b.Loop() {
		split.Message(message, limits(4096))
	}
}
