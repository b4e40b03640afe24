package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
	"github.com/veglia-bot/veglia/core/sandbox/internal/box"
	"github.com/veglia-bot/veglia/core/sandbox/internal/gitdoor"
	"github.com/veglia-bot/veglia/core/system/paths"
)

// No box of a run in a private copy shows the owner's checkout. One that has mounts has a link to the copy there.

// privateCopy is the zero value for a run that has none.
type privateCopy struct {
	disk.Copy
	// owners are disk.Copy.OwnersFolders.
	owners   []string
	isLinked bool
}

func (s *sandbox) findCopy() error {
	s.copy.Copy = disk.CopyAt(s.spec.Copy)
	s.copy.owners = s.copy.OwnersFolders()
	s.copy.isLinked = s.method.HasMounts() && s.copy.CanLink(s.owner.home, s.spec.Setup)
	isOwners := func(path string) bool {
		resolved, _ := resolve(path)
		return paths.WithinAny(s.copy.owners, resolved) && !s.copy.Holds(resolved)
	}
	// The policy gives the same, and this does not depend on it.
	reach := &s.spec.Reach
	reach.Write = slices.DeleteFunc(slices.Clone(reach.Write), isOwners)
	reach.Hidden = core.Unique(slices.Concat(reach.Hidden, s.copy.owners))
	return nil
}

// linkCopy adds the links that lead to the copy, and those that lead from beside it to the neighbours that rules show.
func (s *sandbox) linkCopy(l *layout) {
	if !s.copy.isLinked {
		return
	}
	written := []string{s.copy.Original}
	if filepath.IsAbs(s.spec.WrittenDir) {
		_, links := resolve(s.spec.WrittenDir)
		l.link(slices.DeleteFunc(links, func(link box.Mount) bool { return s.copy.IsOriginal(link.Path) }))
	}
	shown := slices.Concat(s.spec.Reach.Read, s.spec.Reach.Write)
	parent := filepath.Dir(s.copy.Original)
	// What cannot be listed is not shown either.
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		neighbour := filepath.Join(parent, entry.Name())
		if paths.WithinAny(shown, neighbour) || len(within(neighbour, shown)) > 0 {
			written = append(written, filepath.Join(filepath.Dir(s.copy.Root), entry.Name()))
		}
	}
	l.link(s.linksAt(written))
}

// withCheckoutLinked gives a layout's mounts, with the link in place of all that it has of the owner's checkout.
func (s *sandbox) withCheckoutLinked(l *layout) ([]box.Mount, error) {
	original, parent := s.copy.Original, filepath.Dir(s.copy.Original)
	mounts := slices.DeleteFunc(slices.Clone(l.mounts), func(mount box.Mount) bool {
		return paths.Within(original, mount.Path)
	})
	folder, err := os.MkdirTemp(s.folder, "checkout")
	if err != nil {
		return nil, err
	}
	link := filepath.Join(folder, filepath.Base(original))
	if err := os.Symlink(s.copy.Root, link); err != nil {
		return nil, err
	}
	above := l.deciding(parent)
	if !showsMachine(above) {
		// A plain link would stay in the squad's home folder, which a box on another copy shares.
		place := link + ".place"
		return append(mounts, box.Mount{Kind: box.ReadOnly, Path: original, Source: place},
			box.Mount{Kind: box.ReadOnly, Path: original, Source: link, Guard: true}), os.WriteFile(place, nil, 0o600)
	}
	// No link can be mounted over a folder. So the folder above is one of the sandbox's own, with each other entry.
	entries, err := mountEntries(parent, folder, above)
	mounts = slices.DeleteFunc(mounts, func(mount box.Mount) bool { return mount.Path == parent })
	return slices.Concat(entries, mounts, []box.Mount{{Kind: box.ReadOnly, Path: parent, Source: folder}}), err
}

// mountEntries gives a mount like another for each entry of a folder, and makes its place in a stand-in for that
// folder. It leaves out the entries that the stand-in has already.
func mountEntries(folder, standIn string, like box.Mount) (mounts []box.Mount, _ error) {
	kind := box.ReadOnly
	if like.Kind == box.Writable {
		kind = box.Writable
	}
	// What cannot be listed is not shown.
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path, place := filepath.Join(folder, entry.Name()), filepath.Join(standIn, entry.Name())
		target, err := os.Readlink(path)
		isLink := err == nil
		switch {
		case paths.HasEntry(place):
			continue
		case isLink:
			err = os.Symlink(target, place)
		case entry.IsDir():
			err = os.Mkdir(place, 0o700)
		default:
			err = os.WriteFile(place, nil, 0o600)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) {
			return nil, err
		}
		if !isLink {
			mounts = append(mounts, box.Mount{
				Kind: kind, Path: path, Source: path, NoExec: like.NoExec, NoLinks: like.NoLinks,
			})
		}
	}
	return mounts, nil
}

// hiddenList is the file in a git folder that lists what skipScript has marked.
const hiddenList = "veglia-hidden"

// skipScript has git leave alone the tracked files among its arguments, and no longer those of an earlier run. $0 is
// git, and $1 the list.
const skipScript = `set -e; git=$0 list=$1; shift
mark() { xargs -0 "$git" --literal-pathspecs ls-files -z -- <"$list" | "$git" update-index -z "$1" --stdin; }
if [ -s "$list" ]; then mark --no-skip-worktree; fi
rm -f "$list"
if [ $# -gt 0 ]; then "$git" --literal-pathspecs ls-files -z -- "$@" >"$list"; fi
if [ -s "$list" ]; then mark --skip-worktree; fi`

// skipHiddenFiles keeps the copy's git from taking the tracked files that it cannot read for changed. The index is the
// run's, so only git in the box opens it.
func (s *sandbox) skipHiddenFiles() error {
	if s.git.before == nil {
		return nil
	}
	for _, one := range s.git.before.Repositories {
		if !s.copy.Holds(one.Root) {
			continue
		}
		list := filepath.Join(one.GitDir, hiddenList)
		hidden := slices.DeleteFunc(within(one.Root, s.spec.Reach.Hidden), func(path string) bool {
			return !paths.HasEntry(path) || disk.FindRepo(filepath.Dir(path)).Root != one.Root ||
				strings.Contains(path[len(one.Root):]+"/", "/.git/")
		})
		if len(hidden) == 0 && !paths.HasEntry(list) {
			continue
		}
		args := append([]string{"sh", "-c", skipScript, s.findProgram("git"), list}, hidden...)
		marking := gitdoor.Command{Args: args, Env: s.commandEnv, Dir: one.Root}
		if err := s.runToEnd(s.ctx, s.commands, marking); err != nil {
			s.spec.Doors.Trouble(core.Say("confine.hidden_not_skipped").Because(err))
		}
	}
	return nil
}
