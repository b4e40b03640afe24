package nighttest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// ProcessInfo is a running process whose working folder is inside Night.Dir. It is found without
// Veglia's own process tracking, so that tests can check that tracking.
type ProcessInfo struct {
	PID  int
	Name string
	// started tells it from a later process with the same id.
	started string
}

// Processes lists the night's processes: the daemon, and all that it or an earlier one started.
func (n *Night) Processes() (found []ProcessInfo) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		folder, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid))
		if strings.HasPrefix(folder+"/", n.Dir+"/") {
			if info, _, alive := inspect(pid); alive {
				found = append(found, info)
			}
		}
	}
	return found
}

// Descendants lists the processes below p.
func (p *Process) Descendants() (found []ProcessInfo) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if info, _, alive := inspect(pid); alive && p.isAncestorOf(pid) {
			found = append(found, info)
		}
	}
	return found
}

func (p *Process) isAncestorOf(pid int) bool {
	for pid > 1 {
		if _, pid, _ = inspect(pid); pid == p.PID() {
			return true
		}
	}
	return false
}

// IsAlive reports whether the very same process still runs.
func (i ProcessInfo) IsAlive() bool {
	now, _, alive := inspect(i.PID)
	return alive && now.started == i.started
}

// KillDescendant is kill -9 for a descendant of p. It leaves any other process alone, and returns false.
func (p *Process) KillDescendant(victim ProcessInfo) bool {
	// The handle is taken before the checks, so that the kill cannot hit a process that reuses the id.
	handle, err := os.FindProcess(victim.PID)
	if err != nil {
		return false
	}
	defer func() { _ = handle.Release() }()
	return p.isAncestorOf(victim.PID) && victim.IsAlive() && !p.HasExited() && handle.Kill() == nil
}

func inspect(pid int) (info ProcessInfo, parent int, alive bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	nameEnd := strings.LastIndexByte(string(stat), ')')
	if nameEnd < 0 {
		return info, 0, false
	}
	const state, parentID, startTime = 0, 1, 19
	_, name, _ := strings.Cut(string(stat[:nameEnd]), "(")
	fields := strings.Fields(string(stat[nameEnd+1:]))
	parent, _ = strconv.Atoi(fields[parentID])
	return ProcessInfo{PID: pid, Name: name, started: fields[startTime]}, parent, fields[state] != "Z"
}
