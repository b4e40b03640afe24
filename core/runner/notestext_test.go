package runner

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/locales"
)

func TestNotesSurviveTheirFileInEveryLanguage(t *testing.T) {
	notes := core.NoteParts{
		InBrief: "One.\n\nTwo.", ToDecide: []string{"A?", "B?"}, ToCheck: []string{"https://example.org/a_b"},
		Fixed:   []core.Fix{{Symptom: "Slow: very", Cause: "a lock", Commit: "abc"}, {Symptom: "Typo"}},
		Details: "- a\n- b\n\n```sh\n# To decide\nmake\n```\n\n---\n\nEnd.",
	}
	for _, language := range locales.Languages() {
		file := notesMarkdown("job", notes, locales.For(core.Preferences{Language: language}))
		assert.Equal(t, notes, parseNotes(decodeNotes(withChecksum(file))))
	}
}

func TestNotesWithNoKnownHeadingStillSaySomething(t *testing.T) {
	notes := parseNotes("# Night\n\nAll green.\n\nRan it twice.\n")
	assert.Equal(t, core.NoteParts{InBrief: "All green.\n\nRan it twice."}, notes)
}

func FuzzParseNotes(f *testing.F) {
	f.Add("# a\n## Fixed\n- x\n  - Cause: y\n-\n\n> q\n\n```\n```\n## To check\n<div>\n\n[a]: b\nTitle\n===\n#")
	f.Fuzz(func(t *testing.T, markdown string) {
		for _, item := range parseNotes(markdown).ToDecide {
			assert.NotEmpty(t, item)
		}
	})
}
