package config

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core"
)

const (
	indentStep = 2
	// longestInlineList is the length of the longest list that is written on one line where there is a choice.
	longestInlineList = 60
)

var (
	// needsNoQuotes is a text that every reader takes as it stands, in a block and in brackets.
	needsNoQuotes = core.LazyRegexp(`^(?:[\pL\pN_/]|[~.]/)(?:[\pL\pN _./()*+=-]|:\d)*$`)
	lineWithKey   = core.LazyRegexp(`(?m)^\s*(\w+):`)
)

// Inline writes the value as YAML on one line.
func (t Tree) Inline() string {
	var parts []string
	for key, child := range t.children() {
		if t.Fields != nil {
			parts = append(parts, inlineText(key)+": "+child.Inline())
		} else {
			parts = append(parts, child.Inline())
		}
	}
	switch {
	case t.Fields != nil:
		return "{" + strings.Join(parts, ", ") + "}"
	case t.Items != nil:
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return inlineText(t.Text)
}

func inlineText(text string) string {
	switch {
	case needsNoQuotes().MatchString(text) && !strings.HasSuffix(text, " ") && !strings.EqualFold(text, "null"):
		return text
	case strings.ContainsFunc(text, needsEscape):
		// The loader takes an escape such as \b for a slip, so all but the line break are written by their number.
		var escaped strings.Builder
		for _, r := range text {
			if needsEscape(r) && r != '\n' {
				fmt.Fprintf(&escaped, `\U%08x`, r)
			} else {
				escaped.WriteString(strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(string(r)))
			}
		}
		return `"` + escaped.String() + `"`
	}
	return quoted(text)
}

// needsEscape is true of what cannot be seen, and of what stands for bytes that are not text.
func needsEscape(r rune) bool {
	const zeroWidthJoiner = '\u200d'
	return !unicode.IsGraphic(r) && r != zeroWidthJoiner || r == utf8.RuneError
}

// block writes the value to follow a key or a dash that stands at a column. head goes on that same line, and each line
// of body ends in a line break.
func (t Tree) block(column int) (head, body string) {
	inner := column + indentStep
	var lines strings.Builder
	switch {
	case len(t.Fields) > 0:
		for _, field := range t.Fields {
			lines.WriteString(field.lines(inner))
		}
	case slices.ContainsFunc(t.Items, func(item Tree) bool { return !item.isText() }),
		t.Items != nil && len(t.Inline()) > longestInlineList:
		for _, item := range t.Items {
			lines.WriteString(item.itemLines(inner))
		}
	case fitsLiteralBlock(t.Text):
		return "|", indented(t.Text+"\n", inner)
	default:
		return t.Inline(), ""
	}
	return "", lines.String()
}

// fitsLiteralBlock is false for a text in which the loader would take a line for a key that was indented by mistake.
func fitsLiteralBlock(text string) bool {
	keys := jobKeys(Types{})
	for _, form := range lineWithKey().FindAllStringSubmatch(text, -1) {
		if slices.Contains(keys, form[1]) {
			return false
		}
	}
	return strings.Contains(text, "\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && r != '\t' && needsEscape(r) })
}

// lines writes a key with its value, at a column.
func (f Field) lines(column int) string {
	margin := strings.Repeat(" ", column)
	head, body := f.Value.block(0)
	text := strings.TrimRight(inlineText(f.Key)+": "+head, " ") + "\n" + body
	if f.Disabled {
		text = "# " + strings.ReplaceAll(strings.TrimSuffix(text, "\n"), "\n", "\n# ") + "\n"
	}
	if f.Comment != "" {
		return margin + "# " + f.Comment + "\n" + indented(text, column)
	}
	return indented(text, column)
}

// itemLines writes an item of a list, with its dash at a column.
func (t Tree) itemLines(column int) string {
	head, body := t.block(0)
	if head == "" {
		return indented("- "+strings.TrimLeft(body, " "), column)
	}
	return indented("- "+head+"\n"+body, column)
}

// indented moves each line that is not empty to the right.
func indented(text string, columns int) string {
	var moved strings.Builder
	for line := range strings.Lines(text) {
		if line != "\n" {
			moved.WriteString(strings.Repeat(" ", columns))
		}
		moved.WriteString(line)
	}
	return moved.String()
}
