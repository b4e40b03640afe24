package preset

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/copies"
)

// Folder is where a new job is to work.
type Folder struct {
	Dir string
	// noCopy says why it can have no private copy, if it cannot.
	noCopy    error
	hasRemote bool
}

// Examine finds out which presets a folder can have. env is the environment for git.
func Examine(ctx context.Context, dir string, env []string) (Folder, error) {
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return Folder{}, core.Say("setup.no_folder").With("Dir", dir)
	}
	start, noCopy := copies.FindStart(ctx, copies.Spec{Dir: dir, Environ: env})
	return Folder{Dir: dir, noCopy: noCopy, hasRemote: start.Remote != ""}, nil
}

// Suggested names the preset that does the most while every change still waits for the owner.
func (f Folder) Suggested() string {
	if f.noCopy != nil {
		return Read
	}
	return Review
}

// Check refuses a preset that could not work in the folder.
func (f Folder) Check(preset Preset) error {
	switch {
	case !preset.Commits():
		return nil
	case errors.Is(f.noCopy, copies.ErrInPlace):
		return core.Say("setup.no_repository").With("Dir", f.Dir)
	case f.noCopy == nil && !f.hasRemote && (preset.Land == core.LandPush || preset.Land == core.LandPR):
		return core.Say("setup.no_remote").With("Dir", f.Dir)
	}
	return f.noCopy
}

// Projects lists at most limit folders that a new job is likely meant for: those that jobs have already, then the git
// repositories beside them and in the usual folders under home, the last changed first.
func Projects(known []string, home string, limit int) []string {
	parents := []string{home}
	for _, name := range []string{"code", "src", "projects", "dev", "repos", "work", "git", "Developer"} {
		parents = append(parents, filepath.Join(home, name))
	}
	known = core.Unique(known)
	known = known[:min(len(known), limit)]
	for _, dir := range known {
		parents = append(parents, filepath.Dir(dir))
	}
	changed := map[string]time.Time{}
	for _, parent := range core.Unique(parents) {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			dir := filepath.Join(parent, entry.Name())
			if info, err := os.Stat(filepath.Join(dir, ".git")); err == nil && !strings.HasPrefix(entry.Name(), ".") {
				changed[dir] = info.ModTime()
			}
		}
	}
	found := slices.SortedFunc(maps.Keys(changed), func(a, b string) int {
		return cmp.Or(changed[b].Compare(changed[a]), strings.Compare(a, b))
	})
	all := core.Unique(slices.Concat(known, found))
	return all[:min(len(all), limit)]
}
