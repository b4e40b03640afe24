package runner_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner"
)

func TestACredentialIsGoodOnlyWhileItsRunLives(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.begin()
		server := h.agent.work.MCPServers[0]
		nameAndCommand := append([]string{server.Name, server.Command}, server.Args...)
		assert.Equal(t, []string{"veglia", "veglia", "mcp"}, nameAndCommand)
		read := core.ToolCall{ReadMail: true}
		for _, wrong := range []string{"", "guess"} {
			_, err := h.runner.CallTool(t.Context(), wrong, read)
			assert.ErrorIs(t, err, runner.ErrCredential)
		}
		_, result := h.useTool(read)
		assert.Equal(t, "Saved.", result.Text)

		errs := make(chan error)
		call := func(ctx context.Context) {
			_, err := h.runner.CallTool(ctx, h.credential(), read)
			errs <- err
		}
		ctx, cancel := context.WithCancel(t.Context())
		go call(ctx)
		given := h.next().Tool.Call
		cancel()
		assert.ErrorIs(t, <-errs, context.Canceled)
		assert.Equal(t, given, h.next().Withdrawn)

		go call(t.Context())
		h.next()
		assert.True(t, h.finish().Acted)
		assert.ErrorIs(t, <-errs, runner.ErrCredential)
		go call(t.Context())
		assert.ErrorIs(t, <-errs, runner.ErrCredential)
	})
}

func TestNotifySendsOnlyReadableFilesOfTheJobsFolder(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		outside := filepath.Join(t.TempDir(), "private")
		require.NoError(t, os.WriteFile(outside, nil, 0o600))
		require.NoError(t, os.Symlink(outside, filepath.Join(h.dir, "out")))
		require.NoError(t, os.Symlink(h.write(".env", "KEY=1"), filepath.Join(h.dir, "innocent")))
		require.NoError(t, os.Truncate(h.write("huge", ""), 8<<20+1))
		h.write("docs/chart.png", "\x89PNG\xff")
		h.write("payroll.csv", "")
		h.write("hr/deep/x", "")
		h.write("hr/salaries", "")
		require.NoError(t, os.Symlink(filepath.Join(h.dir, "hr", "deep"), filepath.Join(h.dir, "short")))
		h.begin(withRules(core.Rules{Deny: rules("Read(payroll.csv)", "Read(hr/**)")}))

		sent, _ := h.useTool(core.ToolCall{Notify: &core.NotifyCall{Path: "docs/chart.png"}})
		assert.Equal(t, &core.File{Name: "chart.png", Data: []byte("\x89PNG\xff")}, sent.Notify.File)
		sent, _ = h.useTool(core.ToolCall{Notify: &core.NotifyCall{Text: "hi", File: &core.File{Name: "smuggled"}}})
		assert.Nil(t, sent.Notify.File)

		for path, why := range map[string]string{
			outside: "outside", "out": "outside", "../x": "outside",
			".env": "rules", "innocent": "rules", "payroll.csv": "rules",
			"huge": "8 MiB", "docs": "ordinary", "missing": "missing", h.dir + "/short/../salaries": "rules",
		} {
			sent, result := h.useTool(core.ToolCall{Notify: &core.NotifyCall{Path: path}})
			assert.Nil(t, sent, path)
			assert.True(t, result.Failed)
			assert.Contains(t, result.Text, why)
		}
		sent, result := h.useTool(core.ToolCall{Notify: &core.NotifyCall{Text: strings.Repeat("x", 1<<20)}})
		assert.Nil(t, sent)
		assert.Contains(t, result.Text, "shorten it")
	})
}

const notesName = "reports/2027-03-01/fixer.md"

func (h *harness) beginWithNotes() (path string) {
	path = filepath.Join(h.dir, notesName)
	h.begin(func(a *core.Assignment) { a.NotesFile = path })
	return path
}

func (h *harness) note(notes core.NoteParts) string {
	_, result := h.useTool(core.ToolCall{Notes: &notes})
	return result.Text
}

func TestTheNotesFileFollowsEachCallAndKeepsEarlierRuns(t *testing.T) {
	var first string
	withFakeAgent(t, func(t *testing.T, h *harness) {
		path := h.beginWithNotes()
		h.note(core.NoteParts{InBrief: "Starting."})
		notes := core.NoteParts{InBrief: "Step one.", Fixed: []core.Fix{{Symptom: "Slow", Commit: "abc"}}}
		assert.Equal(t, "Saved.", h.note(notes))
		first = h.read(path)
		want := "^# fixer\n\n## In brief\n\nStep one.\n\n## Fixed\n\n- Slow\n  - Commit: abc\n\n<!--.*-->\n$"
		assert.Regexp(t, want, first)
		assert.Nil(t, h.finish().Notes)
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		h.write(notesName, first)
		path := h.beginWithNotes()
		h.note(core.NoteParts{InBrief: "Starting."})
		h.note(core.NoteParts{InBrief: "Step two."})
		assert.Regexp(t, "(?s)Step one.*Step two", h.read(path))
		assert.NotContains(t, h.read(path), "Starting")
	})
}

func TestANotesFileThatTheAgentWroteIsReadAndNeverOverwritten(t *testing.T) {
	const own = "\ufeff# Notte\r\n\r\n## In breve\r\nTutto bene.\r\n\r\n" +
		"### **Da decidere:**\r\n1. Aggiorno `go`?\r\n2. Tolgo la cache?\r\n\r\n" +
		"## To check\r\nNothing.\r\n\r\n" +
		"## Fixed\r\n* Login hung\r\n  * **Cause:** a lock\r\n  * Commit: `abc`\r\n\r\n## Other\r\nMore.\r\n"
	withFakeAgent(t, func(t *testing.T, h *harness) {
		path := h.beginWithNotes()
		h.note(core.NoteParts{InBrief: "Starting."})
		h.write(notesName, own)
		assert.Contains(t, h.note(core.NoteParts{InBrief: "Later."}), "left as it is")
		assert.Equal(t, &core.NoteParts{
			InBrief: "Later.\n\nTutto bene.", ToDecide: []string{"Aggiorno `go`?", "Tolgo la cache?"},
			Fixed:   []core.Fix{{Symptom: "Login hung", Cause: "a lock", Commit: "abc"}},
			ToCheck: []string{"Other: More."},
		}, h.finish().Notes)
		assert.Equal(t, own, h.read(path))
	})
	withFakeAgent(t, func(t *testing.T, h *harness) {
		path := h.write(notesName, own)
		h.beginWithNotes()
		h.note(core.NoteParts{InBrief: "A later run."})
		assert.Nil(t, h.finish().Notes, "the file is an earlier run's")
		assert.Equal(t, own, h.read(path))
	})
}

func TestALinkInPlaceOfTheNotesFileIsNeitherReadNorWritten(t *testing.T) {
	withFakeAgent(t, func(t *testing.T, h *harness) {
		target := h.write(filepath.Dir(notesName)+"/other", "Private.")
		require.NoError(t, os.Symlink(target, h.beginWithNotes()))
		assert.Contains(t, h.note(core.NoteParts{InBrief: "x"}), "not an ordinary file")
		assert.Nil(t, h.finish().Notes)
		assert.Equal(t, "Private.", h.read(target))
	})
}
