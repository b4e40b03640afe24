package runner

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
	"github.com/veglia-bot/veglia/core/printed"
)

const (
	// maxEntry bounds one entry of a log, and how much of an unfinished line of output waits for the rest.
	maxEntry = 64 << 10
	// logMargin indents an entry's later lines. It is as wide as the time and the label, so that nothing an
	// agent prints can look like an entry of its own.
	logMargin = "                 "
)

// runLog is what the owner reads of a run. A log that cannot be written never fails the run.
type runLog struct {
	secrets secrets

	mu sync.Mutex
	// file is nil once the log is closed or has failed.
	file *boundedFile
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
	l.file, l.failure = openBounded(path, os.O_TRUNC)
}

// reopen is open for a log that goes on after its run's end.
func (l *runLog) reopen(path string, zone *time.Location) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.zone = zone
	l.file, l.failure = openBounded(path, 0)
}

// close gives the error that cost the run its log, or a part of it.
func (l *runLog) close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write("output", l.unwritten)
	l.closeFile(nil)
	return l.failure
}

// action logs a verdict, with its reason if there is one.
func (l *runLog) action(verdict string, action core.Action, reason string) {
	text := describe(action)
	if reason != "" {
		text += "\n(" + reason + ")"
	}
	l.entry(verdict, text)
}

// entry writes a labelled entry. Output that is still unwritten goes first, to keep the order, unless it may
// end in the beginning of a secret.
func (l *runLog) entry(label, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.unwritten != "" && l.secrets.partialSecretLength(l.unwritten) == 0 {
		l.write("output", l.unwritten)
		l.unwritten = ""
	}
	l.write(label, text)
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
	l.write("output", ready[:safe])
	l.unwritten = strings.Clone(ready[safe:] + text[cut:])
}

func (l *runLog) write(label, text string) {
	if text == "" || l.file == nil {
		return
	}
	text = strings.TrimSuffix(literal.Prose(l.secrets.clip(printed.WithoutColours(text), maxEntry)), "\n")
	entry := fmt.Sprintf("%s %-7s %s\n", time.Now().In(l.zone).Format(time.TimeOnly), label, indent(text, logMargin))
	if err := l.file.append(entry); err != nil {
		l.closeFile(err)
	}
}

func (l *runLog) closeFile(cause error) {
	if l.file != nil {
		l.failure, l.file = errors.Join(cause, l.file.Close()), nil
	}
}
