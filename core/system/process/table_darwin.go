package process

import (
	"bytes"
	"os"

	"golang.org/x/sys/unix"
)

func (t *Tracker) self() (string, error) { return t.Program() }

// becomeReaper has nothing to do: macOS has no subreaper, and the mark is in the environment.
func becomeReaper(mark) error { return nil }

func markOf(pid int) mark {
	// The arguments and the environment that the process was started with, each ending in a zero.
	startedWith, _ := unix.SysctlRaw("kern.procargs2", pid)
	_, rest, _ := bytes.Cut(startedWith, []byte("\x00"+markVariable+"="))
	value, _, _ := bytes.Cut(rest, []byte{0})
	return parseMark(string(value))
}

func lookUp(pid int) (procInfo, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid {
		return procInfo{}, false
	}
	return infoOf(info), true
}

func infoOf(info *unix.KinfoProc) procInfo {
	const zombie = 5
	session, _ := unix.Getsid(int(info.Proc.P_pid))
	return procInfo{
		pid: int(info.Proc.P_pid), parent: int(info.Eproc.Ppid), session: session,
		started: uint64(info.Proc.P_starttime.Nano()), dead: info.Proc.P_stat == zombie,
	}
}

func allProcesses() (all []procInfo) {
	snapshot, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	for i := range snapshot {
		all = append(all, infoOf(&snapshot[i]))
	}
	return all
}

func allPIDs() (pids []int) {
	for _, found := range allProcesses() {
		pids = append(pids, found.pid)
	}
	return pids
}

// descendantsOf cannot tell from parents alone, since orphans go to launchd.
func descendantsOf(_, _ int) (found []procInfo, complete bool) { return nil, false }
