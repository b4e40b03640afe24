package digest

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

// Lengths, in characters.
const (
	nameLength    = 40
	subjectLength = 60
	briefWords    = 160
	fullWords     = 700
	longestLink   = 1000
)

// lineBreak stands for one, in text whose lines matter.
const lineBreak = " ⏎ "

var markdown = sync.OnceValue(func() parser.Parser {
	return goldmark.New(goldmark.WithExtensions(extension.Table, extension.Linkify)).Parser()
})

// plainWords is the start of an agent's Markdown as one line, without marks and blocks of code.
func plainWords(source string) string {
	data := []byte(literal.Head(source, 4*fullWords))
	var words strings.Builder
	_ = ast.Walk(markdown().Parse(text.NewReader(data)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			words.WriteString(wordsOf(node, data))
		} else if node.Type() == ast.TypeBlock && node.HasChildren() && node.FirstChild().Type() == ast.TypeInline {
			words.WriteString(closing(node, words.String()))
		}
		return ast.WalkContinue, nil
	})
	if plain := strings.TrimRight(literal.Excerpt(words.String(), fullWords), ";:"); plain != "" {
		return plain
	}
	return literal.Excerpt(strings.ReplaceAll(source, "```", ""), fullWords)
}

func wordsOf(node ast.Node, source []byte) string {
	switch node := node.(type) {
	case *ast.Text:
		value := node.Value(source)
		if !node.IsRaw() {
			value = util.UnescapePunctuations(util.ResolveEntityNames(value))
		}
		if node.SoftLineBreak() || node.HardLineBreak() {
			return string(value) + " "
		}
		return string(value)
	case *ast.AutoLink:
		return string(node.Label(source))
	case *ast.RawHTML:
		return string(node.Segments.Value(source))
	}
	return ""
}

// closing is the punctuation that keeps a block apart from the next, once they share a line.
func closing(block ast.Node, words string) string {
	switch {
	case words == "" || strings.ContainsRune(".!?:; ", rune(words[len(words)-1])):
		return " "
	case block.Kind() == ast.KindHeading:
		return ": "
	}
	return "; "
}

// complaint is the first line of a failed command's output that names an error. The lines after it
// are often only its consequences. With no such line it is the end of the output.
func complaint(output string) string {
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		if slices.ContainsFunc([]string{"error", "fatal", "fail"}, func(word string) bool { return strings.Contains(lower, word) }) {
			return literal.Excerpt(line, fullWords)
		}
	}
	return lastLines(output)
}

// lastLines is as much of the end of a command's output as fits a line: its verdict is usually there.
func lastLines(output string) string {
	var kept []string
	room := briefWords
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		line = literal.Excerpt(line, fullWords)
		if line == "" {
			continue
		}
		if room -= utf8.RuneCountInString(line + lineBreak); room < 0 && len(kept) > 0 {
			break
		}
		kept = slices.Insert(kept, 0, line)
	}
	return strings.Join(kept, lineBreak)
}

// linkPattern allows one level of brackets, and no punctuation at the end.
var linkPattern = sync.OnceValue(func() *regexp.Regexp {
	const inside = `[^\s\pC\pZ<>"()\[\]“”«»…` + "`" + `]`
	const last = `[^\s\pC\pZ<>"()\[\]“”«»….,;:!?'*_` + "`" + `]`
	const bracketed = `\(` + inside + `*\)`
	return regexp.MustCompile(`https?://(?:` + inside + `|` + bracketed + `)*(?:` + last + `|` + bracketed + `)`)
})

// linksIn finds the web addresses in texts, however they are marked up.
func linksIn(texts ...string) (links []string) {
	for _, words := range texts {
		for _, link := range linkPattern().FindAllString(words, -1) {
			if isLink(link) {
				links = append(links, link)
			}
		}
	}
	return core.Unique(links)
}

func isLink(match string) bool {
	address, err := url.Parse(match)
	return err == nil && address.Host != "" && len(match) <= longestLink
}

// linkLabel names a link by its host and the end of its path, never by an agent's words.
func linkLabel(link string) string {
	address, _ := url.Parse(link)
	host := strings.TrimPrefix(address.Host, "www.")
	segments := strings.FieldsFunc(address.EscapedPath(), func(r rune) bool { return r == '/' })
	if len(segments) > 2 {
		segments = append([]string{"…"}, segments[len(segments)-2:]...)
	}
	if len(segments) == 0 {
		return host
	}
	return host + "/" + literal.Excerpt(strings.Join(segments, "/"), nameLength)
}

// someOf lists the first few different names.
func someOf(names []string) string {
	const few = 3
	names = slices.DeleteFunc(core.Unique(names), func(name string) bool { return name == "" })
	if len(names) > few {
		return strings.Join(names[:few], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}
