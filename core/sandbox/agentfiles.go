package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// showAgentsOwn shows the agent its program, settings and login, and puts in the guards of its box.
func (s *sandbox) showAgentsOwn(l *layout) error {
	setup := s.spec.Setup
	for _, path := range setup.State {
		// An agent that cannot keep its conversations says so itself.
		if !s.mayBeRunsFile(path) {
			_ = os.MkdirAll(path, 0o700)
		}
	}
	own := resolveAll(slices.Concat(setup.State, setup.Private))
	for _, path := range slices.Concat(setup.State, setup.Private) {
		l.show(box.Writable, path)
	}
	for _, path := range slices.Concat(withLinked(setup.Steering), s.agentPrograms()) {
		l.show(box.ReadOnly, path)
	}

	isOwn := func(path string) bool { return paths.WithinAny(own, path) }
	s.guardWork(l, slices.DeleteFunc(slices.Clone(s.spec.Reach.Hidden), isOwn),
		slices.DeleteFunc(slices.Clone(s.spec.Reach.Frozen), isOwn))
	for _, path := range own {
		// The login may lie in a folder that is hidden whole.
		l.show(box.Writable, path)
	}
	// A file tool that follows a link of the run's must not reach the settings of later runs.
	for _, path := range resolveAll(setup.Steering) {
		if isOwn(path) && !slices.Contains(own, path) {
			l.guard(box.ReadOnly, path)
		}
	}
	for _, path := range setup.Unseen {
		// A link there is covered itself, wherever it leads. Without mounts the agent would still find the file, and
		// fail to open it.
		if folder, _ := resolve(filepath.Dir(path)); s.method.HasMounts() {
			l.guard(box.Hidden, filepath.Join(folder, filepath.Base(path)))
		}
	}
	showSkills(l, setup)
	return s.showCopies(l)
}

// showCopies gives the agent copies of the files that it would replace by renaming. It cannot rename onto a mount, and
// would write into the owner's file instead, while other runs read it.
func (s *sandbox) showCopies(l *layout) error {
	for i, path := range resolveAll(s.spec.Setup.Copied) {
		content, err := os.ReadFile(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		copied := s.own("copy-" + strconv.Itoa(i))
		if err := errors.Join(err, os.WriteFile(copied, content, 0o600)); err != nil {
			return err
		}
		if s.method.HasMounts() {
			l.put(box.Writable, path, copied)
			continue
		}
		// macOS cannot show one file in place of another, so there the agent only reads the owner's.
		l.put(box.ReadOnly, path, path)
		if s.method == box.Landlock {
			l.mounts = append(l.mounts, box.Mount{Kind: box.Writable, Path: path, Source: copied, Guard: true})
		}
	}
	return nil
}

// showAgentsTools shows commands what they may use of the agent's, once the guards are in place.
func (s *sandbox) showAgentsTools(l *layout) {
	setup := s.spec.Setup
	showSkills(l, setup)
	if setup.EditsAsCommand {
		for _, path := range s.filesOf(setup.Programs) {
			l.show(box.ReadOnly, path)
		}
	}
}

// showSkills shows the owner's skills, even in a folder that is hidden otherwise.
func showSkills(l *layout, setup core.AgentSetup) {
	for _, path := range withLinked(setup.Skills) {
		resolved, links := resolve(path)
		// A guard on the very path is a prohibition that names it.
		if l.deciding(resolved).Path != resolved && !l.leavesRepository(resolved, links) {
			l.show(box.ReadOnly, path)
		}
	}
}

// leavesRepository reports whether a link in the job's repository leads out of it. Any commit, or a run in another of
// its folders, may have made that link.
func (l *layout) leavesRepository(resolved string, links []box.Mount) bool {
	isInside := func(link box.Mount) bool { return paths.Within(l.repository, link.Path) }
	return l.repository != "" && !paths.Within(l.repository, resolved) && slices.ContainsFunc(links, isInside)
}

// withLinked adds the symbolic links that lie directly in the folders. Owners keep settings and skills in a repository
// of their own that way.
func withLinked(folders []string) []string {
	all := slices.Clone(folders)
	for _, folder := range folders {
		// What is no folder has no links in it.
		entries, _ := os.ReadDir(folder)
		for _, entry := range entries {
			if entry.Type()&fs.ModeSymlink != 0 {
				all = append(all, filepath.Join(folder, entry.Name()))
			}
		}
	}
	return all
}

func resolveAll(all []string) (resolved []string) {
	for _, path := range all {
		if filepath.IsAbs(path) {
			path, _ = resolve(path)
			resolved = append(resolved, path)
		}
	}
	return resolved
}
