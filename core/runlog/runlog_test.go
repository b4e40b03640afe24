package runlog_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runlog"
)

var began = time.Date(2027, time.March, 1, 22, 59, 50, 0, time.UTC)

// writer writes a log in a zone that is an hour ahead of UTC.
type writer struct {
	testing.TB
	file *runlog.File
	path string
	now  time.Time
}

func newWriter(t testing.TB) *writer {
	path := filepath.Join(t.TempDir(), "logs", "1.log")
	file, err := runlog.Create(path)
	require.NoError(t, err)
	w := &writer{t, file, path, began.In(time.FixedZone("", 3600))}
	t.Cleanup(func() { require.NoError(t, w.file.Close()) })
	return w
}

func (w *writer) reopen() {
	require.NoError(w, w.file.Close())
	file, err := runlog.Reopen(w.path)
	require.NoError(w, err)
	w.file = file
}

func (w *writer) record(record runlog.Record) { require.NoError(w, w.file.Append(w.now, record)) }

func (w *writer) entry(label, text string) { w.record(runlog.Record{Label: label, Text: text}) }

func (w *writer) read(wanted runlog.Range, isComplete bool) ([]runlog.Entry, runlog.Position) {
	log, err := runlog.Read(w.path)
	require.NoError(w, err)
	return log.Entries(wanted, began, isComplete)
}

// all gives a page that has every entry, without offsets.
func (w *writer) all() []runlog.Entry {
	entries, position := w.read(runlog.Range{Limit: 10_000}, true)
	require.False(w, position.HasEarlier || position.HasLater)
	for i := range entries {
		entries[i].Offset = 0
	}
	return entries
}

func bash(command string) core.Action { return core.Action{Tool: core.ToolBash, Command: command} }

func TestALogReadsBackAsItsEntries(t *testing.T) {
	w, commit, later := newWriter(t), strings.Repeat("ab", 20), began.Add(50*time.Hour)
	w.entry("setup", "npm ci")
	w.entry("output", "added 3 packages")
	w.entry("says", "Two\n\n  lines")
	w.entry("output", "a warning")
	w.record(runlog.ActionRecord(runlog.Allowed, bash("ls"), runlog.Rule("Bash(ls)"), runlog.Rule("")))
	w.entry("output", "a")
	w.entry("output", "b")
	w.record(runlog.ActionRecord(runlog.Refused, core.Action{Tool: "Read", Paths: []string{"x"}}, runlog.Why("a\nb")))
	w.entry("output", "Refused")
	w.record(runlog.ChildRecord(7, "helper"))
	w.entry("wait", "for its children")
	w.now = later.In(time.FixedZone("", -5*3600))
	w.record(runlog.ActionRecord(runlog.Allowed, bash("rm x"), runlog.Request(3), runlog.By(runlog.ByJudge)))
	w.entry("crossing", "reached example.com")
	w.entry("end", "failed it broke")
	w.reopen()
	w.entry("verify", "make")
	w.entry("verify", "failed on "+commit)
	w.entry("new", "thing")
	assert.Equal(t, []runlog.Entry{
		{At: began, Kind: runlog.Setup, Text: "npm ci", Output: "added 3 packages"},
		{At: began, Kind: runlog.Said, Text: "Two\n\n  lines"},
		{At: began, Kind: runlog.Output, Output: "a warning"},
		{
			At: began, Kind: runlog.Action, Verdict: runlog.Allowed, Tool: "Bash", Text: "ls", Output: "a\nb",
			Rules: []string{"Bash(ls)"},
		},
		{At: began, Kind: runlog.Action, Verdict: runlog.Refused, Tool: "Read", Text: "x", Reason: "a\nb"},
		{At: began, Kind: runlog.Output, Output: "Refused"},
		{At: began, Kind: runlog.Child, Text: "helper", Child: 7},
		{At: began, Kind: runlog.Wait, Text: "for its children", Until: later},
		{
			At: later, Kind: runlog.Action, Verdict: runlog.Allowed, Tool: "Bash", Text: "rm x",
			By: runlog.ByJudge, Call: 3,
		},
		{At: later, Kind: runlog.Crossing, Text: "reached example.com"},
		{At: later, Kind: runlog.End, Status: core.RunFailed, Text: "it broke"},
		{At: later, Kind: runlog.Verify, Text: "make"},
		{At: later, Kind: runlog.Verified, Status: core.RunFailed, Text: commit},
		{At: later, Kind: runlog.Other, Text: "new thing"},
	}, w.all())
}

func TestNoTextForgesAnEntryOrAFact(t *testing.T) {
	pieces := []string{
		"\n", "\n", " ", "         ", "00:00:00 allow   x", "by      owner", "request 1", "date    1999-01-01 +00:00",
		"tool    Read", "(by the judge)", "Read", "mcp__veglia__notes", "é",
		"[… 5 bytes in the middle of this log were left out, up to 1999-01-01 +00:00 …]",
	}
	random, w := rand.New(rand.NewPCG(1, 2)), newWriter(t)
	text := func() (text string) {
		for range 1 + random.IntN(6) {
			text += pieces[random.IntN(len(pieces))]
		}
		return text
	}
	var want []runlog.Entry
	for range 300 {
		said, command, reason, output := text(), text(), text(), text()
		w.entry("says", said)
		w.record(runlog.ActionRecord(runlog.Allowed, bash(command), runlog.Why(reason)))
		w.entry("output", output)
		want = append(want, runlog.Entry{At: began, Kind: runlog.Said, Text: said}, runlog.Entry{
			At: began, Kind: runlog.Action, Verdict: runlog.Allowed, Tool: "Bash", Text: command, Reason: reason,
			Output: output,
		})
	}
	assert.Equal(t, want, w.all())
}

