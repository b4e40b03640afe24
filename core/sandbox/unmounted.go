package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Landlock and macOS have no mounts, so their boxes see every file at its real path. A layout is still written as if
// there were mounts, and this file translates it. What was put at another path stays where it is, variables lead
// there, and the box's own home folder gets a link to each thing that the layout has in the owner's.

// nest builds a box with a layout's mounts. The spec's other fields are the caller's.
func (s *sandbox) nest(l *layout, spec box.Spec) (*box.Box, error) {
	spec.Method, spec.Mounts = s.method, l.mounts
	if !s.method.HasMounts() {
		spec.Mounts = l.atRealPaths()
	}
	return s.outside.Nest(spec)
}

// seen gives the path at which commands find what their layout has at a real path.
func (s *sandbox) seen(path string) string {
	if s.method.HasMounts() {
		return path
	}
	return s.commandLayout.realPath(path)
}

// sharedTemp is where the agent and its commands leave files for each other. The agent must not be led to its login by
// a link there. Without mounts, links can only be kept from being made, so it is not the commands' temporary folder.
func (s *sandbox) sharedTemp() string {
	if s.method.HasMounts() {
		return tempPath
	}
	return s.own("s")
}

// doWithoutMounts is the last step that changes the layouts, or a path in the commands' environment.
func (s *sandbox) doWithoutMounts() error {
	if s.method.HasMounts() {
		return nil
	}
	shared := box.Mount{Kind: box.Writable, Path: s.sharedTemp(), Source: s.sharedTemp(), NoExec: true}
	s.agentLayout.mounts = append(s.agentLayout.mounts, shared)
	shared.NoLinks = true
	s.commandLayout.mounts = append(s.commandLayout.mounts, shared)

	var moved environ.List
	for _, entry := range s.commandEnv {
		name, value, _ := strings.Cut(entry, "=")
		if resolved, _ := resolve(value); filepath.IsAbs(value) && s.isMoved(resolved) && !strings.Contains(value, ":") {
			moved = append(moved, name+"="+s.seen(resolved))
		}
	}
	s.commandEnv = s.commandEnv.With(moved...).With(s.commandShims.env()...).With("TMPDIR=" + s.temp())
	return errors.Join(os.Mkdir(s.sharedTemp(), 0o700), s.linkIntoHome())
}

func (s *sandbox) isMoved(path string) bool {
	return !paths.Within(s.folder, path) && s.seen(path) != path
}

// linkIntoHome lets commands find under their own ~ what their layout has under the owner's.
func (s *sandbox) linkIntoHome() error {
	l := &s.commandLayout
	home := s.seen(s.owner.home)
	mounts := slices.Clone(l.mounts)
	slices.SortStableFunc(mounts, func(a, b box.Mount) int { return len(a.Path) - len(b.Path) })
	for _, mount := range mounts {
		if mount.Kind == box.Overlay {
			if err := os.MkdirAll(sourceOf(mount), 0o700); err != nil {
				return err
			}
		}
	}
	if home == s.owner.home {
		// A rule shows the owner's home folder itself.
		return nil
	}
	// The root keeps a link that an earlier run left in a lasting home folder from leading elsewhere.
	root, err := os.OpenRoot(home)
	if err != nil {
		return err
	}
	defer root.Close()
	var linked []string
	for _, mount := range mounts {
		name, isInHome := strings.CutPrefix(mount.Path, s.owner.home+"/")
		if !isInHome || mount.Guard || mount.Kind == box.Hidden || isWithinAny(linked, mount.Path) {
			continue
		}
		target, _ := resolve(mount.Path)
		linked = append(linked, mount.Path)
		if err = root.MkdirAll(filepath.Dir(name), 0o700); err == nil {
			err = root.Symlink(l.realPath(target), name)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// realPath gives where the machine has what the layout shows at a path.
func (l *layout) realPath(path string) string {
	mount := l.deciding(path)
	if mount.Kind == "" || mount.Kind == box.Hidden || mount.Guard {
		return path
	}
	return filepath.Join(sourceOf(mount), strings.TrimPrefix(path, mount.Path))
}

// sourceOf gives the file or folder behind a mount. In place of an overlay there is a folder that starts empty.
func sourceOf(mount box.Mount) string {
	if mount.Kind == box.Overlay {
		return box.UpperOf(mount.Source)
	}
	return mount.Source
}

// atRealPaths gives the mounts for a method that has none: each at the path of what it shows.
func (l *layout) atRealPaths() (mounts []box.Mount) {
	for _, mount := range l.mounts {
		switch {
		case mount.Guard:
		case mount.Kind == box.Link || mount.Kind == box.Hidden:
			continue
		case mount.Kind == box.Overlay:
			whole := sourceOf(mount)
			mounts = append(mounts, box.Mount{Kind: box.Writable, Path: whole, Source: whole})
			mount = box.Mount{Kind: box.ReadOnly, Path: mount.Lower, Source: mount.Lower}
		default:
			mount.Path, mount.NoLinks = mount.Source, mount.NoLinks && mount.Path == mount.Source
		}
		mounts = append(mounts, mount)
	}
	return mounts
}
