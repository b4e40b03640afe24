package literal_test

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/literal"
)

func TestAnUnsafeCharacterIsSpelledOutTheSameWayEverywhere(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2Jb": "a⟨U+001B⟩[2Jb",
		"a\u202Eb":  "a⟨U+202E⟩b",
		"a\u009Bb":  "a⟨U+009B⟩b",
		"a\xffb":    "a⟨0xFF⟩b",
	} {
		assert.Equal(t, want, literal.Visible(text))
		assert.Equal(t, want, literal.Prose(text))
		assert.Equal(t, want, literal.Line(text, 40))
		assert.Equal(t, want, literal.Excerpt(text, 40))
	}
}

func TestProseKeepsWhatLanguagesNeedAndHasOneKindOfLineBreak(t *testing.T) {
	const ordinary = "Quoi\u202F? می\u200Cخواهم 👩\u200D💻\tend"
	assert.Equal(t, ordinary, literal.Prose(ordinary))
	assert.Equal(t, "a\nb\nc\nd\ne", literal.Prose("a\r\nb\rc\u2028d\u0085e"))
}

func TestShortening(t *testing.T) {
	assert.Equal(t, "a b", literal.Line("a"+strings.Repeat(" \n", 500)+"b", 3))
	assert.Equal(t, "one tw…", literal.Line("one\ntwo three", 7))
	assert.Equal(t, "ab…", literal.Shorten("ab👩\u200D💻cd", 6), "an emoji is kept whole or left out")
	assert.Equal(t, "It works…", literal.Excerpt("It works, mostly", 14))
	assert.Equal(t, "See…", literal.Excerpt("See https://example.org/a/long/way", 30))
	assert.Equal(t, "Wait…", literal.Excerpt("Wait…", 5))
	assert.Equal(t, "0123456 […] xyz", literal.Clip("0123456789abcdefghijklmnopqrstuvwxyz", 17))
}

func TestShortenedTextIsValidAndWithinItsLimit(t *testing.T) {
	pieces := []string{"a", "é", "😀", " ", "\n", "\x1b", "\xff", "\u200D", "…", "https://x"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var builder strings.Builder
		for range random.IntN(60) {
			builder.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := builder.String()
		limit := 10 + random.IntN(40)
		for _, short := range []string{
			literal.Shorten(text, limit), literal.Line(text, limit), literal.Excerpt(text, limit),
		} {
			fits := utf8.ValidString(short) && literal.Length(short) <= limit
			require.True(t, fits, "%q in %d: %q", text, limit, short)
		}
		clipped := literal.Clip(text, limit)
		require.True(t, utf8.ValidString(clipped) && len(clipped) <= limit, "%q in %d: %q", text, limit, clipped)
	}
}
