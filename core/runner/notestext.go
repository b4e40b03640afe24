package runner

import (
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/veglia-bot/veglia/core"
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
	// placeholders lists what agents write where they have nothing to say, or nothing yet.
	placeholders notesLabel = "placeholders"
)

// parts are the labels that are headings.
var parts = []notesLabel{inBrief, toDecide, toCheck, fixed, details}

func (l notesLabel) in(language locales.Printer) string {
	return language.Say(core.Say("runner.notes_" + string(l)))
}

// labels has the words of every label in every language, as bareWords gives them.
var labels = sync.OnceValue(func() map[string]notesLabel {
	all := map[string]notesLabel{}
	for _, code := range locales.Languages() {
		language := locales.For(core.Preferences{Language: code})
		for _, label := range append([]notesLabel{fixCause, fixCommit, placeholders}, parts...) {
			for words := range strings.SplitSeq(label.in(language), ",") {
				all[bareWords(words)] = label
			}
		}
	}
	return all
})

// labelOf gives the label that some words are, whatever the marks and numbers around them. It is empty for others.
func labelOf(words string) notesLabel {
	if len(words) > maxLine {
		return ""
	}
	return labels()[bareWords(strings.TrimFunc(words, func(char rune) bool { return !unicode.IsLetter(char) }))]
}

// partNamed gives the part of the notes that a heading stands for.
func partNamed(heading string) (notesLabel, bool) {
	label := labelOf(heading)
	return label, slices.Contains(parts, label)
}

func notesMarkdown(job string, notes core.NoteParts, language locales.Printer) string {
	return "# " + job + "\n\n" + NotesText(notes, language)
}

// NotesText gives notes as Markdown, under headings in a language.
func NotesText(notes core.NoteParts, language locales.Printer) (file string) {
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
