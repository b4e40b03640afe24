package runner

import (
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/printed"
	"github.com/veglia-bot/veglia/core/runlog"
)

// maxEntry bounds one text in a log, and how much of an unfinished line of output waits for the rest.
const maxEntry = 64 << 10

// runLog is what the owner reads of a run. A log that cannot be written never fails the run.
type runLog struct {
	secrets secrets

	mu sync.Mutex
	// file is nil once the log is closed or has failed.
	file *runlog.File
	zone *time.Location
	// failure is why the log could not be made, or ends early.
	failure error
	// unwritten is the end of the agent's output, which may be half a line or half a secret.
	unwritten string
}

func (l *runLog) open(path string, zone *time.Location) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.zone = zone
	l.file, l.failure = runlog.Create(path)
}

// reopen is open for a log that goes on after its run's end.
func (l *runLog) reopen(path string, zone *time.Location) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.zone = zone
	l.file, l.failure = runlog.Reopen(path)
}

// close gives the error that cost the run its log, or a part of it.
func (l *runLog) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.writeOutput(l.unwritten)
	l.closeFile(nil)
	return l.failure
}

// action logs a verdict.
func (l *runLog) action(verdict runlog.Verdict, action core.Action, facts ...runlog.Fact) {
	l.record(runlog.ActionRecord(verdict, action, facts...))
}

// entry writes an entry that has no facts. Package runlog lists the labels.
func (l *runLog) entry(label, text string) { l.record(runlog.Record{Label: label, Text: text}) }

// record writes an entry. Output that is still unwritten goes first, to keep the order, unless it may end in the
// beginning of a secret.
func (l *runLog) record(record runlog.Record) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unwritten != "" && l.secrets.partialSecretLength(l.unwritten) == 0 {
		l.writeOutput(l.unwritten)
		l.unwritten = ""
	}
	l.write(record)
}

// output writes whole lines, and holds back whatever the next chunk could turn into a secret.
func (l *runLog) output(chunk string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := l.unwritten + chunk
	cut := strings.LastIndexByte(text, '\n') + 1
	if len(text)-cut > maxEntry {
		cut = len(text)
	}
	ready := l.secrets.mask(text[:cut])
	safe := len(ready) - l.secrets.partialSecretLength(ready)
	l.writeOutput(ready[:safe])
	l.unwritten = strings.Clone(ready[safe:] + text[cut:])
}

func (l *runLog) writeOutput(text string) { l.write(runlog.Record{Label: "output", Text: text}) }

func (l *runLog) write(record runlog.Record) {
	if record.Text == "" || l.file == nil {
		return
	}
	record.Text, record.Tool = l.safe(record.Text), l.safe(record.Tool)
	for i, fact := range record.Facts {
		record.Facts[i].Value = l.safe(fact.Value)
	}
	if err := l.file.Append(time.Now().In(l.zone), record); err != nil {
		l.closeFile(err)
	}
}

func (l *runLog) safe(text string) string {
	return strings.TrimSuffix(literal.Prose(l.secrets.clip(printed.WithoutColours(text), maxEntry)), "\n")
}

func (l *runLog) closeFile(cause error) {
	if l.file != nil {
		l.failure, l.file = errors.Join(cause, l.file.Close()), nil
	}
}