func TestALogOfAnEarlierReleaseIsDatedFromItsRunAndItsRemarksStayText(t *testing.T) {
	w := newWriter(t)
	require.NoError(t, os.WriteFile(w.path, []byte(`23:59:51 allow   git push
                 (by an answer)

[… the middle of this log was left out …]
                 the end of some output
00:00:10 allow   Read a.go
00:00:11 end     done
`), 0o600))
	at := func(seconds time.Duration) time.Time { return began.Add(seconds * time.Second) }
	assert.Equal(t, []runlog.Entry{
		{At: at(1), Kind: runlog.Action, Verdict: runlog.Allowed, Tool: "Bash", Text: "git push\n(by an answer)"},
		{At: at(1), Kind: runlog.Gap},
		{At: at(20), Kind: runlog.Action, Verdict: runlog.Allowed, Tool: "Read", Text: "a.go"},
		{At: at(21), Kind: runlog.End, Status: core.RunDone},
	}, w.all())
}

func TestAFollowerMissesNothingWhenTheLogLosesItsMiddle(t *testing.T) {
	w, padding := newWriter(t), strings.Repeat("\n"+strings.Repeat("x", 999), 20)
	var followed []runlog.Entry
	var position runlog.Position
	var plain strings.Builder
	var plainNext int64
	const count = 260
	for i := range count {
		w.now = w.now.Add(5 * time.Hour)
		w.entry("says", fmt.Sprint(i, padding))
		if i%20 != 19 {
			continue
		}
		for w.reopen(); ; {
			var entries []runlog.Entry
			entries, position = w.read(runlog.Range{From: position.Next}, false)
			if followed = append(followed, entries...); !position.HasLater {
				break
			}
		}
		log, err := runlog.Read(w.path)
		require.NoError(t, err)
		var text string
		text, plainNext = log.Lines(plainNext, false)
		plain.WriteString(text)
	}
	require.Len(t, followed, count)
	for i, entry := range followed {
		require.Equal(t, fmt.Sprint(i, padding), entry.Text)
		require.Equal(t, began.Add(time.Duration(i+1)*5*time.Hour), entry.At)
		require.True(t, strings.HasPrefix(plain.String()[entry.Offset+17:], fmt.Sprint(i, "\n")))
	}

	var kept []runlog.Entry
	for position = (runlog.Position{HasEarlier: true}); position.HasEarlier; {
		var entries []runlog.Entry
		entries, position = w.read(runlog.Range{FromEnd: true, Before: position.Start, Limit: 7}, true)
		kept = append(entries, kept...)
	}
	gap := slices.IndexFunc(kept, func(entry runlog.Entry) bool { return entry.Kind == runlog.Gap })
	require.Positive(t, gap)
	assert.Less(t, len(kept), count/2)
	assert.Equal(t, followed[:gap], kept[:gap])
	assert.Equal(t, followed[count-len(kept[gap+1:]):], kept[gap+1:])

	late, _ := w.read(runlog.Range{From: followed[gap+3].Offset, Limit: 2}, true)
	assert.Equal(t, kept[gap:gap+2], late, "a reader that fell behind is told of the gap")
}

func TestAnEntryThatIsHalfWrittenWaitsAndOneThatWasCutShortHidesNoOther(t *testing.T) {
	w := newWriter(t)
	const log = "23:59:50 says    Hello\n23:59:50 allow   ls\n         by      own"
	require.NoError(t, os.WriteFile(w.path, []byte(log), 0o600))
	entries, position := w.read(runlog.Range{}, false)
	assert.Len(t, entries, 1)
	assert.Equal(t, runlog.Position{Next: 23}, position)
	w.reopen()
	w.entry("change", "land 1: done")
	assert.Equal(t, runlog.Change, w.all()[2].Kind)
}

func TestAnyFileCanBeRead(t *testing.T) {
	pieces := []string{
		"\n", "\n", "00:00:00 ", "         ", "date ", "allow", "[… ", "99", " …]\n", "\xff", "\x1b", "\r",
	}
	random, w := rand.New(rand.NewPCG(3, 4)), newWriter(t)
	for range 1000 {
		var text []byte
		for range random.IntN(20) {
			text = append(text, pieces[random.IntN(len(pieces))]...)
		}
		require.NoError(t, os.WriteFile(w.path, text, 0o600))
		wanted := runlog.Range{From: random.Int64N(60) - 30, Before: random.Int64N(150) - 5}
		wanted.FromEnd = random.IntN(2) == 0
		entries, _ := w.read(wanted, random.IntN(2) == 0)
		for _, entry := range entries {
			require.NotRegexp(t, "[\x1b\r\ufffd]", entry.Text+entry.Output, "%q", text)
		}
	}
}

func BenchmarkALogOf2MiB(b *testing.B) {
	w := newWriter(b)
	for range 9400 {
		w.record(runlog.ActionRecord(runlog.Allowed, bash("go test ./..."), runlog.Rule("Bash(go test:*)")))
		w.entry("output", strings.Repeat("ok  example.com/project/package 0.01s\n", 2)+strings.Repeat("-", 33))
	}
	info, err := os.Stat(w.path)
	require.NoError(b, err)
	require.Greater(b, info.Size(), int64(2<<20))
	for name, wanted := range map[string]runlog.Range{"Start": {}, "End": {FromEnd: true}} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				entries, _ := w.read(wanted, true)
				require.Len(b, entries, 200)
			}
		})
	}
}
