package git

import (
	"context"
	"strings"
)

// Uncommitted lists the files that differ from the last commit or are new and not ignored, with
// slashes, from Root. Changes inside a submodule are left out.
func (r *Repo) Uncommitted(ctx context.Context) ([]string, error) {
	noFilters, err := r.filtersOff(ctx)
	if err != nil {
		return nil, err
	}
	status, err := r.text(ctx, call{
		args:     []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty"},
		settings: noFilters,
	})
	paths := split(status, 0)
	for i, entry := range paths {
		paths[i] = entry[len("XY "):]
	}
	return paths, err
}

// filtersOff undoes each filter, which git would run to compare a file that has been touched.
func (r *Repo) filtersOff(ctx context.Context) (settings []setting, _ error) {
	keys, err := r.text(ctx, call{args: []string{"config", "-z", "--name-only", "--get-regexp", `^filter\.`}, mayFindNothing: true})
	for _, key := range split(keys, 0) {
		filter := key[:strings.LastIndexByte(key, '.')]
		settings = append(settings,
			setting{filter + ".clean", ""}, setting{filter + ".process", ""}, setting{filter + ".required", "false"})
	}
	return settings, err
}
