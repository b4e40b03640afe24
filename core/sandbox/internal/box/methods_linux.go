package box

import (
	"fmt"
	"os"

	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// firstProcessOf says how to start the first process of a box.
func firstProcessOf(spec Spec) (launch, error) {
	command := wire.Command{Path: "/proc/self/exe", Args: []string{os.Args[0], Flag}, Dir: "/"}
	if spec.Method == Namespaces {
		return launch{command: command, attributes: newNamespaces(spec)}, nil
	}
	return launch{}, fmt.Errorf("no box of the kind %q on this system", spec.Method)
}

// confine puts this process, which firstProcessOf started, in its box.
func confine(spec Spec) (confinement, error) {
	if spec.Method == Namespaces {
		return enterNamespaces(spec)
	}
	return nil, fmt.Errorf("no box of the kind %q on this system", spec.Method)
}
