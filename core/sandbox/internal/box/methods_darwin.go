package box

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

const sandboxExec = "/usr/bin/sandbox-exec"

// firstProcessOf says how to start the first process of a box.
func firstProcessOf(spec Spec) (launch, error) {
	if spec.Method != Seatbelt {
		return launch{}, fmt.Errorf("no box of the kind %q on this system", spec.Method)
	}
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	args := append(append([]string{sandboxExec}, seatbeltArguments(spec, self)...), self, Flag)
	return launch{command: wire.Command{Path: sandboxExec, Args: args, Dir: "/"},
		attributes: &syscall.SysProcAttr{}}, err
}

// confine has nothing to do, since this process was started in its box.
func confine(Spec) (confinement, error) { return unconfined{}, nil }

// inherited gives the variables that every program gets. This process has only the mark of its run, by which macOS
// finds the run's processes.
func inherited() []string { return os.Environ() }
