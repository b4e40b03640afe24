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
	// gracePeriod is the time between asking a process to end and killing it.
	gracePeriod = time.Second
	// killTimeout is how long a killed process may take to die before terminate reports an error.
	killTimeout     = 5 * time.Second
	maxPollInterval = 50 * time.Millisecond
)

// terminate signals the processes that find lists until none is left: SIGTERM first, and SIGKILL after
// gracePeriod. A process that was listed once is followed until it dies, because find may no longer
// see it once its parent is gone.
func terminate(find func() []procInfo) error {
	left := map[int]procInfo{}
	begun := time.Now()
	for round, poll := 0, 2*time.Millisecond; ; round, poll = round+1, min(2*poll, maxPollInterval) {
		maps.DeleteFunc(left, func(_ int, known procInfo) bool { return !known.isAlive() })
		for _, found := range find() {
			left[found.pid] = found
		}
		elapsed := time.Since(begun)
		switch {
		case len(left) == 0:
			return nil
		case round == 0:
			signalAll(left, syscall.SIGTERM, syscall.SIGCONT)
		case elapsed >= gracePeriod:
			signalAll(left, syscall.SIGKILL)
		}
		if elapsed > gracePeriod+killTimeout {
			return fmt.Errorf("could not end the processes %v", slices.Sorted(maps.Keys(left)))
		}
		time.Sleep(poll)
	}
}

func (p procInfo) isAlive() bool {
	now, exists := lookUp(p.pid)
	return exists && !now.dead && now.started == p.started
}

func signalAll(targets map[int]procInfo, signals ...os.Signal) {
	for _, target := range targets {
		// On Linux the handle pins the process, so once it is checked no reused pid can be hit.
		handle, err := os.FindProcess(target.pid)
		if err != nil {
			continue
		}
		if target.isAlive() {
			for _, signal := range signals {
				// Whatever survives is found again, and terminate reports it in the end.
				_ = handle.Signal(signal)
			}
		}
		_ = handle.Release()
	}
}

// sweep ends every process that has the mark of a tree of this data folder. It spares the live trees,
// and any tree that this process is itself in.
func sweep(folder folderID, live []*osTree) error {
	own, _ := ancestryOf(os.Getpid())
	isLeftover := func(m mark) bool {
		isLive := slices.ContainsFunc(live, func(tree *osTree) bool { return tree.mark == m })
		return folder.owns(m) && !own.belongsTo(0, m) && !isLive
	}
	if !slices.ContainsFunc(allPIDs(), func(pid int) bool { return isLeftover(markOf(pid)) }) {
		return nil
	}
	return terminate(func() []procInfo {
		return scan(0, func(chain ancestry) bool {
			return slices.ContainsFunc(chain, func(a ancestor) bool { return isLeftover(a.mark) })
		})
	})
}
