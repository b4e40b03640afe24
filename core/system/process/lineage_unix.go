//go:build unix

package process

import (
	"os"
	"slices"
)

// entry is one row of the process table.
type entry struct {
	pid     int
	parent  int
	session int
	// started tells the process from a later one with the same pid. Its unit is the system's.
	started uint64
	// dead says that it has exited, and only waits for its parent to notice.
	dead bool
}

// lineage is a process and its ancestors, each with its mark.
type lineage []ancestor

type ancestor struct {
	entry
	mark mark
}

// trace returns false when there is no such process.
func trace(pid int) (lineage, bool) {
	var line lineage
	for next := pid; next > 0; {
		found, exists := lookUp(next)
		if exists && !slices.ContainsFunc(line, func(a ancestor) bool { return a.pid == next }) {
			line = append(line, ancestor{entry: found, mark: markOf(next)})
			next = found.parent
			continue
		}
		if len(line) == 0 {
			return nil, false
		}
		if child, exists := lookUp(line[len(line)-1].pid); exists && child.parent == next {
			// The parent is hidden from this user.
			break
		}
		// An ancestor exited during the walk, so its children have a new parent.
		line, next = nil, pid
	}
	return line, true
}

// belongsTo is the definition of a tree: a process is in it when it, or an ancestor, is in the
// keeper's session or has the tree's mark. A keeper of zero is one that is gone.
func (l lineage) belongsTo(keeper int, treeMark mark) bool {
	return slices.ContainsFunc(l, func(a ancestor) bool {
		return a.mark == treeMark || keeper != 0 && a.session == keeper
	})
}

// scan lists the living processes, other than this one, that started no earlier than since and
// whose lineage back to then is wanted. It reads the whole process table, once.
func scan(since uint64, wanted func(lineage) bool) (found []entry) {
	table := map[int]ancestor{}
	for _, row := range everyProcess() {
		if row.started >= since {
			table[row.pid] = ancestor{entry: row, mark: markOf(row.pid)}
		}
	}
	for pid, candidate := range table {
		var line lineage
		// The bound ends a loop that reused pids could make.
		for next, known := candidate, true; known && len(line) < len(table); next, known = table[next.parent] {
			line = append(line, next)
		}
		if !candidate.dead && pid != os.Getpid() && wanted(line) {
			found = append(found, candidate.entry)
		}
	}
	return found
}
