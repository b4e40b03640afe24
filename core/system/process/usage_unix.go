//go:build unix

package process

import (
	"slices"
	"syscall"
)

// Below measures the running processes that descend from one. It may stop once it has found enough.
func Below(pid, enough int) (all []Usage) {
	found, complete := descendantsOf(pid, enough)
	if !complete {
		found = scan(0, func(chain ancestry) bool {
			return slices.ContainsFunc(chain, func(a ancestor) bool { return a.parent == pid })
		})
	}
	for _, one := range found {
		usage := Usage{pid: one.pid, started: one.started}
		usage.measure()
		all = append(all, usage)
	}
	return all
}

// Kill kills the process that was measured, and never a later one with its number.
func (u Usage) Kill() {
	signalAll(map[int]procInfo{u.pid: {pid: u.pid, started: u.started}}, syscall.SIGKILL)
}
