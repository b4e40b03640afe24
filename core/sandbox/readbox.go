package sandbox

import (
	"context"
	"os"
	"slices"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/environ"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/shim"
)

// readOutside runs a command that only reads, in a box of its own that also shows the files which the command names.
// Nothing in that box is writable, no program of the run's can start there, and it has no network.
func (s *sandbox) readOutside(ctx context.Context, c call, allowed ticket) (shim.Reply, error) {
	env := s.commandEnv.Without("BASH_ENV").With("PATH=" + environ.JoinPath(s.safePath()))
	if !s.method.HasMounts() {
		env = env.With("HOME=" + s.owner.namedHome)
	}
	command, err := s.bashCommand(allowed.action, s.withUnchangedGitSettings(env))
	if err != nil {
		return shim.Reply{}, err
	}
	l := s.readLayout(allowed.needs)
	covers, err := s.coversToRead(allowed.needs.Reads)
	if err != nil {
		return shim.Reply{}, err
	}
	if s.git.before != nil {
		l.put(box.ReadOnly, s.unchangedGitSettings(), s.unchangedGitSettings())
	}
	for _, cover := range covers {
		l.replace(cover.Path, cover.Source)
	}
	reading, err := s.nest(l, box.Spec{})
	if err != nil {
		return shim.Reply{}, err
	}
	defer reading.End()
	return c.withoutInput(func(c call) (shim.Reply, error) { return c.runIn(ctx, reading, command) })
}

func (s *sandbox) readLayout(needs core.Needs) *layout {
	l := &layout{runWritable: s.commandLayout.runWritable}
	var hidden, replaced []box.Mount
	for _, mount := range s.commandLayout.mounts {
		switch {
		case mount.Kind == box.Link:
		case mount.Guard && s.spec.Reach.StandIns[mount.Path] != nil && slices.Contains(needs.Reads, mount.Path):
			continue
		case mount.Guard && mount.Source != "":
			replaced = append(replaced, mount)
			continue
		case mount.Guard && mount.Kind == box.Hidden:
			hidden = append(hidden, mount)
			continue
		case mount.Kind == box.Overlay:
			mount = box.Mount{Kind: box.ReadOnly, Path: mount.Path, Source: mount.Lower}
		case mount.Guard || !showsMachine(mount) && mount.Path != tempPath:
			continue
		case mount.Kind == box.Writable, mount.Path == s.dir:
			// A link there could have been changed since the command was judged.
			mount.Kind, mount.NoExec, mount.NoLinks = box.ReadOnly, true, true
		}
		l.mounts = append(l.mounts, mount)
	}
	l.link(s.linksAt(needs.Links))
	for _, path := range needs.Reads {
		if resolved, _ := resolve(path); resolved == path {
			l.show(box.ReadOnly, path)
		}
	}
	// The command may have been allowed to read the very file that is hidden from the others.
	covered := append([]string{s.parentFolder()}, s.spec.Reach.Hidden...)
	for _, mount := range hidden {
		covered = append(covered, mount.Path)
	}
	l.guardAll(box.Hidden, slices.DeleteFunc(covered, func(path string) bool {
		return slices.Contains(needs.Reads, path) ||
			slices.ContainsFunc(replaced, func(mount box.Mount) bool { return mount.Path == path })
	}))
	for _, path := range needs.Reads {
		if resolved, _ := resolve(path); resolved == path && l.deciding(path).Guard {
			l.show(box.ReadOnly, path)
		}
	}
	l.mounts = append(l.mounts, replaced...)
	l.reserve(l.foldersInTemp())
	return l
}

// linksAt gives the symbolic links at these paths: the machine's, and those around a private copy.
func (s *sandbox) linksAt(all []string) (links []box.Mount) {
	for _, path := range all {
		if text, isLink := s.copy.Readlink(path); isLink && s.copy.isLinked {
			links = append(links, box.Mount{Kind: box.Link, Path: path, Source: text})
		} else if text, err := os.Readlink(path); err == nil {
			links = append(links, box.Mount{Kind: box.Link, Path: path, Source: text})
		}
	}
	return links
}
