package digest

import (
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/markdown"
)

// Lengths, in characters.
const (
	nameLength    = 40
	subjectLength = 60
	briefLength   = 160
	fullLength    = 700
	longestLink   = 1000
)

// lineBreak marks where a line ended, when a command or its output is put on one line.
const lineBreak = " ⏎ "

// plainText is the start of an agent's Markdown as one line that is safe to show.
func plainText(source string) string { return literal.Excerpt(markdown.Gist(source), fullLength) }

// colourPattern matches the terminal codes that set a colour or a style, and the two that programs print along
// with them: erase to the end of the line, and select the default character set.
var colourPattern = core.LazyRegexp(`\x1b\[[0-9;:]*[mK]|\x1b\(B`)

// withoutColours removes colour codes from a command's output. The report spells out every other control
// character, and these would bury the text.
func withoutColours(output string) string { return colourPattern().ReplaceAllString(output, "") }

// firstError is the first line of a failed command's output that names an error, since the lines after it are
// often only its consequences. With no such line it is the end of the output.
func firstError(output string) string {
	for line := range strings.Lines(output) {
		lower := strings.ToLower(line)
		if strings.Contains(lower, "error") || strings.Contains(lower, "fatal") || strings.Contains(lower, "fail") {
			return literal.Excerpt(line, fullLength)
		}
	}
	return lastLines(output)
}

// lastLines is as much of the end of a command's output as fits a line: its verdict is usually there.
func lastLines(output string) string {
	var kept []string
	room := briefLength
	for _, line := range slices.Backward(strings.Split(output, "\n")) {
		line = literal.Excerpt(line, fullLength)
		if line == "" {
			continue
		}
		room -= utf8.RuneCountInString(line + lineBreak)
		if room < 0 && len(kept) > 0 {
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

// maxLinks bounds the links of one line.
const maxLinks = 50

// withLinks adds to a line's links those that are new, as far as there is room.
func withLinks(links, more []string, room *allowance) []string {
	for _, link := range more {
		if len(links) < maxLinks && !slices.Contains(links, link) && room.take(len(link)) {
			// The copy lets go of the whole text that the link was found in.
			links = append(links, strings.Clone(link))
		}
	}
	return links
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

// fewNames is how many names someOf lists.
const fewNames = 3

// someOf lists the first few different names.
func someOf(names []string) string {
	names = slices.DeleteFunc(core.Unique(names), func(name string) bool { return name == "" })
	if len(names) > fewNames {
		return strings.Join(names[:fewNames], ", ") + ", …"
	}
	return strings.Join(names, ", ")
}
