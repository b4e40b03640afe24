package console

import (
	"bytes"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// margin begins every line of a message. Buttons have none, so no text can pass for them.
const margin = "│ "

// The parameters of the terminal's escape sequence for styles.
const (
	bold   = "1"
	italic = "3"
	struck = "9"
	red    = "31"
	green  = "32"
	cyan   = "36"
)

func (t *Transport) renderBlocks(blocks []core.Block) string {
	var text strings.Builder
	for _, block := range blocks {
		indent := margin
		switch block.Kind {
		case core.Quote:
			indent += "> "
		case core.Preformatted:
			indent += "  "
		}
		text.WriteString(indent)
		for _, span := range block.Spans {
			words := strings.ReplaceAll(literal.Prose(core.LineOf(span).Text()), "\n", "\n"+indent)
			text.WriteString(t.withStyles(words, stylesOf(block.Kind, span.Style)...))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

func stylesOf(kind core.BlockKind, style core.Style) (styles []string) {
	if kind == core.Preformatted {
		return []string{cyan}
	}
	if kind == core.Heading || style&core.Bold != 0 {
		styles = append(styles, bold)
	}
	if style&core.Italic != 0 {
		styles = append(styles, italic)
	}
	if style&core.Struck != 0 {
		styles = append(styles, struck)
	}
	if style&(core.Code|core.Command) != 0 {
		styles = append(styles, cyan)
	}
	return styles
}

// renderButtons prints each button with its code. It removes brackets and line breaks from labels, since
// an agent can write a label and could otherwise imitate another button.
func (t *Transport) renderButtons(card *card, rows [][]core.Button) string {
	tones := map[core.Tone][]string{core.Positive: {green}, core.Negative: {red}}
	oneLabel := strings.NewReplacer("\n", " ", "[", "(", "]", ")")
	var text strings.Builder
	for _, row := range rows {
		for _, button := range row {
			label := oneLabel.Replace(literal.Prose(button.Label))
			code := t.withStyles("["+card.code(button)+"]", bold)
			text.WriteString("  " + code + " " + t.withStyles(label, tones[button.Tone]...))
		}
		text.WriteByte('\n')
	}
	return text.String()
}

// renderFiles prints a text file whole, and any other by its name and size.
func (t *Transport) renderFiles(files []core.File) string {
	var blocks []core.Block
	for _, file := range files {
		blocks = append(blocks, core.TextBlock(core.Heading, fmt.Sprintf("%s (%d B)", file.Name, len(file.Data))))
		if utf8.Valid(file.Data) && !bytes.ContainsRune(file.Data, 0) {
			blocks = append(blocks, core.TextBlock(core.Preformatted, strings.TrimSuffix(string(file.Data), "\n")))
		}
	}
	return t.renderBlocks(blocks)
}

func (t *Transport) withStyles(text string, styles ...string) string {
	if !t.styled || len(styles) == 0 {
		return text
	}
	return "\x1b[" + strings.Join(styles, ";") + "m" + text + "\x1b[0m"
}
