package split

import (
	"cmp"
	"net/url"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// maxPartBytes is more text than any part holds. It bounds the search for a cut.
	maxPartBytes = 16 << 10
	// maxLinkBytes leaves room in every part for a link's address beside its words.
	maxLinkBytes     = 600
	maxLanguageBytes = 30
)

// Label shortens a text for a field that a service refuses when it is blank. A blank text becomes an
// ellipsis.
func Label(text string, limit int) string {
	if text = strings.TrimSpace(text); text == "" {
		return "…"
	}
	return literal.Shorten(text, limit)
}

// sanitize leaves only what every service takes: valid text, web links and simple language names.
func sanitize(blocks []core.Block) []core.Block {
	sanitized := make([]core.Block, len(blocks))
	for i, block := range blocks {
		sanitized[i].Kind, sanitized[i].HasButtons = block.Kind, block.HasButtons
		if len(block.Language) <= maxLanguageBytes && !strings.ContainsFunc(block.Language, isInvalidInLanguage) {
			sanitized[i].Language = block.Language
		}
		for _, span := range block.Spans {
			if span.Text == "" {
				span.Text = span.URL
			}
			if span.URL != "" && (block.Kind == core.Preformatted || !isWebLink(span.URL)) {
				span.Text, span.URL = core.LineOf(span).Text(), ""
			}
			span.Text = strings.ToValidUTF8(span.Text, "\uFFFD")
			sanitized[i].Spans = append(sanitized[i].Spans, span)
		}
	}
	return sanitized
}

func isInvalidInLanguage(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("+-", r)
}

// isWebLink reports whether an address can stand behind words. Telegram drops such a link without an error unless its
// host is an ordinary domain name or IPv4 address and its port is valid.
func isWebLink(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return false
	}
	port, err := strconv.ParseUint(cmp.Or(parsed.Port(), "80"), 10, 16)
	return err == nil && port > 0 && linkableHost().MatchString(parsed.Hostname()) && parsed.User == nil &&
		len(address) <= maxLinkBytes && utf8.ValidString(address) && !strings.ContainsFunc(address, unicode.IsSpace)
}

var linkableHost = core.LazyRegexp(`^(?:(?:[\pL\pN-]+\.)+\pL[\pL\pN-]+|\d+(?:\.\d+){3})$`)

// flat is blocks seen as one string, with a line break between them, so that a cut is an offset.
type flat struct {
	blocks []core.Block
	starts []int
	text   string
}

func flatten(blocks []core.Block) flat {
	var text strings.Builder
	starts := make([]int, len(blocks))
	for i, block := range blocks {
		if i > 0 {
			text.WriteByte('\n')
		}
		starts[i] = text.Len()
		for _, span := range block.Spans {
			text.WriteString(span.Text)
		}
	}
	return flat{blocks: blocks, starts: starts, text: text.String()}
}

func (f flat) isBlank(from, to int) bool { return strings.TrimSpace(f.text[from:to]) == "" }

// slice gives the blocks between two offsets, each with its kind and styles.
func (f flat) slice(from, to int) (blocks []core.Block) {
	for i := sort.SearchInts(f.starts, from+1) - 1; i < len(f.blocks) && f.starts[i] <= to; i++ {
		block, at := f.blocks[i], f.starts[i]
		block.Spans, block.HasButtons = nil, false
		for _, span := range f.blocks[i].Spans {
			first, last := max(from, at), min(to, at+len(span.Text))
			at += len(span.Text)
			if first < last {
				span.Text = f.text[first:last]
				block.Spans = append(block.Spans, span)
			}
		}
		blocks = append(blocks, block)
	}
	return blocks
}

// endOf is the offset at which a block's text ends.
func (f flat) endOf(block int) int {
	if block+1 == len(f.blocks) {
		return len(f.text)
	}
	return f.starts[block+1] - 1
}

// cutAfter finds where the part that begins at from ends, and where the next one begins. A line
// break at the cut belongs to neither.
func (f flat) cutAfter(from int, fits func([]core.Block) bool) (to, next int) {
	fitsUpTo := func(end int) bool { return fits(f.slice(from, f.runeStart(end))) }
	room := min(len(f.text)-from, maxPartBytes)
	if from+room == len(f.text) && fitsUpTo(len(f.text)) {
		return len(f.text), len(f.text)
	}
	to = from + sort.Search(room, func(n int) bool { return !fitsUpTo(from + n + 1) })
	// Less text can need more markup, as when a cut turns a bare address into a link with words.
	for to = f.breakBefore(from, to); to > from && !fitsUpTo(to); {
		to = f.breakBefore(from, to-1)
	}
	if to == from {
		_, size := utf8.DecodeRuneInString(f.text[from:])
		to += size
	}
	if strings.HasPrefix(f.text[to:], "\n") {
		return to, to + 1
	}
	return to, to
}

// breakBefore prefers the end of a line, then of a word, then of a character as people see it.
func (f flat) breakBefore(from, limit int) int {
	limit = f.runeStart(limit)
	half := (from + limit) / 2
	if at := strings.LastIndexByte(f.text[half:limit+1], '\n'); at >= 0 {
		return half + at
	}
	if at := strings.LastIndexByte(f.text[half:limit], ' '); at >= 0 {
		return half + at + 1
	}
	if before, _ := f.characterAround(from, limit); before > from {
		return before
	}
	return limit
}

// tailStart finds where the last part that fits begins, at a line's start if there is one.
func (f flat) tailStart(fits func([]core.Block) bool) int {
	end := len(f.text)
	earliest := f.runeStart(max(0, end-maxPartBytes))
	fitsFrom := func(start int) bool { return fits(f.slice(f.runeStart(start), end)) }
	start := earliest + sort.Search(end-earliest, func(n int) bool { return fitsFrom(earliest + n) })
	for {
		if at := strings.IndexByte(f.text[start:(start+end)/2], '\n'); at >= 0 {
			start += at + 1
		} else {
			_, start = f.characterAround(earliest, start)
		}
		if start == end || fitsFrom(start) {
			return start
		}
	}
}

// characterAround gives the bounds of the grapheme cluster that holds the byte at offset.
func (f flat) characterAround(from, offset int) (start, end int) {
	start, end = from, from
	for state := -1; end <= offset && end < len(f.text); {
		var character string
		character, _, _, state = uniseg.FirstGraphemeClusterInString(f.text[end:], state)
		start, end = end, end+len(character)
	}
	return start, end
}

func (f flat) runeStart(offset int) int {
	for offset < len(f.text) && !utf8.RuneStart(f.text[offset]) {
		offset--
	}
	return offset
}
