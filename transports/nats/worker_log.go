package nats

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// logCopy is what the daemon has been sent of a run's log. A log that grows long loses its middle,
// so more than its end can change.
type logCopy struct {
	mu       sync.Mutex
	sent     []byte
	modified time.Time
}

// sendLog dispatches what has changed. A log that cannot be sent never fails its run.
func (w *Worker) sendLog(run core.RunID, known *logCopy) {
	known.mu.Lock()
	defer known.mu.Unlock()
	if err := w.sendLogChange(run, known); err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("a run's log could not be sent", "run", run, "error", err)
	}
}

func (w *Worker) sendLogChange(run core.RunID, known *logCopy) error {
	path := w.Live.Current().LogFile(run)
	info, err := os.Stat(path)
	if err != nil || info.Size() == int64(len(known.sent)) && info.ModTime().Equal(known.modified) {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	same := 0
	for same < min(len(text), len(known.sent)) && text[same] == known.sent[same] {
		same++
	}
	if err := w.enqueue(workerMessage{Log: &logChange{Run: run, Offset: same, Data: text[same:]}}); err != nil {
		return err
	}
	known.sent, known.modified = text, info.ModTime()
	return nil
}

// removeLog leaves the daemon's copy as the only one, which expires with its other logs.
func (w *Worker) removeLog(run core.RunID) {
	if err := os.Remove(w.Live.Current().LogFile(run)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		slog.Warn("a log that was sent could not be removed", "error", err)
	}
}
