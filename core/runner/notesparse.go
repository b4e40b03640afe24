package runner

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"

	"github.com/veglia-bot/veglia/core"
)

// notesSection is a heading and the blocks up to the next one.
type notesSection struct {
	// part is the part that the heading names or is below. It is empty for a heading of the agent's own.
	part notesLabel
	// title is the heading's words, unless it only names its part. source is the heading as it was written.
	title, source string
	blocks        []notesBlock
}

// notesBlock is a paragraph, a list or any other block of Markdown.
type notesBlock struct {
	source string
	// items are those of a list, without their marks.
	items []string
}

// parseNotes reads Markdown with the headings that notesMarkdown writes. Text before any heading adds to "In brief".
// A section with another heading becomes a thing to check, since the report never shows details, or else the "In brief"
// of notes that have none. Only placeholders and a title of one word are left out.
func parseNotes(markdown string) (notes core.NoteParts) {
	var brief, opening, detailed []string
	var others []notesSection
	for _, section := range sectionsOf([]byte(normalizeNotes(markdown))) {
		switch {
		case section.part == details:
			detailed = append(detailed, section.source, section.body())
		case section.part == inBrief:
			brief = append(brief, titled(section.title, section.body()))
		case section.part == toDecide:
			notes.ToDecide = append(notes.ToDecide, section.items()...)
		case section.part == toCheck:
			notes.ToCheck = append(notes.ToCheck, section.items()...)
		case section.part == fixed:
			notes.Fixed = append(notes.Fixed, section.fixes()...)
		case section.title == "":
			opening = append(opening, section.body())
		case section.body() == "":
			detailed = append(detailed, section.source)
		default:
			others = append(others, section)
		}
	}
	notes.InBrief = paragraphs(append(brief, opening...)...)
	for _, section := range others {
		if notes.InBrief == "" {
			notes.InBrief = section.body()
			detailed = append(detailed, section.source)
		} else {
			notes.ToCheck = append(notes.ToCheck, titled(section.title, section.body()))
		}
	}
	notes.Details = paragraphs(detailed...)
	return notes
}

// sectionsOf splits Markdown at its headings, and leaves out placeholders.
func sectionsOf(source []byte) []notesSection {
	blocksOnly := parser.NewParser(parser.WithBlockParsers(parser.DefaultBlockParsers()...))
	sections := []notesSection{{}}
	// part is the last part that a heading named, and partLevel that heading's level.
	var part notesLabel
	var partLevel int
	for node := blocksOnly.Parse(text.NewReader(source)).FirstChild(); node != nil; node = node.NextSibling() {
		written := sourceOf(node, source, len(source))
		heading, isHeading := node.(*ast.Heading)
		if !isHeading {
			current := &sections[len(sections)-1]
			if block := blockOf(node, source); part == details || !block.isEmpty() {
				current.blocks = append(current.blocks, block)
			}
			continue
		}
		title := strings.TrimSpace(string(heading.Lines().Value(source)))
		named, isPart := partNamed(title)
		switch {
		case isPart:
			part, partLevel = named, heading.Level
			sections = append(sections, notesSection{part: part})
		case part != "" && heading.Level > partLevel:
			sections = append(sections, notesSection{part: part, title: title, source: written})
		case heading.Level == 1 && len(sections) == 1 && len(sections[0].blocks) == 0:
			// This is the file's title. One word, such as the job's name, says nothing.
			if len(strings.Fields(title)) > 1 {
				sections = append(sections, notesSection{title: title, source: written})
			}
			sections = append(sections, notesSection{})
		default:
			part = ""
			sections = append(sections, notesSection{title: title, source: written})
		}
	}
	return sections
}

func blockOf(node ast.Node, source []byte) notesBlock {
	block := notesBlock{source: sourceOf(node, source, len(source))}
	if node.Kind() != ast.KindList {
		return block
	}
	block.items = []string{}
	for item := node.FirstChild(); item != nil; item = item.NextSibling() {
		marked := sourceOf(item, source, startOf(node.NextSibling(), source, len(source)))
		if afterMark := strings.IndexFunc(marked, unicode.IsSpace); afterMark > 0 {
			block.items = append(block.items, strings.TrimSpace(strings.TrimPrefix(marked[afterMark:], " [ ]")))
		}
	}
	block.items = slices.DeleteFunc(block.items, isPlaceholder)
	return block
}

