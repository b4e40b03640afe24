package runner

import (
	"bytes"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/locales"
)

// notesLabel names a part of a notes file. Its words are in the message "runner.notes_" + label.
type notesLabel string

const (
	inBrief   notesLabel = "in_brief"
	toDecide  notesLabel = "to_decide"
	toCheck   notesLabel = "to_check"
	fixed     notesLabel = "fixed"
	details   notesLabel = "details"
	fixCause  notesLabel = "cause"
	fixCommit notesLabel = "commit"
	// nothing and none are what agents write under a heading for which they have no item.
	nothing notesLabel = "nothing"
	none    notesLabel = "none"
)

func (l notesLabel) in(language locales.Printer) string {
	return language.Say(core.Say("runner.notes_" + string(l)))
}

// is reports whether some words are this label in any language, ignoring case and the punctuation around them.
func (l notesLabel) is(words string) bool {
	words = strings.TrimFunc(words, func(char rune) bool { return !unicode.IsLetter(char) })
	return slices.ContainsFunc(locales.Languages(), func(code string) bool {
		return strings.EqualFold(words, l.in(locales.For(core.Preferences{Language: code})))
	})
}

func notesMarkdown(job string, notes core.NoteParts, language locales.Printer) string {
	fixes := make([]string, len(notes.Fixed))
	for i, fix := range notes.Fixed {
		fixes[i] = fix.Symptom
		if fix.Cause != "" {
			fixes[i] += "\n- " + fixCause.in(language) + ": " + fix.Cause
		}
		if fix.Commit != "" {
			fixes[i] += "\n- " + fixCommit.in(language) + ": " + fix.Commit
		}
	}
	file := "# " + job + "\n\n"
	add := func(heading notesLabel, body string) {
		if body != "" {
			file += "## " + heading.in(language) + "\n\n" + body + "\n\n"
		}
	}
	add(inBrief, notes.InBrief)
	add(toDecide, bullets(notes.ToDecide))
	add(toCheck, bullets(notes.ToCheck))
	add(fixed, bullets(fixes))
	add(details, notes.Details)
	return file
}

func bullets(items []string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = "- " + indent(item, "  ")
	}
	return strings.Join(lines, "\n")
}

// parseNotes reads Markdown with the headings that notesMarkdown writes. The first paragraph before any of them
// is taken as "In brief", and everything under an unknown heading as details.
func parseNotes(markdown string) (notes core.NoteParts) {
	source := []byte(strings.TrimPrefix(literal.Prose(markdown), "\ufeff"))
	var section notesLabel
	var opening string
	document := goldmark.DefaultParser().Parse(text.NewReader(source))
	for block := document.FirstChild(); block != nil; block = block.NextSibling() {
		body := sourceOf(block, source, len(source))
		if heading, ok := block.(*ast.Heading); ok {
			if known, found := sectionNamed(body); found {
				section = known
				continue
			}
			if section == "" && heading.Level == 1 {
				continue
			}
			section = details
		}
		switch {
		case strings.HasPrefix(body, checksumPrefix), block.Kind() == ast.KindThematicBreak && section != details:
		case section == inBrief:
			notes.InBrief = paragraphs(notes.InBrief, body)
		case section == toDecide:
			notes.ToDecide = append(notes.ToDecide, itemsOf(block, source)...)
		case section == toCheck:
			notes.ToCheck = append(notes.ToCheck, itemsOf(block, source)...)
		case section == fixed:
			for _, item := range itemsOf(block, source) {
				notes.Fixed = append(notes.Fixed, parseFix(item))
			}
		case section == "" && opening == "":
			opening = body
		default:
			notes.Details = paragraphs(notes.Details, body)
		}
	}
	notes.InBrief = paragraphs(opening, notes.InBrief)
	return notes
}

func sectionNamed(heading string) (notesLabel, bool) {
	for _, section := range []notesLabel{inBrief, toDecide, toCheck, fixed, details} {
		if section.is(heading) {
			return section, true
		}
	}
	return "", false
}

func parseFix(item string) (fix core.Fix) {
	var symptom []string
	for line := range strings.Lines(item) {
		label, value, found := strings.Cut(line, ":")
		switch {
		case found && fixCause.is(label):
			fix.Cause = strings.Trim(value, "* \n")
		case found && fixCommit.is(label):
			fix.Commit = strings.Trim(value, "*` \n")
		default:
			symptom = append(symptom, strings.TrimSpace(line))
		}
	}
	fix.Symptom = strings.Join(symptom, " ")
	return fix
}

// itemsOf gives a list's items without their marks, and any other block as one item.
func itemsOf(block ast.Node, source []byte) []string {
	items := []string{sourceOf(block, source, len(source))}
	if block.Kind() == ast.KindList {
		items = nil
		for item := block.FirstChild(); item != nil; item = item.NextSibling() {
			marked := sourceOf(item, source, startOf(block.NextSibling(), source, len(source)))
			if afterMark := strings.IndexFunc(marked, unicode.IsSpace); afterMark > 0 {
				items = append(items, strings.TrimSpace(marked[afterMark:]))
			}
		}
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" || nothing.is(item) || none.is(item) })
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

func paragraphs(first, second string) string { return strings.TrimSpace(first + "\n\n" + second) }
