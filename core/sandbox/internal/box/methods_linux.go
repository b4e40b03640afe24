package box

import (
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

const ownProgram = "/proc/self/exe"

// firstProcessOf says how to start the first process of a box.
func firstProcessOf(spec Spec) (launch, error) {
	command := wire.Command{Path: ownProgram, Args: []string{os.Args[0], Flag}, Dir: "/"}
	switch spec.Method {
	case Namespaces:
		return launch{command: command, attributes: newNamespaces(spec)}, nil
	case Landlock:
		restrict := func() error { return restrictToFiles(spec) }
		return launch{command: command, attributes: &syscall.SysProcAttr{}, restrict: restrict}, nil
	default:
		return launch{}, fmt.Errorf("no box of the kind %q on this system", spec.Method)
	}
}

// confine puts this process, which firstProcessOf started, in its box.
func confine(spec Spec) (confinement, error) {
	switch spec.Method {
	case Namespaces:
		return enterNamespaces(spec)
	case Landlock:
		return enterLandlock(spec)
	default:
		return nil, fmt.Errorf("no box of the kind %q on this system", spec.Method)
	}
}

// refuseTracing keeps the box's programs from tracing this process, and from its memory and files under /proc.
func refuseTracing() error {
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0))
}

// inherited gives the variables that every program gets. Here there is none.
func inherited() []string { return nil }
