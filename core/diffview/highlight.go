package diffview

import (
	"cmp"
	"strings"
	"sync"
	"time"

	"github.com/alecthomas/chroma/v3"
	"github.com/alecthomas/chroma/v3/lexers"
)

const (
	// maxLineLength is the most bytes in a line that is highlighted. A longer one is data or minified code.
	maxLineLength = 1000
	// matchTimeout ends a pattern that backtracks. Its clock ticks ten times a second, so it can take 0.2 s more.
	matchTimeout = 50 * time.Millisecond
)

var limitMatches = sync.OnceFunc(func() { chroma.MatchTimeout = matchTimeout })

// Highlighter finds the tokens of lines, for as long as its time lasts. One serves all the files of a page.
type Highlighter struct{ left time.Duration }

// NewHighlighter gives one that works for about so long in all. Loading a language, which happens once in a process,
// does not count.
func NewHighlighter(limit time.Duration) *Highlighter {
	limitMatches()
	return &Highlighter{left: limit}
}

// Highlight sets the Tokens of a file's lines, or of a Part's. Lines stay plain if they have over 1,000 bytes, if the
// file's name shows no known language, and once the time is used up. It reports false in that last case.
func (h *Highlighter) Highlight(file File) bool {
	if file.Unparsed || len(file.Hunks) == 0 || cmp.Or(file.NewMode, file.OldMode) >= Symlink {
		return true
	}
	if h.left <= 0 {
		return false
	}
	began := time.Now()
	lexer := lexers.Match(file.Path)
	h.left -= time.Since(began)
	if lexer == nil {
		return true
	}
	// Tokenising nothing loads the language.
	if _, err := lexer.Tokenise(""); err != nil {
		return true
	}
	deadline := time.Now().Add(h.left)
	defer func() { h.left = time.Until(deadline) }()
	for _, hunk := range file.Hunks {
		// Each side is read as a text of its own, since a comment or a string may be open on only one of them.
		if !highlightSide(lexer, hunk, Added, deadline) || !highlightSide(lexer, hunk, Removed, deadline) {
			return false
		}
	}
	return true
}

// highlightSide reads the context with the lines of one kind, and reports whether there was time. The context gets its
// tokens from the new side.
func highlightSide(lexer chroma.Lexer, hunk Hunk, kind Kind, deadline time.Time) bool {
	var text strings.Builder
	var lines []*Line
	wanted := 0
	for i := range hunk.Lines {
		line := &hunk.Lines[i]
		if line.Kind != kind && line.Kind != Context || len(line.Text) > maxLineLength {
			continue
		}
		text.WriteString(line.Text + "\n")
		if lines = append(lines, line); line.Kind == kind || kind == Added {
			wanted = len(lines)
		}
	}
	if wanted == 0 {
		return true
	}
	tokens, inTime := tokenise(lexer, text.String(), deadline)
	for i, line := range lines[:min(wanted, len(tokens))] {
		// The text is never left to a lexer, which may drop or change some of it.
		if (line.Kind == kind || kind == Added) && spell(tokens[i], line.Text) {
			line.Tokens = tokens[i]
		}
	}
	return inTime
}

// tokenise gives the tokens of each line that it reaches.
func tokenise(lexer chroma.Lexer, text string, deadline time.Time) (lines [][]Token, inTime bool) {
	// Chroma panics on a fault in a language's rules.
	defer func() {
		if recover() != nil {
			inTime = time.Now().Before(deadline)
		}
	}()
	tokens, err := lexer.Tokenise(text)
	if err != nil {
		return nil, true
	}
	var line []Token
	for token := range tokens {
		if !time.Now().Before(deadline) {
			return lines, false
		}
		for piece := range strings.Lines(token.Value) {
			piece, endsLine := strings.CutSuffix(piece, "\n")
			if line = appendToken(line, Token{classOf(token.Type), piece}); endsLine {
				lines, line = append(lines, line), nil
			}
		}
	}
	return append(lines, line), true
}

// appendToken joins a token to the one before, if that has the same class.
func appendToken(line []Token, token Token) []Token {
	if token.Text == "" {
		return line
	}
	if last := len(line) - 1; last >= 0 && line[last].Class == token.Class {
		line[last].Text += token.Text
		return line
	}
	return append(line, token)
}

// spell reports whether there are tokens, and they make up a text.
func spell(tokens []Token, text string) bool {
	for _, token := range tokens {
		var matches bool
		if text, matches = strings.CutPrefix(text, token.Text); !matches {
			return false
		}
	}
	return text == "" && len(tokens) > 0
}

func classOf(token chroma.TokenType) Class {
	switch token {
	case chroma.KeywordType, chroma.NameClass, chroma.NameException:
		return Type
	case chroma.NameFunction, chroma.NameFunctionMagic, chroma.NameBuiltin, chroma.NameTag, chroma.NameAttribute,
		chroma.NameDecorator, chroma.GenericHeading, chroma.GenericSubheading:
		return Name
	case chroma.OperatorWord, chroma.CommentPreproc:
		return Keyword
	case chroma.CommentPreprocFile:
		return String
	}
	switch {
	case token.InCategory(chroma.Keyword):
		return Keyword
	case token.InCategory(chroma.Comment):
		return Comment
	case token.InSubCategory(chroma.LiteralString):
		return String
	case token.InSubCategory(chroma.LiteralNumber):
		return Number
	}
	return Plain
}
