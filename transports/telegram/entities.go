package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-telegram/bot/models"
)

// formatted is a text that a person sent. Telegram delivers it without the addresses of its links, and without the
// pairs of stars, underscores or backticks that it took for formatting, and describes those beside it as entities.
type formatted struct {
	text string
	// marks are ordered by their start, the outer ones first.
	marks []mark
}

// mark is what belongs before and after the bytes of a text from start to end.
type mark struct {
	start, end    int
	before, after string
	kind          models.MessageEntityType
}

func formattedOf(message *models.Message) formatted {
	f, entities := formatted{text: message.Text}, message.Entities
	if f.text == "" {
		f.text, entities = message.Caption, message.CaptionEntities
	}
	offsets := byteOffsets(f.text)
	at := func(units int) int { return offsets[min(max(units, 0), len(offsets)-1)] }
	for _, entity := range entities {
		if m := (mark{start: at(entity.Offset), end: at(entity.Offset + entity.Length)}); m.start < m.end {
			m.kind = entity.Type
			if m.before, m.after = f.marksFor(entity, m.start, m.end); m.before+m.after != "" {
				f.marks = append(f.marks, m)
			}
		}
	}
	slices.SortStableFunc(f.marks, func(a, b mark) int { return cmp.Or(a.start-b.start, b.end-a.end) })
	return f
}

// byteOffsets has the byte offset of each UTF-16 offset in a text, and of its end.
func byteOffsets(text string) (offsets []int) {
	for at, r := range text {
		for range utf16.RuneLen(r) {
			offsets = append(offsets, at)
		}
	}
	return append(offsets, len(text))
}

// marksFor gives what a person types to get an entity. It gives nothing for one that hides no part of the text.
func (f formatted) marksFor(entity models.MessageEntity, start, end int) (before, after string) {
	words := f.text[start:end]
	switch entity.Type {
	case models.MessageEntityTypeBold:
		return "**", "**"
	case models.MessageEntityTypeItalic:
		return "__", "__"
	case models.MessageEntityTypeStrikethrough:
		return "~~", "~~"
	case models.MessageEntityTypeSpoiler:
		return "||", "||"
	case models.MessageEntityTypeCode:
		if fence := fenceFor(words, "`"); fence != "`" {
			return fence + " ", " " + fence
		}
		return "`", "`"
	case models.MessageEntityTypePre:
		fence := fenceFor(words, "```")
		before, after = fence+entity.Language+"\n", lineBreakUnless(strings.HasSuffix(words, "\n"))+fence
		return lineBreakUnless(start == 0 || f.text[start-1] == '\n') + before,
			after + lineBreakUnless(end == len(f.text) || f.text[end] == '\n')
	case models.MessageEntityTypeTextLink:
		if words != entity.URL {
			return "", " (" + entity.URL + ")"
		}
	}
	return "", ""
}

// fenceFor lengthens a run of backticks until the code does not hold it.
func fenceFor(code, fence string) string {
	for strings.Contains(code, fence) {
		fence += "`"
	}
	return fence
}

func lineBreakUnless(isThere bool) string {
	if isThere {
		return ""
	}
	return "\n"
}

// arguments narrows a command's line to its arguments, with which it ends. A name or a value is often pasted with
// its formatting, and must still be recognised. So it keeps only the marks that were typed as a part of it, such as the
// stars of a glob. In a command that takes prose, only the first word, and a skill after it, may be a name.
func (f formatted) arguments(arguments string, takesProse func() bool) formatted {
	narrowed := formatted{text: arguments}
	if len(f.marks) == 0 || arguments == "" {
		return narrowed
	}
	from := strings.LastIndex(f.text, arguments)
	prose := len(arguments)
	if space := strings.IndexFunc(arguments, unicode.IsSpace); space >= 0 {
		prose = len(arguments) - len(strings.TrimLeftFunc(arguments[space:], unicode.IsSpace))
	}
	hasProse := takesProse()
	for _, m := range f.marks {
		m.start, m.end = m.start-from, min(m.end-from, len(arguments))
		isCode := m.kind == models.MessageEntityTypeCode || m.kind == models.MessageEntityTypePre
		keep := false
		switch {
		case m.end <= max(m.start, 0):
		case m.kind == models.MessageEntityTypeTextLink:
			m.start, keep = max(m.start, 0), hasProse
		case m.start < 0:
			// The command itself is formatted, as when the whole line was copied from a card.
		case !hasProse || m.end <= prose:
			keep = !isCode && narrowed.isInsideValue(m)
		case m.start <= prose && arguments[prose] == '/':
		case isCode:
			// Code of several words is no name, unless all the arguments were pasted as one.
			keep = m.start > 0 || m.end < len(arguments)
		default:
			m.start, keep = max(m.start, prose), true
		}
		if keep {
			narrowed.marks = append(narrowed.marks, m)
		}
	}
	return narrowed
}

// isInsideValue reports whether a mark is in a rule's brackets, or has a part of a word next to it.
func (f formatted) isInsideValue(m mark) bool {
	isOfWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || r == '/' }
	before, _ := utf8.DecodeLastRuneInString(f.text[:m.start])
	after, _ := utf8.DecodeRuneInString(f.text[m.end:])
	rest := f.text[m.end:]
	hasExtension := after == '.' && len(rest) > 1 && unicode.IsLetter(rune(rest[1]))
	return isOfWord(before) || isOfWord(after) || hasExtension ||
		strings.Contains(f.text[:m.start], "(") && strings.Contains(rest, ")")
}

// markdown gives the text with its marks. A link's address follows its words, in brackets.
func (f formatted) markdown() string {
	inserted := make(map[int]string)
	for _, m := range f.marks {
		inserted[m.start] += m.before
		inserted[m.end] = m.after + inserted[m.end]
	}
	var text strings.Builder
	for at, r := range f.text {
		text.WriteString(inserted[at])
		text.WriteRune(r)
	}
	return text.String() + inserted[len(f.text)]
}
