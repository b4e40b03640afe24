package checkout

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/veglia-bot/veglia/core"
)

// fingerprint changes when a file does. It is zero for one that has been deleted.
type fingerprint struct {
	size     int64
	mode     os.FileMode
	modified time.Time
}

func (w *Watch) uncommitted(ctx context.Context) (map[string]fingerprint, error) {
	names, err := w.repo.Uncommitted(ctx)
	files := make(map[string]fingerprint, len(names))
	for _, name := range names {
		files[name] = fingerprint{}
		if info, err := os.Lstat(filepath.Join(w.repo.Root, name)); err == nil {
			files[name] = fingerprint{info.Size(), info.Mode(), info.ModTime().UTC()}
		}
	}
	return files, err
}

// addFiles gives facts what the run did to uncommitted files. files are those that the checkout has now.
func (w *Watch) addFiles(facts *core.GitFacts, files map[string]fingerprint) {
	modified := w.leftModified(files)
	cleared := w.cleared(files)
	facts.Modified, facts.Unsure = modified[:min(len(modified), maxListed)], w.isShared && len(modified) > 0
	facts.Cleared = cleared[:min(len(cleared), maxListed)]
	if max(len(files), len(w.start.uncommitted)) <= maxListed {
		return
	}
	facts.FileCounts = &core.FileCounts{Modified: len(modified), Cleared: len(cleared), InCheckout: len(files)}
	for _, name := range modified {
		if _, already := w.start.uncommitted[name]; !already {
			facts.FileCounts.Added++
		}
	}
}

// leftModified lists the uncommitted files that the run changed.
func (w *Watch) leftModified(files map[string]fingerprint) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		before, already := w.start.uncommitted[name]
		if already && before == files[name] || slices.Contains(w.notesFiles, name) {
			continue
		}
		// A file that was moved or unpacked keeps a time from before the run, which does not say when it changed.
		at := files[name].modified
		if at.Before(w.start.time.Add(-timeResolution(at))) {
			at = time.Time{}
		}
		if slices.ContainsFunc(w.spans, func(span *Span) bool { return span.mayHaveChanged(name, at) }) {
			names = append(names, name)
		}
	}
	return names
}

// cleared lists the files that were uncommitted at the start, and are not among files.
func (w *Watch) cleared(files map[string]fingerprint) (names []string) {
	for _, name := range slices.Sorted(maps.Keys(w.start.uncommitted)) {
		if _, still := files[name]; !still {
			names = append(names, name)
		}
	}
	return names
}

// mayHaveChanged reports whether an action could have changed a file, at a time that is zero when it is not known.
func (s *Span) mayHaveChanged(name string, at time.Time) bool {
	during := at.IsZero() || !at.Before(s.from.time.Add(-timeResolution(at))) && !at.After(s.to.time)
	return slices.Contains(s.edits, name) || during && !s.fileTool
}

// timeResolution is how far a file's time can lag behind the clock: by a tick of the kernel's, or by
// two seconds on a file system that keeps no fractions.
func timeResolution(modified time.Time) time.Duration {
	if modified.Nanosecond() == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}
