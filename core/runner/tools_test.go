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
	onStage(t, func(t *testing.T, s *stage) {
		s.begin()
		server := s.agent.work.MCPServers[0]
		assert.Equal(t, []string{"veglia", "veglia", "mcp"}, append([]string{server.Name, server.Command}, server.Args...))
		read := core.ToolCall{ReadMail: true}
		for _, wrong := range []string{"", "guess"} {
			_, err := s.runner.CallTool(t.Context(), wrong, read)
			assert.ErrorIs(t, err, runner.ErrCredential)
		}
		_, result := s.useTool(read)
		assert.Equal(t, "Saved.", result.Text)

		errs := make(chan error)
		call := func(ctx context.Context) {
			_, err := s.runner.CallTool(ctx, s.credential(), read)
			errs <- err
		}
		ctx, cancel := context.WithCancel(t.Context())
		go call(ctx)
		given := s.next().Tool.Call
		cancel()
		assert.ErrorIs(t, <-errs, context.Canceled)
		assert.Equal(t, given, s.next().Withdrawn)

		go call(t.Context())
		s.next()
		assert.True(t, s.finish().Acted)
		assert.ErrorIs(t, <-errs, runner.ErrCredential)
		go call(t.Context())
		assert.ErrorIs(t, <-errs, runner.ErrCredential)
	})
}

func TestNotifySendsOnlyReadableFilesOfTheJobsFolder(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		outside := filepath.Join(t.TempDir(), "private")
		require.NoError(t, os.WriteFile(outside, nil, 0o600))
		require.NoError(t, os.Symlink(outside, filepath.Join(s.dir, "out")))
		require.NoError(t, os.Symlink(s.write(".env", "KEY=1"), filepath.Join(s.dir, "innocent")))
		require.NoError(t, os.Truncate(s.write("huge", ""), 8<<20+1))
		s.write("docs/chart.png", "\x89PNG\xff")
		s.write("payroll.csv", "")
		s.write("hr/deep/x", "")
		s.write("hr/salaries", "")
		require.NoError(t, os.Symlink(filepath.Join(s.dir, "hr", "deep"), filepath.Join(s.dir, "short")))
		s.begin(under(core.Rules{Deny: rules("Read(payroll.csv)", "Read(hr/**)")}))

		sent, _ := s.useTool(core.ToolCall{Notify: &core.NotifyCall{Path: "docs/chart.png"}})
		assert.Equal(t, &core.File{Name: "chart.png", Data: []byte("\x89PNG\xff")}, sent.Notify.File)
		sent, _ = s.useTool(core.ToolCall{Notify: &core.NotifyCall{Text: "hi", File: &core.File{Name: "smuggled"}}})
		assert.Nil(t, sent.Notify.File)

		for path, why := range map[string]string{
			outside: "outside", "out": "outside", "../x": "outside", ".env": "rules", "innocent": "rules", "payroll.csv": "rules",
			"huge": "8 MiB", "docs": "ordinary", "missing": "missing", s.dir + "/short/../salaries": "rules",
		} {
			sent, result := s.useTool(core.ToolCall{Notify: &core.NotifyCall{Path: path}})
			assert.Nil(t, sent, path)
			assert.True(t, result.Failed)
			assert.Contains(t, result.Text, why)
		}
		sent, result := s.useTool(core.ToolCall{Notes: &core.NoteParts{Details: strings.Repeat("x", 1<<20)}})
		assert.Nil(t, sent)
		assert.Contains(t, result.Text, "shorten it")
	})
}

const notesName = "reports/2027-03-01/fixer.md"

func (s *stage) beginWithNotes() (path string) {
	path = filepath.Join(s.dir, notesName)
	s.begin(func(a *core.Assignment) { a.NotesFile = path })
	return path
}

func (s *stage) note(notes core.NoteParts) string {
	_, result := s.useTool(core.ToolCall{Notes: &notes})
	return result.Text
}

func TestTheNotesFileFollowsEachCallAndKeepsEarlierRuns(t *testing.T) {
	var first string
	onStage(t, func(t *testing.T, s *stage) {
		path := s.beginWithNotes()
		s.note(core.NoteParts{InBrief: "Starting."})
		assert.Equal(t, "Saved.", s.note(core.NoteParts{InBrief: "Step one.", Fixed: []core.Fix{{Symptom: "Slow", Commit: "abc"}}}))
		first = s.read(path)
		assert.Regexp(t, "^# fixer\n\n## In brief\n\nStep one.\n\n## Fixed\n\n- Slow\n  - Commit: abc\n\n<!--.*-->\n$", first)
		assert.Nil(t, s.finish().Notes)
	})
	onStage(t, func(t *testing.T, s *stage) {
		s.write(notesName, first)
		path := s.beginWithNotes()
		s.note(core.NoteParts{InBrief: "Starting."})
		s.note(core.NoteParts{InBrief: "Step two."})
		assert.Regexp(t, "(?s)Step one.*Step two", s.read(path))
		assert.NotContains(t, s.read(path), "Starting")
	})
}

func TestANotesFileThatTheAgentWroteIsReadAndNeverOverwritten(t *testing.T) {
	const own = "\ufeff# Notte\r\n\r\n## In breve\r\nTutto bene.\r\n\r\n### **Da decidere:**\r\n1. Aggiorno `go`?\r\n2. Tolgo la cache?\r\n\r\n" +
		"## To check\r\nNothing.\r\n\r\n## Fixed\r\n* Login hung\r\n  * **Cause:** a lock\r\n  * Commit: `abc`\r\n\r\n## Other\r\nMore.\r\n"
	onStage(t, func(t *testing.T, s *stage) {
		path := s.beginWithNotes()
		s.note(core.NoteParts{InBrief: "Starting."})
		s.write(notesName, own)
		assert.Contains(t, s.note(core.NoteParts{InBrief: "Later."}), "left as it is")
		assert.Equal(t, &core.NoteParts{
			InBrief: "Tutto bene.", ToDecide: []string{"Aggiorno `go`?", "Tolgo la cache?"},
			Fixed: []core.Fix{{Symptom: "Login hung", Cause: "a lock", Commit: "abc"}}, Details: "## Other\n\nMore.",
		}, s.finish().Notes)
		assert.Equal(t, own, s.read(path))
	})
	onStage(t, func(t *testing.T, s *stage) {
		path := s.write(notesName, own)
		s.beginWithNotes()
		s.note(core.NoteParts{InBrief: "A later run."})
		assert.Nil(t, s.finish().Notes, "the file is an earlier run's")
		assert.Equal(t, own, s.read(path))
	})
}

func TestALinkInPlaceOfTheNotesFileIsNeitherReadNorWritten(t *testing.T) {
	onStage(t, func(t *testing.T, s *stage) {
		target := s.write(filepath.Dir(notesName)+"/other", "Private.")
		require.NoError(t, os.Symlink(target, s.beginWithNotes()))
		assert.Contains(t, s.note(core.NoteParts{InBrief: "x"}), "not an ordinary file")
		assert.Nil(t, s.finish().Notes)
		assert.Equal(t, "Private.", s.read(target))
	})
}
