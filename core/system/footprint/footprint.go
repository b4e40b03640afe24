// Package footprint gives back the memory that a process no longer uses.
package footprint

import "runtime/debug"

// Shrink returns free heap to the system. On Linux it also lets go of the program's own pages, most
// of which served only at start-up or during a run; those still needed come back from the page cache.
func Shrink() {
	debug.FreeOSMemory()
	releaseProgram()
}
