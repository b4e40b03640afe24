package config

import (
	"bytes"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"

	"github.com/veglia-bot/veglia/core"
)

// textFile is a file's bytes, and the text that decodeText makes of them.
type textFile struct {
	data []byte
	text string
}

// with gives the bytes of another text. Each line that the two share keeps its own ending, and new lines get that of
// the file's first.
func (f textFile) with(text string) []byte {
	codec := unicode.UTF8
	switch {
	case bytes.HasPrefix(f.data, []byte("\xff\xfe")):
		codec = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(f.data, []byte("\xfe\xff")):
		codec = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case bytes.HasPrefix(f.data, []byte("\ufeff")):
		codec = unicode.UTF8BOM
	}
	// Neither direction can fail: decodeText has read the data, and the text is valid UTF-8.
	typed, _ := codec.NewDecoder().String(string(f.data))
	typedLines := lineWithEnding().FindAllString(typed, -1)
	old, lines := slices.Collect(strings.Lines(f.text)), slices.Collect(strings.Lines(text))
	head, tail := 0, 0
	for head < min(len(old), len(lines)) && old[head] == lines[head] {
		head++
	}
	for head+tail < min(len(old), len(lines)) && old[len(old)-1-tail] == lines[len(lines)-1-tail] {
		tail++
	}
	ending := "\n"
	if first := strings.IndexAny(typed, "\r\n"); first >= 0 {
		ending = typedLines[0][first:]
	}
	changed := strings.ReplaceAll(strings.Join(lines[head:len(lines)-tail], ""), "\n", ending)
	data, _ := codec.NewEncoder().String(
		strings.Join(typedLines[:head], "") + changed + strings.Join(typedLines[len(old)-tail:], ""))
	return []byte(data)
}

var lineWithEnding = core.LazyRegexp(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)
