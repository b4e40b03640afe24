package footprint

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// releaseProgram is best effort: at worst the pages stay.
func releaseProgram() {
	program, err := os.Executable()
	if err != nil {
		return
	}
	smaps, err := os.ReadFile("/proc/self/smaps")
	if err != nil {
		return
	}
	for _, mapping := range untouchedMappings(string(smaps), program) {
		// Without the first advice, one touch brings back 2 MiB.
		for _, advice := range []uintptr{unix.MADV_NOHUGEPAGE, unix.MADV_DONTNEED} {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, mapping.start, mapping.end-mapping.start, advice)
		}
	}
}

type mapping struct{ start, end uintptr }

// untouchedMappings finds the parts of a file that are mapped read-only and still equal to it. A
// part that the loader or a debugger has changed has anonymous pages, which must never be dropped.
func untouchedMappings(smaps, file string) (found []mapping) {
	var current mapping
	var mode string
	isCandidate := false
	for line := range strings.Lines(smaps) {
		switch first, rest, _ := strings.Cut(strings.TrimSpace(line), " "); {
		case !strings.HasSuffix(first, ":"):
			_, err := fmt.Sscanf(line, "%x-%x %s", &current.start, &current.end, &mode)
			isCandidate = err == nil && !strings.Contains(mode, "w") && strings.HasSuffix(rest, " "+file)
		case first == "Anonymous:" && isCandidate && strings.TrimSpace(rest) == "0 kB":
			found = append(found, current)
		}
	}
	return found
}
