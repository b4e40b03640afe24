//go:build unix

package process

import (
	"os"
	"slices"
)

// procInfo is one row of the process table.
type procInfo struct {
	pid     int
	parent  int
	session int
	// started tells the process from a later one with the same pid. Its unit is the system's.
	started uint64
	// dead says that it has exited, and only waits for its parent to notice.
	dead bool
}

// ancestry is a process and its ancestors, each with its mark.
type ancestry []ancestor

type ancestor struct {
	procInfo
	mark mark
}

// ancestryOf follows a process's parents as far as this user can see. It returns false when there is
// no such process.
func ancestryOf(pid int) (ancestry, bool) {
	var chain ancestry
	for next := pid; next > 0; {
		found, exists := lookUp(next)
		if exists && !slices.ContainsFunc(chain, func(a ancestor) bool { return a.pid == next }) {
			chain = append(chain, ancestor{procInfo: found, mark: markOf(next)})
			next = found.parent
			continue
		}
		if len(chain) == 0 {
			return nil, false
		}
		if child, exists := lookUp(chain[len(chain)-1].pid); exists && child.parent == next {
			// The parent is hidden from this user.
			break
		}
		// An ancestor exited during the walk, so its children have a new parent.
		chain, next = nil, pid
	}
	return chain, true
}

// belongsTo is the definition of a tree: a process is in it when it, or an ancestor, is in the
// reaper's session or has the tree's mark. Pass zero for a reaper that is gone.
func (chain ancestry) belongsTo(reaper int, treeMark mark) bool {
	return slices.ContainsFunc(chain, func(a ancestor) bool {
		return a.mark == treeMark || reaper != 0 && a.session == reaper
	})
}

// scan lists the running processes, other than this one, that started no earlier than since and
// whose ancestry satisfies wanted. Ancestors that started before since are left out. It reads the whole
// process table, once.
func scan(since uint64, wanted func(ancestry) bool) (found []procInfo) {
	table := map[int]ancestor{}
	for _, row := range allProcesses() {
		if row.started >= since {
			table[row.pid] = ancestor{procInfo: row, mark: markOf(row.pid)}
		}
	}
	for pid, candidate := range table {
		var chain ancestry
		// The length is bounded because reused pids could make the parents form a cycle.
		for next, known := candidate, true; known && len(chain) < len(table); next, known = table[next.parent] {
			chain = append(chain, next)
		}
		if !candidate.dead && pid != os.Getpid() && wanted(chain) {
			found = append(found, candidate.procInfo)
		}
	}
	return found
}
