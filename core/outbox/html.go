package outbox

import (
	"html"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// htmlOf sets a message as a fragment of HTML. Its styles are inline, since mail programs drop others.
func htmlOf(message core.Message) string {
	var page strings.Builder
	for _, block := range message.Blocks {
		switch {
		case block.Kind == core.Preformatted:
			page.WriteString(`<pre style="white-space:pre-wrap">` + html.EscapeString(block.Text()) + "</pre>")
		case block.Kind == core.Heading:
			page.WriteString(`<h3 style="margin:0.2em 0">` + htmlOfSpans(block.Spans) + "</h3>")
		case block.Kind == core.Quote:
			page.WriteString("<blockquote>" + htmlOfSpans(block.Spans) + "</blockquote>")
		case len(block.Spans) == 0:
			page.WriteString("<br>")
		default:
			page.WriteString("<div>" + htmlOfSpans(block.Spans) + "</div>")
		}
		page.WriteByte('\n')
	}
	return page.String()
}

func htmlOfSpans(spans []core.Span) string {
	tags := []struct {
		style core.Style
		name  string
	}{{core.Code, "code"}, {core.Struck, "s"}, {core.Italic, "i"}, {core.Bold, "b"}}

	var line strings.Builder
	for _, span := range spans {
		text := strings.ReplaceAll(html.EscapeString(span.Text), "\n", "<br>")
		for _, tag := range tags {
			if span.Style&tag.style != 0 {
				text = "<" + tag.name + ">" + text + "</" + tag.name + ">"
			}
		}
		if strings.HasPrefix(span.URL, "https://") || strings.HasPrefix(span.URL, "http://") {
			text = `<a href="` + html.EscapeString(span.URL) + `">` + text + "</a>"
		}
		line.WriteString(text)
	}
	return line.String()
}
