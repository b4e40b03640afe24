package box

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core/system/paths"
)

// access is a set of Landlock's rights.
type access uint64

const (
	toList    access = ll.AccessFSReadDir
	toRead    access = ll.AccessFSReadFile
	toStart   access = ll.AccessFSExecute
	toConnect access = ll.AccessFSResolveUnix
	toWrite   access = ll.AccessFSWriteFile | ll.AccessFSTruncate
	toControl access = ll.AccessFSIoctlDev
	// toKeepFiles makes and removes plain files. toArrange does all else in a folder, and could bring a link there.
	toKeepFiles access = ll.AccessFSMakeReg | ll.AccessFSRemoveFile
	toArrange   access = ll.AccessFSMakeDir | ll.AccessFSRemoveDir | ll.AccessFSMakeSym | ll.AccessFSMakeSock |
		ll.AccessFSMakeFifo | ll.AccessFSRefer

	// ofFiles are the rights that a rule on a file can have.
	ofFiles = toRead | toStart | toConnect | toWrite | toControl
)

// area is a file or folder, and what may be done in it, unless an area below it says otherwise.
type area struct {
	path   string
	rights access
}

// areasOf gives what mounts allow. They must be narrowed.
func areasOf(mounts []Mount) (areas []area) {
	for _, mount := range mounts {
		// Below a writable mount, the supervisor keeps files from being read and changed. Landlock must leave that to
		// it, or no file that is made beside them could be read or started.
		left := writableAbove(mounts, mount.Path)
		if mount.NoExec && !mount.Guard {
			left &^= toStart
		}
		areas = append(areas, area{mount.Path, rightsOf(mount) | left})
	}
	return areas
}

// additionsOf gives what a box may do besides what its mounts allow. It can always connect to the sockets that it made.
func additionsOf(spec Spec) []area {
	const toUse = toRead | toWrite | toControl
	// /dev/shm has other programs' files too, so it cannot be listed.
	areas := []area{{"/proc", toList | toRead}, {"/dev/shm", toRead | toWrite | toKeepFiles}}
	for _, device := range devices {
		areas = append(areas, area{device, toUse})
	}
	if spec.Terminals {
		areas = append(areas, area{"/dev/ptmx", toUse}, area{"/dev/pts", toUse})
	}
	for _, mount := range spec.Mounts {
		if mount.Guard && mount.Source != "" {
			areas = append(areas, area{mount.Source, rightsOf(Mount{Kind: mount.Kind, NoExec: true})})
		}
	}
	for _, path := range []string{spec.Socket, spec.SocketFolder} {
		if path != "" {
			areas = append(areas, area{path, toConnect})
		}
	}
	return areas
}

func rightsOf(mount Mount) (rights access) {
	// Whoever can list a folder can list all below it, so the names in a hidden folder are no secret.
	if rights = toList; mount.isUnreadable() {
		return rights
	}
	rights |= toRead
	if !mount.NoExec {
		rights |= toStart
	}
	if mount.Kind == Writable {
		rights |= toWrite | toKeepFiles
	}
	if mount.Kind == Writable && !mount.NoLinks {
		rights |= toArrange
	}
	return rights
}

// ruleset is a Landlock ruleset that is being filled.
type ruleset struct {
	descriptor int
	// handled are the rights that this version of Landlock knows.
	handled access
}

func (r ruleset) addAll(spec Spec) error {
	root, err := unix.Open("/", unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(root)
	// This file is the first process, even if an upgrade has put another at its path.
	self, err := unix.Open(ownProgram, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(self)
	err = r.allow(handle(self), toRead|toStart)
	for _, one := range additionsOf(spec) {
		err = errors.Join(err, r.addArea(handle(root), one.path, one, nil))
	}
	areas := areasOf(narrowed(spec.Mounts))
	for _, one := range areas {
		if one.rights != toList {
			err = errors.Join(err, r.addArea(handle(root), one.path, one, areas))
		}
	}
	return err
}

// addArea allows what an area does, which is at name in the folder parent. A rule holds for all that is below it and
// has no exceptions. So a right that an area further down lacks is given to each entry of the folder instead, and then
// holds neither for the folder itself nor for an entry that is made later.
func (r ruleset) addArea(parent handle, name string, this area, others []area) error {
	opened, err := parent.open(name)
	if err != nil {
		// What cannot be found is not shown, and neither is what a link leads to.
		return nil
	}
	defer opened.close()
	below := slices.DeleteFunc(slices.Clone(others), func(other area) bool {
		return other.path == this.path || !paths.Within(this.path, other.path) || this.rights&^other.rights == 0
	})
	whole := this.rights
	for _, other := range below {
		whole &= other.rights
	}
	if err := r.allow(opened, whole); err != nil {
		return fmt.Errorf("%s: %w", this.path, err)
	}
	if whole == this.rights {
		return nil
	}
	// The entries of a folder that cannot be listed stay closed.
	entries, _ := os.ReadDir(opened.path())
	for _, entry := range entries {
		inner := area{filepath.Join(this.path, entry.Name()), this.rights &^ whole}
		hasOwnArea := slices.ContainsFunc(below, func(other area) bool { return other.path == inner.path })
		if !hasOwnArea && entry.Type() != os.ModeSymlink {
			err = errors.Join(err, r.addArea(opened, entry.Name(), inner, below))
		}
	}
	return err
}

func (r ruleset) allow(file handle, rights access) error {
	switch file.fileType() {
	case unix.S_IFLNK:
		return nil
	case unix.S_IFDIR:
	default:
		rights &= ofFiles
	}
	if rights &= r.handled; rights == 0 {
		return nil
	}
	rule := &ll.PathBeneathAttr{ParentFd: int(file), AllowedAccess: uint64(rights)}
	return os.NewSyscallError("landlock_add_rule", ll.LandlockAddPathBeneathRule(r.descriptor, rule, 0))
}