func (b notesBlock) isEmpty() bool {
	return b.items != nil && len(b.items) == 0 || isPlaceholder(b.source)
}

// isPlaceholder reports whether a text only keeps a place in a skeleton of the notes.
func isPlaceholder(words string) bool {
	isComment := strings.HasPrefix(words, "<!--") && strings.Index(words, "-->") == len(words)-len("-->")
	return isComment || !strings.ContainsFunc(words, isMeaningful) ||
		len(words) < maxLine && labels()[bareWords(words)] == placeholders
}

func (s notesSection) body() string {
	sources := make([]string, len(s.blocks))
	for i, block := range s.blocks {
		sources[i] = block.source
	}
	return paragraphs(sources...)
}

// items gives each item of a list, and each other block, as one item. Words that introduce a list, as a heading or with
// a colon, go before each of its items. Any other heading is one item, with all that is below it.
func (s notesSection) items() (items []string) {
	if s.title != "" && (len(s.blocks) != 1 || s.blocks[0].items == nil || strings.HasSuffix(s.title, "?")) {
		return []string{titled(s.title, s.body())}
	}
	introduction := s.title
	for i, block := range s.blocks {
		beforeList := i+1 < len(s.blocks) && s.blocks[i+1].items != nil
		switch {
		case block.items != nil:
			for _, item := range block.items {
				items = append(items, titled(introduction, item))
			}
			introduction = ""
		case beforeList && strings.HasSuffix(block.source, ":") && len(block.source) <= maxLine:
			introduction = block.source
		default:
			items = append(items, block.source)
		}
	}
	return items
}

func (s notesSection) fixes() (fixes []core.Fix) {
	if s.title != "" {
		return []core.Fix{parseFix(s.title + "\n" + s.body())}
	}
	for _, item := range s.items() {
		fix := parseFix(item)
		if last := len(fixes) - 1; fix.Symptom == "" && last >= 0 && lacksPartsOf(fixes[last], fix) {
			// A cause or a commit that is not indented still belongs to the fix above it.
			above := &fixes[last]
			above.Cause, above.Commit = cmp.Or(above.Cause, fix.Cause), cmp.Or(above.Commit, fix.Commit)
			continue
		}
		fixes = append(fixes, fix)
	}
	return fixes
}

// lacksPartsOf reports whether a fix has room for the cause and the commit of another.
func lacksPartsOf(fix, other core.Fix) bool {
	return (fix.Cause == "" || other.Cause == "") && (fix.Commit == "" || other.Commit == "")
}

func parseFix(item string) core.Fix {
	var symptom, cause, commit []string
	for line := range strings.Lines(item) {
		label, value, found := strings.Cut(line, ":")
		switch {
		case found && labelOf(label) == fixCause:
			cause = append(cause, strings.Trim(value, "* \n"))
		case found && labelOf(label) == fixCommit:
			commit = append(commit, strings.Trim(value, "*` \n"))
		default:
			symptom = append(symptom, strings.TrimSpace(line))
		}
	}
	return core.Fix{Symptom: spaced(symptom...), Cause: spaced(cause...), Commit: spaced(commit...)}
}

// sourceOf gives a block's Markdown: its lines up to the next block or, if it is the last, up to the offset
// end.
func sourceOf(block ast.Node, source []byte, end int) string {
	end = startOf(block.NextSibling(), source, end)
	return strings.TrimSpace(string(source[min(startOf(block, source, end), end):end]))
}

// startOf is where a block's first line begins, or end when there is no such block.
func startOf(block ast.Node, source []byte, end int) int {
	if block == nil || block.Pos() < 0 {
		return end
	}
	return bytes.LastIndexByte(source[:min(block.Pos(), len(source))], '\n') + 1
}

// titled puts a title before some words, on their line.
func titled(title, words string) string {
	if title != "" && words != "" && !strings.ContainsAny(title[len(title)-1:], ":?!.") {
		title += ":"
	}
	return spaced(title, words)
}

func spaced(texts ...string) string { return joinPresent(texts, " ") }

func paragraphs(texts ...string) string { return joinPresent(texts, "\n\n") }

func joinPresent(texts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), separator)
}
