package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// Landlock and macOS have no mounts, so their boxes see every file at its real path. A layout is still written as if
// there were mounts, and this file translates it. What was put at another path stays where it is, variables lead
// there, and the box's own home folder gets a link to each thing that the layout has in the owner's.

// nest builds a box with a layout's mounts. The spec's other fields are the caller's.
func (s *sandbox) nest(l *layout, spec box.Spec) (_ *box.Box, err error) {
	spec.Method, spec.Mounts = s.method, l.mountsFor(s.method)
	if s.copy.isLinked {
		if spec.Mounts, err = s.withCheckoutLinked(l); err != nil {
			return nil, err
		}
	}
	if s.method.HasMounts() {
		return s.outside.Nest(spec)
	}
	spec.LandlockLimit = s.machine.landlockLimit
	switch l {
	case &s.agentLayout:
		spec.Socket, spec.SocketFolder, spec.Terminals = s.agentShims.shown(shim.SocketName), s.AgentTemp(), true
	case &s.commandLayout:
		spec.Socket, spec.ClosedPorts = s.commandShims.shown(shim.SocketName), s.closedPorts
	default:
		spec.Offline = !spec.HostNetwork
	}
	return s.outside.Nest(spec)
}

// checkFileTool tells the agent what to do instead, if its file tool needs a file that its box cannot be given. Only
// Landlock's supervisor can lift a guard, and only one in a writable folder.
func (s *sandbox) checkFileTool(needs core.Needs) error {
	isClosed := func(path string, kinds ...box.Kind) bool {
		mount := s.agentLayout.deciding(path)
		canLift := s.method == box.Landlock && mount.Guard && s.agentLayout.isRunWritable(path)
		return !canLift && (!showsMachine(mount) || !slices.Contains(kinds, mount.Kind))
	}
	for _, path := range needs.Writes {
		if isClosed(path, box.Writable) {
			return fmt.Errorf("on this system the sandbox cannot let a file tool change %s. Make the change with a "+
				"shell command through the tool outside, or describe it in your answer", path)
		}
	}
	for _, path := range needs.Reads {
		if paths.ExistsItself(path) && isClosed(path, box.Writable, box.ReadOnly, box.Overlay) {
			return fmt.Errorf("on this system the sandbox cannot show %s to a file tool. Read it with a shell command "+
				"such as cat, ls or grep, which is not refused", path)
		}
	}
	return nil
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
func (s *sandbox) doWithoutMounts() (err error) {
	if s.method.HasMounts() {
		return nil
	}
	if s.closedPorts, err = portsToClose(s.method); err != nil {
		return err
	}
	s.closedPorts = withoutAllowedPorts(s.closedPorts, s.spec, s.machine.live.OwnPorts())
	if s.method == box.Seatbelt {
		// Agents keep their login there.
		s.agentLayout.show(box.Writable, filepath.Join(s.owner.home, "Library", "Keychains"))
	}
	shared := box.Mount{Kind: box.Writable, Path: s.sharedTemp(), Source: s.sharedTemp(), NoExec: true}
	s.agentLayout.mounts = append(s.agentLayout.mounts, shared)
	shared.NoLinks = true
	s.commandLayout.mounts = append(s.commandLayout.mounts, shared)

	var moved environ.List
	for _, entry := range s.commandEnv {
		name, value, _ := strings.Cut(entry, "=")
		if resolved, _ := resolve(value); filepath.IsAbs(value) && s.isMoved(resolved) &&
			!strings.Contains(value, ":") {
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
		if !isInHome || mount.Guard || mount.Kind == box.Hidden || paths.WithinAny(linked, mount.Path) {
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

// mountsFor gives the layout's mounts. For a method that has none, each is at the path of what it shows.
func (l *layout) mountsFor(method box.Method) (mounts []box.Mount) {
	if method.HasMounts() {
		return l.mounts
	}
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
