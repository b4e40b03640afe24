package config

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

const (
	// settleTime lets an editor finish saving before the files are read.
	settleTime = 250 * time.Millisecond
	// doubtTime is how long files that may be half written must stay unchanged before they count.
	doubtTime = 5 * time.Second
	// longestWait bounds the wait for a file that stays open, or that keeps changing.
	longestWait = time.Minute
	// The files are also looked at every slowPoll, since some file systems send no events, and every quickPoll
	// while one of their folders cannot be watched.
	quickPoll = 2 * time.Second
	slowPoll  = 15 * time.Second
)

// Watch reads the config again on SIGHUP, and when it, the secrets file or a prompt file has been saved. It gives
// loaded the new config or the error, and loaded puts it in force. Watch returns when ctx ends.
func Watch(ctx context.Context, live *Live, loaded func(*Config, error)) {
	w := &watcher{live: live, loaded: loaded, hangups: make(chan os.Signal, 1)}
	signal.Notify(w.hangups, syscall.SIGHUP)
	defer signal.Stop(w.hangups)

	if notifier, err := fsnotify.NewWatcher(); err != nil {
		slog.Info("the config is polled for changes", "cause", err)
	} else {
		defer notifier.Close()
		w.addFolder, w.events, w.lost = notifier.Add, notifier.Events, notifier.Errors
	}
	w.run(ctx)
}

type watcher struct {
	live    *Live
	loaded  func(*Config, error)
	hangups chan os.Signal
	// addFolder, events and lost are nil when the system gives no events.
	addFolder func(string) error
	events    <-chan fsnotify.Event
	lost      <-chan error

	// files are the files as they were last seen, and paths are those that an event may name for them.
	files filesRead
	paths map[string]bool
	// firstChange and lastChange span the changes that have not been loaded. settled fires when to look at them.
	firstChange, lastChange time.Time
	settled, poll           <-chan time.Time
}

func (w *watcher) run(ctx context.Context) {
	current := w.live.Current()
	w.files = current.files
	w.watchFolders()
	if w.files.haveChanged() || w.savedSince(current.readAt) {
		w.noteChange()
	}
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-w.events:
			if w.paths[filepath.Clean(event.Name)] && (event.Op != fsnotify.Chmod || w.files.haveChanged()) {
				w.noteChange()
			}
		case <-w.lost:
			// A save may have been among the events that were lost.
			w.noteChange()
		case <-w.poll:
			w.watchFolders()
			if w.firstChange.IsZero() && w.files.haveChanged() {
				w.noteChange()
			}
		case <-w.settled:
			w.loadIfFinished()
		case <-w.hangups:
			w.deliver(w.live.Current().reload())
		}
	}
}

func (w *watcher) noteChange() {
	w.lastChange, w.settled = time.Now(), time.After(settleTime)
	if w.firstChange.IsZero() {
		w.firstChange = w.lastChange
	}
}

// loadIfFinished delivers the files unless their saving may still be under way. What is delivered is the very
// reading that was examined.
func (w *watcher) loadIfFinished() {
	current, isOverdue := w.live.Current(), time.Since(w.firstChange) >= longestWait
	if !isOverdue && w.files.areBeingWritten(current.files) {
		w.settled = time.After(settleTime)
		return
	}
	if w.files.haveChanged() {
		w.lastChange = time.Now()
	}
	next := current.reload()
	w.follow(next.files)
	inDoubt := next.files.seemCut(current.files) || next.err == nil && current.isReducedIn(next.config)
	switch {
	case isOverdue:
		w.deliver(next)
	case next.files.haveChanged(), next.files.areBeingWritten(current.files):
		w.noteChange()
	case inDoubt && time.Since(w.lastChange) < doubtTime:
		w.settled = time.After(doubtTime - time.Since(w.lastChange))
	default:
		w.deliver(next)
	}
}

func (w *watcher) deliver(next reading) {
	w.firstChange, w.settled = time.Time{}, nil
	w.loaded(next.config, next.err)
	w.follow(next.files)
	if w.files.haveChanged() {
		w.noteChange()
	}
}

// follow watches the files of the latest reading, and also those of the config in force, which a reading that failed
// may not have come to.
func (w *watcher) follow(files filesRead) {
	w.files = maps.Clone(files)
	for path := range w.live.Current().files {
		if _, isKnown := files[path]; !isKnown {
			w.files[path] = fileRead{stamp: stampOf(path)}
		}
	}
	w.watchFolders()
}

// watchFolders watches the folders of the files, at both ends of any link, because editors replace a file rather
// than write to it. It also sets the time of the next poll.
func (w *watcher) watchFolders() {
	w.paths = map[string]bool{}
	folders := map[string]bool{}
	for path := range w.files {
		w.paths[path], folders[filepath.Dir(path)] = true, true
		if target, err := filepath.EvalSymlinks(path); err == nil {
			w.paths[target], folders[filepath.Dir(target)] = true, true
		}
	}
	period := slowPoll
	for folder := range folders {
		w.paths[folder] = true
		if w.addFolder == nil || w.addFolder(folder) != nil {
			period = quickPoll
		}
	}
	w.poll = time.After(period)
}

// savedSince reports whether a file was saved so near the time of its reading that a second save could have left
// the same stamp.
func (w *watcher) savedSince(read time.Time) bool {
	// A file's time comes from a clock that lags by up to a tick.
	const tick = 10 * time.Millisecond
	for _, file := range w.files {
		if info := file.stamp.info; info != nil && !read.IsZero() && info.ModTime().After(read.Add(-tick)) {
			return true
		}
	}
	return false
}
