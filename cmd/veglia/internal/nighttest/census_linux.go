package nighttest

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Resident is a living process whose working folder is in the night's. It is found without the
// help of Veglia's own tracking, which it serves to check.
type Resident struct {
	PID  int
	Name string
	// started tells it from a later process with the same id.
	started string
}

// Census lists the night's processes: the daemon, and all that it or an earlier one started.
func (n *Night) Census() (residents []Resident) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, _ := strconv.Atoi(entry.Name())
		if folder, _ := os.Readlink(fmt.Sprintf("/proc/%d/cwd", pid)); strings.HasPrefix(folder+"/", n.Dir+"/") {
			if resident, _, alive := inspect(pid); alive {
				residents = append(residents, resident)
			}
		}
	}
	return residents
}

// IsAlive reports whether the very same process still runs.
func (r Resident) IsAlive() bool {
	now, _, alive := inspect(r.PID)
	return alive && now.started == r.started
}

// KillBelow is kill -9 for a descendant of p. It leaves any other process alone, and returns false.
func (p *Process) KillBelow(victim Resident) bool {
	// The handle is taken first: it never follows the id to another process.
	handle, err := os.FindProcess(victim.PID)
	if err != nil {
		return false
	}
	defer func() { _ = handle.Release() }()
	for pid := victim.PID; pid > 1; {
		if _, pid, _ = inspect(pid); pid == p.PID() {
			return victim.IsAlive() && !p.HasExited() && handle.Kill() == nil
		}
	}
	return false
}

func inspect(pid int) (resident Resident, parent int, alive bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	nameEnd := strings.LastIndexByte(string(stat), ')')
	if nameEnd < 0 {
		return resident, 0, false
	}
	const state, parentID, startTime = 0, 1, 19
	_, name, _ := strings.Cut(string(stat[:nameEnd]), "(")
	fields := strings.Fields(string(stat[nameEnd+1:]))
	parent, _ = strconv.Atoi(fields[parentID])
	return Resident{PID: pid, Name: name, started: fields[startTime]}, parent, fields[state] != "Z"
}
