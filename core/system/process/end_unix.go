//go:build unix

package process

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"
)

const (
	// grace is the time between asking a process to end and killing it.
	grace = time.Second
	// patience is how long a process may take to die before it is given up.
	patience    = 5 * time.Second
	longestPoll = 50 * time.Millisecond
)

// end ends the processes that find lists, until it lists none. One that it has listed once stays
// on the list, since losing its parent may hide it.
func end(find func() []entry) error {
	left := map[int]entry{}
	begun := time.Now()
	for round, poll := 0, 2*time.Millisecond; ; round, poll = round+1, min(2*poll, longestPoll) {
		maps.DeleteFunc(left, func(_ int, known entry) bool { return !known.isAlive() })
		for _, found := range find() {
			left[found.pid] = found
		}
		elapsed := time.Since(begun)
		switch {
		case len(left) == 0:
			return nil
		case round == 0:
			signalAll(left, syscall.SIGTERM, syscall.SIGCONT)
		case elapsed >= grace:
			signalAll(left, syscall.SIGKILL)
		}
		if elapsed > grace+patience {
			return fmt.Errorf("could not end the processes %v", slices.Sorted(maps.Keys(left)))
		}
		time.Sleep(poll)
	}
}

func (e entry) isAlive() bool {
	now, exists := lookUp(e.pid)
	return exists && !now.dead && now.started == e.started
}

func signalAll(targets map[int]entry, signals ...os.Signal) {
	for _, target := range targets {
		// On Linux the handle pins the process, so once it is checked no reused pid can be hit.
		handle, err := os.FindProcess(target.pid)
		if err != nil {
			continue
		}
		if target.isAlive() {
			for _, signal := range signals {
				// Whatever survives is found again, and reported in the end.
				_ = handle.Signal(signal)
			}
		}
		_ = handle.Release()
	}
}

// sweep ends every process with one of an owner's marks, other than those of live families and
// those that this process is itself below.
func sweep(by owner, live []*family) error {
	own, _ := trace(os.Getpid())
	isLeftover := func(m mark) bool {
		return by.made(m) && !own.belongsTo(0, m) && !slices.ContainsFunc(live, func(f *family) bool { return f.mark == m })
	}
	if !slices.ContainsFunc(everyPID(), func(pid int) bool { return isLeftover(markOf(pid)) }) {
		return nil
	}
	return end(func() []entry {
		return scan(0, func(line lineage) bool {
			return slices.ContainsFunc(line, func(a ancestor) bool { return isLeftover(a.mark) })
		})
	})
}
