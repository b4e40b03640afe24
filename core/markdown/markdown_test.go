package markdown_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/markdown"
)

func textOf(source string) string { return core.Message{Blocks: markdown.Blocks(source)}.Text() }

func TestStylesNestAndLinksKeepThem(t *testing.T) {
	assert.Equal(t, []core.Block{core.LineOf(
		core.Span{Text: "bold ", Style: core.Bold},
		core.Span{Text: "both", Style: core.Bold | core.Italic},
		core.Plain(" "),
		core.Span{Text: "gone", Style: core.Struck},
		core.Plain(" "),
		core.Span{Text: `a\*b &amp;`, Style: core.Code, URL: "https://go.dev/?a=1&b=2"},
	)}, markdown.Blocks("**bold *both*** ~~gone~~ [`a\\*b &amp;`](https://go.dev/?a=1&amp;b=2)"))
}

func TestCodeKeepsItsSpacesAndLanguage(t *testing.T) {
	want := core.TextBlock(core.Preformatted, "if a < b {\n\t*p = 1\n}")
	want.Language = "go"
	assert.Equal(t, []core.Block{want}, markdown.Blocks("```go\r\nif a < b {\r\n\t*p = 1\r\n}\r\n```\r\n"))
}

func TestWhatAgentsWriteReadsAsTheyMeantIt(t *testing.T) {
	for source, want := range map[string]string{
		"# Done\n\nTwo fixes.\nOne left.\n\nBye":  "Done\nTwo fixes.\nOne left.\n\nBye",
		"3. a\n4. b\n   - c\n   - [x] d":          "3. a\n4. b\n   • c\n   • ☑ d",
		"| a | b |\n|---|---|\n| 1 | `x` |":       "a │ b\n1 │ x",
		"snake_case_name and 2 * 3 * 4":           "snake_case_name and 2 * 3 * 4",
		`\*stars\* &lt;b&gt; \&amp; C:\temp`:      `*stars* <b> &amp; C:\temp`,
		"&amp;lt; &#38;gt; &#92;*":                `&lt; &gt; \*`,
		"Vec<String> and <b>this</b>":             "Vec<String> and <b>this</b>",
		"<script>\nalert(1)\n</script>":           "<script>\nalert(1)\n</script>",
		"see [main.go](cmd/main.go)":              "see main.go (cmd/main.go)",
		"![](https://example.org/a.png)":          "https://example.org/a.png",
		"```\nnever closed":                       "never closed",
		"- ```\n  code first\n  ```":              "• \ncode first",
		"[a]: https://example.org\n\nsee [it][a]": "see it (https://example.org)",
	} {
		assert.Equal(t, want, textOf(source), source)
	}
}

func TestOnlyWebAddressesBecomeLinks(t *testing.T) {
	for _, source := range []string{
		"[x](javascript:alert(1))", "[x](tg://user?id=1)", "<ftp://example.org>", "me@example.org",
	} {
		for _, span := range markdown.Blocks(source)[0].Spans {
			assert.Empty(t, span.URL, source)
		}
	}
	assert.Equal(t, "https://go.dev/doc", markdown.Blocks("see https://go.dev/doc.")[0].Spans[1].URL)
}

func TestAGistIsOneLineOfPlainText(t *testing.T) {
	for source, want := range map[string]string{
		"# Result\n- one\n- [x] two\n\n```\ncode\n```\nEnd.": "Result: one; ☑ two; End.",
		"**a**\r\n[b](c.go) &lt;d&gt; `*e*`":                 "a b <d> *e*",
		"| a | b |\n|---|---|\n| 1 | 2 |":                    "a; b; 1; 2",
		"tests ~~pass~~ fail":                                "tests ~~pass~~ fail",
		"```\nonly\ncode\n```":                               "only code",
	} {
		assert.Equal(t, want, markdown.Gist(source), source)
	}
}

func TestAVeryLongTextIsKeptWhole(t *testing.T) {
	long := strings.Repeat("[*", 100_000)
	assert.Equal(t, long, textOf(long))
}

func FuzzBlocks(f *testing.F) {
	f.Add("# a\n> - **b** [c](https://d)\n\n| e |\n|-|\n| `f` |\n<g>\xff &#0;")
	f.Fuzz(func(t *testing.T, source string) {
		for _, block := range markdown.Blocks(source) {
			for _, span := range block.Spans {
				assert.True(t, utf8.ValidString(span.Text))
				assert.True(t, span.URL == "" || strings.HasPrefix(strings.ToLower(span.URL), "http"), span.URL)
			}
		}
	})
}
