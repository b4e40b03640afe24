package discord

import (
	"strings"
	"unicode"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	maxContent = 2000
	// zeroWidthSpace keeps Markdown marks apart in the places where Discord has no escape.
	zeroWidthSpace = "\u200b"
)

var (
	// marks finds what Discord could read as markup: some characters anywhere, an emoji's name, a
	// scheme, and what opens a quote, a heading or a list at the start of a line.
	marks = core.LazyRegexp("[\\\\*_~`|\\[<@]|:(?:[a-zA-Z0-9+-]*[:_]|//)|^\\s*(?:[>#+-]|\\d*[.)](?:\\s|$))")
	// bareAddress leaves out the punctuation that ends a sentence.
	bareAddress = core.LazyRegexp("https?://[^\\s\\pZ<>\\\\`]*[^\\s\\pZ<>\\\\`.,:;!?\"')\\]]")
	fence       = core.LazyRegexp("`{3,}")
)

func fits(blocks []core.Block) bool {
	// The first test is implied by the others. It only avoids rendering a text that is plainly too long.
	return literal.Length(core.Message{Blocks: blocks}.Text()) <= maxContent &&
		literal.Length(render(blocks, false)) <= maxContent && literal.Length(render(blocks, true)) <= maxContent
}

// render escapes plain text too, since Discord's Markdown cannot be switched off.
func render(blocks []core.Block, plain bool) string {
	lines := make([]string, len(blocks))
	for i, block := range blocks {
		if plain {
			block = core.TextBlock(core.Line, block.Text())
		}
		lines[i] = renderBlock(block)
	}
	return strings.Join(lines, "\n")
}

func renderBlock(block core.Block) string {
	if block.Kind == core.Preformatted {
		return codeBlock(block)
	}
	var line markup
	for _, span := range block.Spans {
		if block.Kind == core.Heading {
			span.Style |= core.Bold
		}
		line.addSpan(span)
	}
	if block.Kind == core.Quote && strings.TrimSpace(line.String()) != "" {
		return "> " + strings.ReplaceAll(line.String(), "\n", "\n> ")
	}
	return line.String()
}

func codeBlock(block core.Block) string {
	code := block.Text()
	if strings.TrimSpace(code) == "" {
		return code
	}
	// In this language, escape sequences can hide text.
	if strings.EqualFold(block.Language, "ansi") {
		block.Language = ""
	}
	code = fence().ReplaceAllStringFunc(code, func(backticks string) string {
		return strings.Join(strings.Split(backticks, ""), zeroWidthSpace)
	})
	return "```" + block.Language + "\n" + code + "\n```"
}

// markup is a line being written. No mark in it spans a line break or holds an address.
type markup struct {
	strings.Builder
	// closed says that it ends with a closing mark.
	closed bool
}

func (m *markup) addSpan(span core.Span) {
	if span.URL != "" {
		m.addLink(span)
		return
	}
	for i, text := range strings.Split(lineBreaks(span.Text), "\n") {
		if i > 0 {
			m.add("\n")
		}
		if span.Style&core.Code != 0 {
			m.addCode(text)
			continue
		}
		done := 0
		for _, found := range bareAddress().FindAllStringIndex(text, -1) {
			m.addStyled(span.Style, text[done:found[0]])
			m.add("<" + text[found[0]:found[1]] + ">")
			done = found[1]
		}
		m.addStyled(span.Style, text[done:])
	}
}

func lineBreaks(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// addLink writes a masked link. If the link's words need escaping, which a masked link does not support,
// it writes the words and then the address.
func (m *markup) addLink(span core.Span) {
	escaper := strings.NewReplacer("<", "%3C", ">", "%3E", "(", "%28", ")", "%29", `\`, "%5C", "`", "%60")
	address := "<" + escaper.Replace(span.URL) + ">"
	switch {
	case span.Text == span.URL:
		m.add(address)
	case strings.TrimSpace(span.Text) != "" && escape("x"+span.Text) == "x"+span.Text &&
		!strings.ContainsAny(span.Text, "]\r\n"):
		m.add("[" + span.Text + "](" + address + ")")
	default:
		m.addSpan(core.Span{Text: span.Text, Style: span.Style})
		m.add(" (" + address + ")")
	}
}

func (m *markup) addCode(text string) {
	switch {
	case strings.TrimSpace(text) == "":
		m.add(text)
	case strings.Contains(text, "`"):
		m.addMarked("``", zeroWidthSpace+strings.ReplaceAll(text, "`", "`"+zeroWidthSpace), "``")
	default:
		m.addMarked("`", text, "`")
	}
}

// addStyled leaves the outer spaces outside the marks, where they would undo the style.
func (m *markup) addStyled(style core.Style, text string) {
	words := strings.TrimSpace(text)
	stars, tildes := markIf(style, core.Bold, "**")+markIf(style, core.Italic, "*"), markIf(style, core.Struck, "~~")
	if words == "" || stars+tildes == "" {
		m.add(escape(text))
		return
	}
	lead := len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
	inner := escape(words)
	if strings.ContainsAny(inner[len(inner)-1:], `*~\`) {
		inner += zeroWidthSpace
	}
	m.add(text[:lead])
	m.addMarked(tildes+stars, inner, stars+tildes)
	m.add(text[lead+len(words):])
}

func markIf(style, wanted core.Style, mark string) string {
	if style&wanted == 0 {
		return ""
	}
	return mark
}

func (m *markup) addMarked(opening, inner, closing string) {
	if m.closed || strings.HasSuffix(m.String(), "*") || strings.HasSuffix(m.String(), "`") {
		m.WriteString(zeroWidthSpace)
	}
	m.WriteString(opening + inner + closing)
	m.closed = true
}

func (m *markup) add(text string) {
	m.WriteString(text)
	m.closed = m.closed && text == ""
}

// escape puts a backslash before whatever Discord could read as markup. text is one line, or a piece of a
// line, and is treated as if it began the line.
func escape(text string) string {
	return marks().ReplaceAllStringFunc(text, func(found string) string {
		var escaped strings.Builder
		for _, r := range found {
			if r != '/' && (unicode.IsPunct(r) || unicode.IsSymbol(r)) {
				escaped.WriteByte('\\')
			}
			escaped.WriteRune(r)
		}
		return escaped.String()
	})
}
