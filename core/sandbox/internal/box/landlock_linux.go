package box

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"
)

// The versions of Landlock from which it can restrict something. Before the first, no file can be moved from one folder
// to another, and few tools work.
const (
	versionOfMoves       = 2
	versionOfTruncation  = 3
	versionOfUnixSockets = 9
)

// landlockVersions are by number. Each says what that version can restrict.
var landlockVersions = []landlock.Config{
	{}, landlock.V1, landlock.V2, landlock.V3, landlock.V4, landlock.V5, landlock.V6, landlock.V7, landlock.V8,
	landlock.V9,
}

func landlockVersion(spec Spec) (int, error) {
	if olderCalls[runtime.GOARCH] == nil {
		return 0, fmt.Errorf("landlock: no filter of system calls for %s", runtime.GOARCH)
	}
	version, err := ll.LandlockGetABIVersion()
	if err != nil {
		return 0, os.NewSyscallError("landlock", err)
	}
	newest := len(landlockVersions) - 1
	if version = min(version, newest, cmp.Or(spec.LandlockLimit, newest)); version < versionOfMoves {
		return 0, fmt.Errorf("landlock: version %d is too old", version)
	}
	return version, nil
}

// restrictToFiles confines the calling thread, from which the box's first process then starts. So that process has no
// more rights than its programs, with whichever of its threads it acts for them.
func restrictToFiles(spec Spec) error {
	version, err := landlockVersion(spec)
	if err != nil {
		return err
	}
	known := landlockVersions[version]
	// The best effort only drops the scopes, on the kernels in which they have a fault.
	config := landlock.Config{HandledAccessFS: known.HandledAccessFS, Scoped: known.Scoped}.BestEffort()
	descriptor, flags, err := config.NewRulesetFD()
	if err != nil {
		return err
	}
	rules := ruleset{descriptor: descriptor, handled: access(known.HandledAccessFS)}
	defer unix.Close(descriptor)
	if err := errors.Join(rules.addAll(spec), forgoPrivileges(), dropCapabilities()); err != nil {
		return err
	}
	return os.NewSyscallError("landlock_restrict_self", ll.LandlockRestrictSelf(descriptor, flags))
}

// dropCapabilities leaves root only the right to ignore a file's mode, which Landlock overrules. In a container, root
// often works on a project that belongs to another user.
func dropCapabilities() error {
	header := &unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	if err := unix.Capget(header, &held[0]); err != nil {
		return os.NewSyscallError("capget", err)
	}
	kept := held[0].Effective & (1 << unix.CAP_DAC_OVERRIDE)
	held = [2]unix.CapUserData{{Effective: kept, Permitted: kept}}
	return os.NewSyscallError("capset", unix.Capset(header, &held[0]))
}

// landlocked is a box that Landlock holds already. A filter of system calls adds what Landlock cannot do.
type landlocked struct {
	*mountRules
	spec    Spec
	version int
}

func enterLandlock(spec Spec) (confinement, error) {
	version, err := landlockVersion(spec)
	if err != nil {
		return nil, err
	}
	// A system may let a process read only the memory of those below it, so orphans must stay there.
	if err := errors.Join(refuseTracing(), unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)); err != nil {
		return nil, err
	}
	return landlocked{newMountRules(spec.Mounts), spec, version}, nil
}

func (landlocked) add(Mount) error { return errors.ErrUnsupported }

func (l landlocked) restrictThread() error {
	var rules []callRule
	if l.spec.Offline {
		rules = append(rules, refuseSockets(unix.AF_INET), refuseSockets(unix.AF_INET6))
	}
	if l.version < versionOfTruncation {
		rules = append(rules, truncationRules()...)
	}
	if l.version < versionOfUnixSockets && !l.spec.HostNetwork {
		rules = append(rules, unixSocketRules(l.spec.Socket != "")...)
	}
	if len(l.supervised) > 0 {
		rules = append(rules, fileRules(slices.ContainsFunc(l.supervised, Mount.isUnreadable))...)
	}
	notifications, err := filterSystemCalls(rules...)
	if err == nil && notifications != 0 {
		go supervisor{notifications, l.mountRules, l.spec.Socket}.serve()
	}
	return err
}

func (landlocked) coldOverlays() []ColdOverlay { return nil }
