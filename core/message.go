package core

import "strings"

// Message is formatted text in no service's markup. Every string in it is literal: a transport
// escapes it, so text from agents can never become markup, a mention or a command.
type Message struct {
	Blocks  []Block    `json:"blocks,omitempty"`
	Buttons [][]Button `json:"buttons,omitempty"`
	Files   []File     `json:"files,omitempty"`
}

// BlockKind says how a block is formatted.
type BlockKind string

// The kinds of block. Each block begins on a new line.
const (
	Line    BlockKind = ""
	Heading BlockKind = "heading"
	Quote   BlockKind = "quote"
	// Preformatted keeps its spaces and line breaks, and ignores the styles of its spans.
	Preformatted BlockKind = "preformatted"
)

// Block is a line or several. A Line with no spans is an empty line.
type Block struct {
	Kind  BlockKind `json:"kind,omitempty"`
	Spans []Span    `json:"spans,omitempty"`
	// Language is the programming language of a preformatted block, for syntax colouring.
	Language string `json:"language,omitempty"`
	// HasButtons says that some of the message's buttons act on what this block says. It then stays in the chat
	// when a very long text becomes a file.
	HasButtons bool `json:"has_buttons,omitempty"`
}

// Style is a set of formats for a span.
type Style uint8

// The styles.
const (
	Bold Style = 1 << iota
	Italic
	Struck
	Code
	// Command marks Veglia's own commands, such as /help. No other text may be sent by a tap.
	Command
)

// Span is a stretch of text in one style.
type Span struct {
	Text  string `json:"text"`
	Style Style  `json:"style,omitempty"`
	// URL makes the span a link. It is http or https.
	URL string `json:"url,omitempty"`
}

// Plain is a span with no style.
func Plain(text string) Span { return Span{Text: text} }

// LineOf is a line of spans.
func LineOf(spans ...Span) Block { return Block{Spans: spans} }

// TextBlock is a block of one unstyled span.
func TextBlock(kind BlockKind, text string) Block {
	return Block{Kind: kind, Spans: []Span{Plain(text)}}
}

// Text is the block without formatting. A link's address follows its words.
func (b Block) Text() string {
	var text strings.Builder
	for _, span := range b.Spans {
		text.WriteString(span.Text)
		if span.URL != "" && span.URL != span.Text {
			text.WriteString(" (" + span.URL + ")")
		}
	}
	return text.String()
}

// Text is the message without formatting, buttons or files.
func (m Message) Text() string {
	lines := make([]string, len(m.Blocks))
	for i, block := range m.Blocks {
		lines[i] = block.Text()
	}
	return strings.Join(lines, "\n")
}

// File is a named file's content. A name that ends in .png is shown as a picture.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Tone colours a button where the service can.
type Tone string

// The tones.
const (
	Neutral  Tone = ""
	Positive Tone = "positive"
	Negative Tone = "negative"
)

// Button is a label and what pressing it means.
type Button struct {
	Label string `json:"label"`
	Tone  Tone   `json:"tone,omitempty"`
	Press Press  `json:"press"`
}
