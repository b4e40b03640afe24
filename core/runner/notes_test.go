package runner_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestASkeletonInTheNotesFileLeavesWhatTheToolWasGiven(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.beginWithNotes()
		h.write(notesName, "# fixer\n## In brief\n(in progress)\n## To decide\n- TBD\n## To check\n- The form.\n")
		h.note(core.NoteParts{InBrief: "Mended.", ToDecide: []string{"Ship it?"}})
		end := h.finish()
		want := core.NoteParts{InBrief: "Mended.", ToDecide: []string{"Ship it?"}, ToCheck: []string{"The form."}}
		assert.Equal(t, &want, end.Notes)
		assert.Empty(t, end.Troubles)
	})
}

func TestAFileThatIsWrittenAfterACallAddsToIt(t *testing.T) {
	for name, rewrite := range map[string]func(old string) string{
		"replaced": func(string) string { return "## In brief\nLater.\n## To decide\n- B?\n" },
		"added to": func(old string) string { return old + "- B?\n\n## In brief\nLater.\n" },
		"edited":   func(old string) string { return strings.Replace(old, "First.", "Later.", 1) + "- B?" },
	} {
		t.Run(name, func(t *testing.T) {
			withFakeAgent(t, func(t *testing.T, h *harness) {
				path := h.beginWithNotes()
				h.note(core.NoteParts{InBrief: "First.", ToDecide: []string{"A?"}})
				h.write(notesName, rewrite(h.read(path)))
				want := core.NoteParts{InBrief: "Later.\n\nFirst.", ToDecide: []string{"A?", "B?"}}
				assert.Equal(t, &want, h.finish().Notes)
			})
		})
	}
}

func TestALaterStepIsCreditedWithTheLinesThatItAddsToTheFile(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.write(notesName, "## In brief\nStep one.\n## To decide\n- A?\n## To check\n- X")
		h.beginWithNotes()
		h.write(notesName, "## In brief\nStep one.\n## To decide\n- A?\n- B?\n## To check\n- X\n- Y\n")
		assert.Equal(t, &core.NoteParts{ToDecide: []string{"B?"}, ToCheck: []string{"Y"}}, h.finish().Notes)
	})
}

func TestAFileThatACrashLeftUnreadIsReadByTheRunThatResumes(t *testing.T) {
	for age, want := range map[time.Duration]*core.NoteParts{time.Minute: {InBrief: "Half."}, -time.Minute: nil} {
		withFakeAgent(t, func(t *testing.T, h *harness) {
			path, began := h.write(notesName, "Half."), time.Now()
			require.NoError(t, os.Chtimes(path, began, began.Add(age)))
			h.begin(func(a *core.Assignment) { a.NotesFile, a.NotesUnreadSince = path, began })
			assert.Equal(t, want, h.finish().Notes)
		})
	}
}

func TestACallKeepsThePartsThatItLeavesOutAndSaysWhatItRemoves(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		h.note(core.NoteParts{InBrief: "First.", ToDecide: []string{"A?"}, ToCheck: []string{"The form."}})
		sent, result := h.useTool(core.ToolCall{Notes: &core.NoteParts{InBrief: "Later.", ToCheck: []string{}}})
		assert.Equal(t, &core.NoteParts{InBrief: "Later.", ToDecide: []string{"A?"}}, sent.Notes)
		assert.Contains(t, result.Text, "to_decide stays")
		assert.Regexp(t, "(?s)removed from to_check.*The form", result.Text)
		assert.Contains(t, h.log(), "The form.")
	})
}

func TestNotesThatTheEngineNeverAnsweredComeWithTheEnding(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		notes := core.NoteParts{InBrief: "Half."}
		go func() { _, _ = h.runner.CallTool(t.Context(), h.credential(), core.ToolCall{Notes: &notes}) }()
		require.NotNil(t, h.next().Tool)
		h.stop()
		assert.Equal(t, &notes, h.end().Notes)
	})
}

func TestNotesPastALimitAreCutAndThatIsSaid(t *testing.T) {
	questions := func(count int) (file string) {
		for i := range count {
			file += fmt.Sprintf("- Question %d?\n", i+1)
		}
		return "## To decide\n" + file
	}
	long := "## Details\n" + strings.Repeat("A line of a log.\n", 20_000)
	for name, c := range map[string]struct {
		file      string
		decisions int
		trouble   string
	}{
		"21 decisions": {questions(21), 21, "1 decision more than the 20"},
		"long details": {long + questions(3) + long, 3, "cut to fit 128 KiB"},
		"long lists":   {"## To check\n" + strings.Repeat("a", 200_000) + "\n" + questions(2), 2, "cut to fit 128 KiB"},
		"a huge file":  {questions(1) + "## Details\n" + strings.Repeat("x", 2<<20), 1, "only the first 1 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			withFakeAgent(t, func(t *testing.T, h *harness) {
				h.beginWithNotes()
				h.write(notesName, "## In brief\nFine.\n"+c.file)
				end := h.finish()
				assert.Equal(t, "Fine.", end.Notes.InBrief)
				assert.Len(t, end.Notes.ToDecide, c.decisions)
				assert.Less(t, len(fmt.Sprint(end.Notes)), 129<<10)
				assert.Contains(t, troublesOf(end), c.trouble)
			})
		})
	}
}

func TestACallThatIsTooLongIsCutAndTheAgentCanPutThatRight(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		notes := core.NoteParts{ToDecide: []string{"A?"}, Details: strings.Repeat("x", 1<<20)}
		sent, result := h.useTool(core.ToolCall{Notes: &notes})
		assert.Equal(t, notes.ToDecide, sent.Notes.ToDecide)
		assert.Less(t, len(sent.Notes.Details), 128<<10)
		assert.Contains(t, result.Text, "cut to 128 KiB")
		h.note(core.NoteParts{Details: "Short."})
		assert.Empty(t, h.finish().Troubles)
	})
}

func TestANotesFileThatCannotBeUsedIsATrouble(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.write("reports", "A file is in the folder's place.")
		h.beginWithNotes()
		h.note(core.NoteParts{InBrief: "Fine."})
		assert.Contains(t, troublesOf(h.finish()), "saved, but not written to")
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		require.NoError(t, os.MkdirAll(h.beginWithNotes(), 0o700))
		assert.Regexp(t, "was not read: .*not an ordinary file", troublesOf(h.finish()))
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin(withRules(core.Rules{Deny: rules("Read(reports/**)")}), func(a *core.Assignment) {
			a.NotesFile = filepath.Join(h.dir, notesName)
		})
		h.write(notesName, "Private.")
		end := h.finish()
		assert.Nil(t, end.Notes)
		assert.Contains(t, troublesOf(end), "rules do not let it be read")
	})
}
