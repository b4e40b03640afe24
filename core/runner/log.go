package runner

import (
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/literal"
)

const (
	// maxEntry bounds one entry of a log, and how much of an unfinished line is held back.
	maxEntry = 64 << 10
	// logMargin is as wide as an entry's time and label, so no text can pass for an entry.
	logMargin = "                 "
)

// colours matches the escape sequences with which programs style their output.
var colours = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("\x1b\\[[0-9;?]*[A-Za-z]") })

// runLog is what the owner reads of a run. A log that cannot be written never fails the run.
type runLog struct {
	secrets secrets

	mu sync.Mutex
	// file is nil once the log is closed or has failed.
	file *boundedFile
	zone *time.Location
	// held is the unfinished end of the agent's output.
	held string
}

func (l *runLog) open(path string, zone *time.Location) {
	l.mu.Lock()
	defer l.mu.Unlock()
	file, err := createBounded(path)
	if err != nil {
		slog.Warn("a run goes without a log", "error", err)
	}
	l.file, l.zone = file, zone
}

func (l *runLog) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.write("output", l.held)
	l.drop()
}

// action logs a verdict, with its reason if there is one.
func (l *runLog) action(verdict string, action core.Action, reason string) {
	text := describe(action)
	if reason != "" {
		text += "\n(" + reason + ")"
	}
	l.entry(verdict, text)
}

// entry follows all the output so far, unless that may end in the beginning of a secret.
func (l *runLog) entry(label, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.held != "" && l.secrets.unfinished(l.held) == 0 {
		l.write("output", l.held)
		l.held = ""
	}
	l.write(label, text)
}

// output writes whole lines, and holds back whatever the next chunk could turn into a secret.
func (l *runLog) output(chunk string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	text := l.held + chunk
	cut := strings.LastIndexByte(text, '\n') + 1
	if len(text)-cut > maxEntry {
		cut = len(text)
	}
	ready := l.secrets.mask(text[:cut])
	safe := len(ready) - l.secrets.unfinished(ready)
	l.write("output", ready[:safe])
	l.held = strings.Clone(ready[safe:] + text[cut:])
}

func (l *runLog) write(label, text string) {
	if text == "" || l.file == nil {
		return
	}
	if strings.Contains(text, "\x1b") {
		text = colours().ReplaceAllString(text, "")
	}
	text = strings.TrimSuffix(literal.Prose(l.secrets.clip(text, maxEntry)), "\n")
	entry := fmt.Sprintf("%s %-7s %s\n", time.Now().In(l.zone).Format(time.TimeOnly), label, indent(text, logMargin))
	if err := l.file.append(entry); err != nil {
		slog.Warn("a run's log ends early", "error", err)
		l.drop()
	}
}

func (l *runLog) drop() {
	if l.file != nil {
		_ = l.file.Close() // Every write has been checked.
		l.file = nil
	}
}
