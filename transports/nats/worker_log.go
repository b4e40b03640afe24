package nats

import (
	"errors"
	"io/fs"
	"os"
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// logCopy is what the daemon has been sent of a run's log. The whole text is kept, and not just its length,
// because a log that grows long loses its middle.
type logCopy struct {
	mu       sync.Mutex
	sent     []byte
	modified time.Time
	// isClosed says that the run has ended, so a file at its log's path is an action's.
	isClosed bool
}

func (c *logCopy) close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.isClosed = true
}

// sendLog queues what has changed in a run's log. A log that cannot be sent never fails its run.
func (w *Worker) sendLog(run core.RunID, copied *logCopy) {
	copied.mu.Lock()
	defer copied.mu.Unlock()
	if copied.isClosed {
		return
	}
	if err := w.sendLogChange(run, copied); err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.Troubles.Record(logNotCopied(run, err))
	}
}

func (w *Worker) sendLogChange(run core.RunID, copied *logCopy) error {
	path := w.Live.Current().LogFile(run)
	info, err := os.Stat(path)
	if err != nil || info.Size() == int64(len(copied.sent)) && info.ModTime().Equal(copied.modified) {
		return err
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	same := 0
	for same < min(len(text), len(copied.sent)) && text[same] == copied.sent[same] {
		same++
	}
	change := logChange{Run: run, Offset: same, Data: text[same:]}
	if err := w.enqueue(workerMessage{Log: &change}); err != nil {
		return err
	}
	copied.sent, copied.modified = text, info.ModTime()
	return nil
}

// removeLog leaves the daemon's copy as the only one, which expires with its other logs.
func (w *Worker) removeLog(run core.RunID) {
	if err := os.Remove(w.Live.Current().LogFile(run)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		w.Troubles.Record(core.Say("trouble.cleanup").Because(err))
	}
}

func logNotCopied(run core.RunID, err error) core.Phrase {
	return core.Say("nats.log_not_copied").With("Run", run.String()).Because(err)
}
