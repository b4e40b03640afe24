package screens

import (
	"html"
	"html/template"
	"net/url"
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/markdown"
	"github.com/veglia-bot/veglia/core/memory"
)

// lineLength bounds a text that is shown on one line.
const lineLength = 200

// Text is a phrase as the page shows it.
func (r Reader) Text(phrase core.Phrase) string { return r.prose(withoutEmoji(r.Say(phrase))) }

// say gives a message by its id. The values alternate between a field's name and its text.
func (r *Reader) say(id string, values ...string) string {
	phrase := core.Phrase{ID: id}
	for i := 0; i+1 < len(values); i += 2 {
		phrase = phrase.With(values[i], values[i+1])
	}
	return r.Text(phrase)
}

func (r *Reader) count(id string, count int) string {
	return r.Text(core.Phrase{ID: id}.Counting(count))
}

// withoutEmoji drops the emoji that a message begins with in a chat. The page has shapes of its own.
func withoutEmoji(text string) string {
	const emojiSelector = '\uFE0F'
	rest := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.Is(unicode.So, r) || r == emojiSelector })
	if rest == text {
		return text
	}
	return strings.TrimPrefix(rest, " ")
}

// prose is for text that is only read, code for text that may be approved, and line for a name or a subject.
func (r *Reader) prose(text string) string { return literal.Prose(r.Config.Mask(text)) }
func (r *Reader) code(text string) string  { return literal.Visible(r.Config.Mask(text)) }
func (r *Reader) line(text string) string  { return literal.Line(r.Config.Mask(text), lineLength) }

// gist is the start of some Markdown, on one line.
func (r *Reader) gist(source string) string {
	return literal.Excerpt(markdown.Gist(r.Config.Mask(source)), lineLength)
}

// markdown keeps an agent's formatting. A link becomes its words and then its address, and leads nowhere.
func (r *Reader) markdown(source string) []core.Block {
	blocks := markdown.Blocks(r.Config.Mask(source))
	for _, block := range blocks {
		for i, span := range block.Spans {
			block.Spans[i] = core.Span{Text: core.LineOf(span).Text(), Style: span.Style}
		}
	}
	return blocks
}

// link gives an address back if the page may lead there. It never leads to this host, whose other ports would get the
// owner's cookie.
func (r *Reader) link(address string) string {
	parts, err := url.Parse(address)
	if err != nil || parts.Scheme != "https" || parts.User != nil || address != r.code(address) {
		return ""
	}
	if host := strings.TrimSuffix(strings.ToLower(parts.Hostname()), "."); host == r.Host || config.IsLoopback(host) {
		return ""
	}
	return address
}

func (r *Reader) spans(spans []core.Span) template.HTML {
	tags := []struct {
		style core.Style
		name  string
	}{{core.Code, "code"}, {core.Struck, "s"}, {core.Italic, "i"}, {core.Bold, "b"}}
	var line strings.Builder
	for _, span := range spans {
		text := html.EscapeString(r.prose(core.LineOf(span).Text()))
		if address := r.link(span.URL); address != "" {
			text = `<a href="` + html.EscapeString(address) + `" rel="noreferrer">` +
				html.EscapeString(r.prose(span.Text)) + "</a>"
		}
		for _, tag := range tags {
			if span.Style&tag.style != 0 {
				text = "<" + tag.name + ">" + text + "</" + tag.name + ">"
			}
		}
		line.WriteString(text)
	}
	return template.HTML(line.String())
}

// marked shows where a search found its words. An excerpt that has a secret gets no marks, which could divide that.
func (r *Reader) marked(excerpt memory.Excerpt) template.HTML {
	if masked := r.prose(excerpt.Text); masked != excerpt.Text {
		return template.HTML(html.EscapeString(masked))
	}
	var line strings.Builder
	from := 0
	for _, mark := range excerpt.Marks {
		line.WriteString(html.EscapeString(excerpt.Text[from:mark.Start]))
		line.WriteString("<mark>" + html.EscapeString(excerpt.Text[mark.Start:mark.End]) + "</mark>")
		from = mark.End
	}
	return template.HTML(line.String() + html.EscapeString(excerpt.Text[from:]))
}

// patch colours the lines of a unified diff that is shown as plain text.
func (r *Reader) patch(text string) template.HTML {
	var lines strings.Builder
	for line := range strings.Lines(r.code(text)) {
		escaped := html.EscapeString(line)
		switch line[0] {
		case '+':
			escaped = `<span class="added">` + escaped + "</span>"
		case '-':
			escaped = `<span class="removed">` + escaped + "</span>"
		}
		lines.WriteString(escaped)
	}
	return template.HTML(lines.String())
}
