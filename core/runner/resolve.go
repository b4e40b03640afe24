package runner

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/config"
	"github.com/veglia-bot/veglia/core/system/git"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// findProfile looks a profile up in this machine's config, and checks that a run may use it here.
func (r *run) findProfile(name string) (core.Profile, error) {
	profile, found := r.config.Agents[name]
	worker := r.config.Worker
	switch {
	case !found:
		return profile, failed(core.Say("runner.no_profile").With("Agent", name))
	case worker != nil && !slices.Contains(worker.Agents, name):
		return profile, failed(core.Say("runner.worker_profile").With("Agent", name))
	case profile.Traits.ObservedOnly && !profile.Observed:
		return profile, failed(core.Say("runner.not_observed").With("Agent", name))
	}
	return profile, nil
}

// resolveDir settles r.dir. A bare run works in its scratch folder. Any other works in the folder that it
// was assigned, which must exist and, on a worker, be one that the worker's config lists.
func (r *run) resolveDir() (err error) {
	if r.assignment.Bare {
		r.dir, err = r.scratch.dir()
		return err
	}
	for _, path := range []string{r.dir, r.assignment.NotesFile} {
		if path != "" && !workerAllows(r.config, path) {
			return failed(core.Say("runner.worker_folder").With("Dir", path))
		}
	}
	if info, err := os.Stat(r.dir); err != nil || !info.IsDir() {
		return failed(core.Say("runner.no_folder").With("Dir", r.dir))
	}
	return nil
}

// workerAllows reports whether a path is inside one of worker.dirs. The daemon's own machine has no such list.
func workerAllows(machine *config.Config, path string) bool {
	return machine.Worker == nil || slices.ContainsFunc(machine.Worker.Dirs, func(listed string) bool {
		_, inside := paths.ResolvedBelow(listed, path)
		return inside
	})
}

// checkRepository refuses, on a worker, a checkout that is neither inside one of worker.dirs nor that of one of them.
func checkRepository(machine *config.Config, top string) error {
	if filepath.IsAbs(top) && workerAllows(machine, top) || machine.Worker == nil {
		return nil
	}
	for _, listed := range machine.Worker.Dirs {
		if repo, err := git.Open(listed); err == nil && repo.Root == top {
			return nil
		}
	}
	return core.Say("runner.worker_folder").With("Dir", top)
}
