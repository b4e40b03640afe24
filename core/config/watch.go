package config

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settleTime lets an editor finish saving before the file is read.
const settleTime = 250 * time.Millisecond

// Watch calls changed on SIGHUP, and when the config, the secrets file or a prompt file has been
// saved. The caller reloads from inside changed. Watch returns when ctx ends.
func Watch(ctx context.Context, live *Live, changed func()) {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	defer signal.Stop(hangups)

	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		slog.Warn("the config is reloaded only on SIGHUP", "cause", err)
		watcher = &fsnotify.Watcher{}
	} else {
		defer watcher.Close()
	}
	var files map[string]bool
	updateWatches := func() {
		if err == nil {
			files = watchFiles(watcher, live.Current())
		}
	}

	reload := func() {
		// A default config that is missing would load as an empty one, and drop every job.
		if _, err := os.Stat(live.Current().Path); err == nil {
			changed()
		}
		updateWatches()
	}

	var settled <-chan time.Time
	updateWatches()
	if savedSince(files, live.Current().readAt) {
		settled = time.After(settleTime)
	}
	for {
		select {
		case <-ctx.Done():
			return
		case event := <-watcher.Events:
			if files[filepath.Clean(event.Name)] && event.Op != fsnotify.Chmod {
				settled = time.After(settleTime)
			}
		case <-watcher.Errors:
			// Events were lost, and a save may have been among them.
			settled = time.After(settleTime)
		case <-settled:
			reload()
		case <-hangups:
			reload()
		}
	}
}

// savedSince reports whether any of the files was saved after the config was read, which the watch may
// have begun too late to see.
func savedSince(files map[string]bool, read time.Time) bool {
	// A file's time comes from a clock that lags by up to a tick.
	const tick = 10 * time.Millisecond
	for path := range files {
		if info, err := os.Stat(path); err == nil && !read.IsZero() && info.ModTime().After(read.Add(-tick)) {
			return true
		}
	}
	return false
}

// watchFiles watches folders, because editors replace a file rather than write to it. It returns
// the paths in them that matter, at both ends of any link.
func watchFiles(watcher *fsnotify.Watcher, config *Config) map[string]bool {
	files, folders := map[string]bool{}, map[string]bool{}
	for _, path := range append([]string{config.Path, config.SecretsFile()}, config.textFiles...) {
		files[path], folders[filepath.Dir(path)] = true, true
		if target, err := filepath.EvalSymlinks(path); err == nil {
			files[target], folders[filepath.Dir(target)] = true, true
		}
	}
	for folder := range folders {
		if err := watcher.Add(folder); err != nil && !os.IsNotExist(err) {
			slog.Warn("changes in a folder are picked up only on SIGHUP", "folder", folder, "cause", err)
		}
	}
	return files
}
