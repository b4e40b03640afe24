package checkout

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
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
func (w *Watch) addFiles(facts *core.GitFacts, files map[string]fingerprint, seen activity) {
	modified, unsure := w.leftModified(files, seen)
	cleared := w.cleared(files)
	facts.Modified, facts.Unsure = modified[:min(len(modified), maxListed)], unsure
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
func (w *Watch) leftModified(files map[string]fingerprint, seen activity) (names []string, unsure bool) {
	for _, name := range slices.Sorted(maps.Keys(files)) {
		before, already := w.start.uncommitted[name]
		if already && before == files[name] || slices.Contains(seen.notesFiles, name) {
			continue
		}
		file := change{name: name}
		// A file that was moved or unpacked keeps a time from before the run, which does not say when it
		// changed.
		if modified := files[name].modified; !modified.Before(w.start.time.Add(-timeResolution(modified))) {
			file.at = modified
		}
		own, other := strongest(seen.own, file.claimOf), strongest(seen.others, file.claimOf)
		if own > noClaim && own >= other {
			names, unsure = append(names, name), unsure || own == other
		}
	}
	return names, unsure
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

// change is a file that changed during the run, at a time that is zero when it is not known.
type change struct {
	name string
	at   time.Time
}

func (c change) claimOf(span Span) claim {
	during := c.at.IsZero() || !c.at.Before(span.from.time.Add(-timeResolution(c.at))) && !c.at.After(span.to.time)
	switch {
	case slices.Contains(span.edits, c.name) && during:
		return named
	case slices.Contains(span.edits, c.name):
		// Something else has written it since: a formatter, or another run.
		return likely
	case span.fileTool || !during:
		return noClaim
	case strings.Contains(span.command, path.Base(c.name)):
		return likely
	}
	return possible
}

// timeResolution is how far a file's time can lag behind the clock: by a tick of the kernel's, or by
// two seconds on a file system that keeps no fractions.
func timeResolution(modified time.Time) time.Duration {
	if modified.Nanosecond() == 0 {
		return 2 * time.Second
	}
	return 20 * time.Millisecond
}
