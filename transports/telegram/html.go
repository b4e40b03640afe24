package telegram

import (
	"html"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	maxText        = 4096
	maxMarkupBytes = 32 << 10
	// maxEntities is the formatting that Telegram keeps. It drops the rest without a word.
	maxEntities = 100
)

// selfLinking finds the words that Telegram would turn into a mention, or into a command that a tap sends.
// The word is the first group. A path such as /usr/bin matches without that group, so that it is skipped.
var selfLinking = core.LazyRegexp(`\B/\w+/[\w/]*|\B(/\w+(?:@\w+)?|@\w+)`)

func fits(blocks []core.Block) bool {
	if literal.Length(core.Message{Blocks: blocks}.Text()) > maxText {
		return false
	}
	markup := renderHTML(blocks)
	return len(markup) <= maxMarkupBytes && strings.Count(markup, "</") <= maxEntities
}

func renderHTML(blocks []core.Block) string {
	lines := make([]string, len(blocks))
	for i, block := range blocks {
		lines[i] = renderBlock(block)
	}
	return strings.Join(lines, "\n")
}

func renderBlock(block core.Block) string {
	if block.Kind == core.Preformatted {
		code := html.EscapeString(block.Text())
		if block.Language != "" && code != "" {
			code = `<code class="language-` + html.EscapeString(block.Language) + `">` + code + "</code>"
		}
		return tagged("pre", code)
	}
	var line strings.Builder
	for _, span := range block.Spans {
		if block.Kind == core.Heading {
			span.Style |= core.Bold
		}
		line.WriteString(renderSpan(span))
	}
	if block.Kind == core.Quote {
		return tagged("blockquote", line.String())
	}
	return line.String()
}

// renderSpan never nests code in another style, which Telegram does not allow.
func renderSpan(span core.Span) string {
	switch {
	case span.URL != "":
		return `<a href="` + html.EscapeString(span.URL) + `">` + styled(span.Style, span.Text) + "</a>"
	case span.Style&core.Command != 0:
		return styled(span.Style, span.Text)
	case span.Style&core.Code != 0:
		return tagged("code", html.EscapeString(span.Text))
	}
	// Inside code, Telegram links nothing by itself.
	var markup strings.Builder
	done := 0
	if strings.ContainsAny(span.Text, "/@") {
		for _, match := range selfLinking().FindAllStringSubmatchIndex(span.Text, -1) {
			if start, end := match[2], match[3]; start >= 0 && !strings.HasSuffix(span.Text[:start], "/") {
				markup.WriteString(styled(span.Style, span.Text[done:start]) + tagged("code", span.Text[start:end]))
				done = end
			}
		}
	}
	return markup.String() + styled(span.Style, span.Text[done:])
}

func styled(style core.Style, text string) string {
	markup := html.EscapeString(text)
	if style&core.Bold != 0 {
		markup = tagged("b", markup)
	}
	if style&core.Italic != 0 {
		markup = tagged("i", markup)
	}
	if style&core.Struck != 0 {
		markup = tagged("s", markup)
	}
	return markup
}

func tagged(tag, markup string) string {
	if markup == "" {
		return ""
	}
	return "<" + tag + ">" + markup + "</" + tag + ">"
}
