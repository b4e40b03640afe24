package preflight

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/copies"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// copies says which jobs of this machine could not get their private copy, or could not push from it. A missing folder
// is left to folders, and the branch and the remote of a job that opens pull requests to forges.
func (c Checks) copies(ctx context.Context) (findings []Finding) {
	for _, job := range c.jobs {
		if !job.Copy.Private || !paths.Exists(job.Dir) {
			continue
		}
		if job.Copy.Land != core.LandPR {
			if _, err := c.findStart(ctx, job); err != nil {
				findings = append(findings, ofJob("copy", Failed, job, config.PhraseOf(err)))
			}
		}
		for _, entry := range job.Copy.Borrow {
			if !matchesAFile(job.Dir, entry) {
				missing := core.Say("copies.borrow_missing").With("Path", entry).With("Dir", job.Dir)
				findings = append(findings, ofJob("copy", Warning, job, missing))
			}
		}
	}
	return findings
}

// findStart fails if the job needs a copy or a remote that it cannot have. The start is zero for a job that works in
// its own folder.
func (c Checks) findStart(ctx context.Context, job *core.Job) (copies.Start, error) {
	start, err := c.starts.of(branchIn{job.Dir, job.Copy.Branch}, func() (copies.Start, error) {
		return copies.FindStart(ctx, copies.Spec{Dir: job.Dir, Settings: job.Copy, Environ: c.ownersEnviron()})
	})
	switch publishes := job.Copy.Land == core.LandPush || job.Copy.Land == core.LandPR; {
	case errors.Is(err, copies.ErrInPlace) && job.Copy.IsRequired:
		return start, core.Say("runner.copy_required").With("Dir", job.Dir)
	case errors.Is(err, copies.ErrInPlace):
		return start, nil
	case err == nil && publishes && start.Remote == "":
		return start, core.Say("doctor.no_remote").With("Dir", job.Dir)
	}
	return start, err
}

// starts has git asked once for each branch, however many jobs and checks need it.
type starts struct {
	mu    sync.Mutex
	found map[branchIn]func() (copies.Start, error)
}

type branchIn struct{ dir, branch string }

func newStarts() *starts { return &starts{found: map[branchIn]func() (copies.Start, error){}} }

func (s *starts) of(key branchIn, find func() (copies.Start, error)) (copies.Start, error) {
	s.mu.Lock()
	if s.found[key] == nil {
		s.found[key] = sync.OnceValues(find)
	}
	find = s.found[key]
	s.mu.Unlock()
	return find()
}

// matchesAFile takes a path or a pattern from a folder.
func matchesAFile(dir, entry string) bool {
	if paths.HasEntry(filepath.Join(dir, entry)) {
		return true
	}
	fixed, pattern := doublestar.SplitPattern(entry)
	// A pattern that is malformed matches nothing.
	found, _ := doublestar.Glob(os.DirFS(filepath.Join(dir, fixed)), pattern, doublestar.WithNoFollow())
	return len(found) > 0
}
