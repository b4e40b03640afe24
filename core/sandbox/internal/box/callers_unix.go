//go:build unix

package box

import (
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/veglia-bot/veglia/core/sandbox/internal/sockets"
	"github.com/veglia-bot/veglia/core/sandbox/internal/wire"
)

// Bounds on the answer to Callers.
const (
	maxCallers     = 32
	maxCommandLine = 4 << 10
)

// callersOf is Box.Callers, in the first process. What has ended meanwhile or cannot be read is left out.
func callersOf(ends connection) (callers []wire.Words) {
	for process := holderOf(ends); process != "" && len(callers) < maxCallers; process = parentOf(process) {
		callers = append(callers, commandLineOf(process))
	}
	return callers
}

// holderOf gives the number of a process that has the calling end of a connection, or "".
func holderOf(ends connection) string {
	for _, socket := range sockets.TCP() {
		if socket.Local.Port() != ends.From || socket.Remote.Port() != ends.To {
			continue
		}
		descriptors, _ := filepath.Glob("/proc/[0-9]*/fd/*")
		for _, descriptor := range descriptors {
			if target, _ := os.Readlink(descriptor); target == "socket:["+socket.Inode+"]" {
				return strings.Split(descriptor, "/")[2]
			}
		}
	}
	return ""
}

// parentOf gives "" for a child of the first process.
func parentOf(process string) string {
	status, _ := os.ReadFile("/proc/" + process + "/status")
	_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
	if parent, _, _ := strings.Cut(rest, "\n"); parent != "0" && parent != "1" {
		return parent
	}
	return ""
}

func commandLineOf(process string) wire.Words {
	file, err := os.Open("/proc/" + process + "/cmdline")
	if err != nil {
		return nil
	}
	defer file.Close()
	words, _ := io.ReadAll(io.LimitReader(file, maxCommandLine))
	return strings.Split(strings.TrimRight(string(words), "\x00"), "\x00")
}
