package box

import (
	"errors"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// newNamespaces starts a process in new namespaces, as the same user, with the capabilities that building a box takes.
func newNamespaces(spec Spec) *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWIPC,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getuid(), HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: os.Getgid(), HostID: os.Getgid(), Size: 1}},
		AmbientCaps: []uintptr{
			unix.CAP_SYS_ADMIN, unix.CAP_NET_ADMIN, unix.CAP_NET_BIND_SERVICE, unix.CAP_SETPCAP,
			// An overlay works with the rights of whoever mounted it.
			unix.CAP_DAC_OVERRIDE, unix.CAP_FOWNER, unix.CAP_CHOWN,
		},
	}
	if !spec.HostNetwork {
		attributes.Cloneflags |= unix.CLONE_NEWNET
	}
	return attributes
}

// namespaces is a box whose first process keeps its capabilities, to change the mounts later. Only the thread that
// starts programs gives them up.
type namespaces struct{ *guards }

func enterNamespaces(spec Spec) (confinement, error) {
	if os.Getpid() != 1 {
		return nil, errors.New("this process has no namespaces of its own")
	}
	if err := refuseTracing(); err != nil {
		return nil, err
	}
	if spec.Threads > 0 {
		// A user namespace counts its own. This fails only if the system's bound is lower already.
		_ = unix.Setrlimit(unix.RLIMIT_NPROC, &unix.Rlimit{Cur: spec.Threads, Max: spec.Threads})
	}
	if !spec.HostNetwork {
		if err := raiseLoopback(); err != nil {
			return nil, err
		}
	}
	files, err := buildFileTree(spec)
	if err != nil {
		return nil, err
	}
	guards, err := watchGuards(files, spec.Mounts)
	return namespaces{guards}, err
}

func (n namespaces) coldOverlays() []ColdOverlay { return n.tree.cold }

func (namespaces) restrictThread() error {
	// With an empty bounding set, not even root gets a capability back by starting a program.
	for capability := uintptr(0); ; capability++ {
		err := unix.Prctl(unix.PR_CAPBSET_DROP, capability, 0, 0, 0)
		if errors.Is(err, unix.EINVAL) {
			break
		}
		if err != nil {
			return os.NewSyscallError("prctl", err)
		}
	}
	var none [2]unix.CapUserData
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &none[0]); err != nil {
		return os.NewSyscallError("capset", err)
	}
	_, err := filterSystemCalls()
	return err
}

func raiseLoopback() error {
	socket, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(socket)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP | unix.IFF_LOOPBACK)
	return os.NewSyscallError("raise loopback", unix.IoctlIfreq(socket, unix.SIOCSIFFLAGS, loopback))
}
