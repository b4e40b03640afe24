package storage

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"
)

// releasePages gives back the memory of the tables and value logs that were read through Badger's memory maps.
// After an export the process would otherwise hold the whole store. It is only advice to the system, changes no
// content, and costs nothing if it fails.
func releasePages(dir string) {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		return
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	for line := range strings.Lines(string(maps)) {
		_, name, isOurs := strings.Cut(strings.TrimSpace(line), " "+dir+"/")
		var start, end uintptr
		_, err := fmt.Sscanf(line, "%x-%x", &start, &end)
		if err == nil && isOurs && filepath.Ext(name) != memtableLog {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, start, end-start, unix.MADV_PAGEOUT)
		}
	}
}

// mappedBytes is the part of the process's resident memory that comes from files, or zero if that is not known.
func mappedBytes() int {
	statm, _ := os.ReadFile("/proc/self/statm")
	var size, resident, fromFiles int
	_, _ = fmt.Sscan(string(statm), &size, &resident, &fromFiles)
	return fromFiles * os.Getpagesize()
}
