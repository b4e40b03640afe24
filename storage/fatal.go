package storage

import (
	"io"
	"log"
	"runtime"
	"strings"
)

// trapFatal makes Badger's failed assertions panic, so that guard can turn them into errors. Badger reports them with
// log.Fatalf, which writes to the standard logger and then ends the process. A table that is damaged while the store
// is open can fail one.
//
// Each transaction calls it, since slog.SetDefault replaces that logger's output.
func trapFatal() {
	out := log.Writer()
	if _, isTrapped := out.(fatalTrap); !isTrapped {
		log.SetOutput(fatalTrap{out})
	}
}

// fatalTrap passes on all that is logged, except by Badger's assertions.
type fatalTrap struct{ out io.Writer }

func (t fatalTrap) Write(line []byte) (int, error) {
	const assertions = "github.com/dgraph-io/badger/v4/y."
	var callers [8]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	for more := true; more; {
		var frame runtime.Frame
		if frame, more = frames.Next(); strings.HasPrefix(frame.Function, assertions) {
			panic(strings.TrimSpace(string(line)))
		}
	}
	return t.out.Write(line)
}
