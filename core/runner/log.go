package runner

import (
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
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
	// unsaid and unprinted are the unfinished ends of the agent's two streams.
	unsaid    string
	unprinted string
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
	l.write("says", l.unsaid)
	l.write("output", l.unprinted)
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

func (l *runLog) entry(label, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush("says", &l.unsaid)
	l.flush("output", &l.unprinted)
	l.write(label, text)
}

func (l *runLog) said(chunk string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush("output", &l.unprinted)
	l.stream("says", &l.unsaid, chunk)
}

func (l *runLog) output(chunk string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.flush("says", &l.unsaid)
	l.stream("output", &l.unprinted, chunk)
}

// stream writes whole lines, and holds back whatever the next chunk could turn into a secret.
func (l *runLog) stream(label string, held *string, chunk string) {
	text := *held + chunk
	cut := strings.LastIndexByte(text, '\n') + 1
	if len(text)-cut > maxEntry {
		cut = len(text)
	}
	ready := l.secrets.mask(text[:cut])
	safe := len(ready) - l.secrets.unfinished(ready)
	l.write(label, ready[:safe])
	*held = strings.Clone(ready[safe:] + text[cut:])
}

// flush writes an unfinished line ahead of another kind of entry, unless it may end in a secret.
func (l *runLog) flush(label string, held *string) {
	if *held != "" && l.secrets.unfinished(*held) == 0 {
		l.write(label, *held)
		*held = ""
	}
}

func (l *runLog) write(label, text string) {
	if text == "" || l.file == nil {
		return
	}
	if strings.Contains(text, "\x1b") {
		text = colours().ReplaceAllString(text, "")
	}
	text = strings.TrimSuffix(inert(l.secrets.clip(text, maxEntry)), "\n")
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
