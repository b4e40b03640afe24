package runner

import (
	"os"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// admit checks that this machine can and may do the run, and gives its profile and its folder.
func (r *run) admit() (profile core.Profile, dir string, err error) {
	if profile, err = r.profile(r.assignment.Agent); err != nil {
		return profile, "", err
	}
	if r.assignment.Bare {
		profile.MCPServers = nil
		dir, err = r.scratch.dir()
		return profile, dir, err
	}
	dir = r.assignment.Dir
	for _, path := range []string{dir, r.assignment.NotesFile} {
		if path != "" && !r.workerAllows(path) {
			return profile, "", failed(core.Say("runner.worker_folder").With("Dir", path))
		}
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return profile, "", failed(core.Say("runner.no_folder").With("Dir", dir))
	}
	return profile, dir, nil
}

func (r *run) profile(name string) (core.Profile, error) {
	profile, found := r.config.Agents[name]
	switch worker := r.config.Worker; {
	case !found:
		return profile, failed(core.Say("runner.no_profile").With("Agent", name))
	case worker != nil && !slices.Contains(worker.Agents, name):
		return profile, failed(core.Say("runner.worker_profile").With("Agent", name))
	case profile.Type == core.ACPAgent && !profile.Observed:
		return profile, failed(core.Say("runner.not_observed").With("Agent", name))
	}
	return profile, nil
}

func (r *run) workerAllows(path string) bool {
	return r.config.Worker == nil || slices.ContainsFunc(r.config.Worker.Dirs, func(listed string) bool {
		_, inside := paths.ResolvedBelow(listed, path)
		return inside
	})
}
