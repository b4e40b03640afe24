package process

import (
	"bytes"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// self is this very program, even after an upgrade has replaced its file.
func (*Tracker) self() (string, error) { return "/proc/self/exe", nil }

// markLimit is the resource limit that carries the mark. Linux ignores the limit on file locks, yet
// hands it down through fork, exec, setsid and an emptied environment, and lets a user read it from
// all their processes.
const markLimit = unix.RLIMIT_LOCKS

// becomeReaper makes this process the parent of every orphan below it, and marks them all.
func becomeReaper(treeMark mark) error {
	// If a hard limit is too low for the mark, this fails, and the reaper works without a mark.
	_ = unix.Setrlimit(markLimit, &unix.Rlimit{Cur: uint64(treeMark), Max: unix.RLIM_INFINITY})
	return os.NewSyscallError("prctl", unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
}

func markOf(pid int) mark {
	var limit unix.Rlimit
	if unix.Prlimit(pid, markLimit, nil, &limit) != nil {
		return 0
	}
	return mark(limit.Cur)
}

func lookUp(pid int) (procInfo, bool) {
	stat, err := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
	// The fields that follow the program's name, which may hold anything.
	const state, parent, session, threads, started = 0, 1, 3, 17, 19
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if err != nil || len(fields) <= started {
		return procInfo{}, false
	}
	found := procInfo{pid: pid}
	found.parent, _ = strconv.Atoi(fields[parent])
	found.session, _ = strconv.Atoi(fields[session])
	found.started, _ = strconv.ParseUint(fields[started], 10, 64)
	// A process whose first thread has exited shows as a zombie while its others work on.
	found.dead = fields[state] == "X" || fields[state] == "Z" && fields[threads] == "1"
	return found, true
}

func allPIDs() []int { return numbersIn("/proc") }

func allProcesses() (all []procInfo) {
	for _, pid := range allPIDs() {
		if found, exists := lookUp(pid); exists {
			all = append(all, found)
		}
	}
	return all
}

// descendantsOf lists the running processes below one, until it has enough, without reading the whole table.
// It returns false on a kernel that keeps no lists of children.
func descendantsOf(top, enough int) (found []procInfo, complete bool) {
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		return nil, false
	}
	seen := map[int]bool{}
	for parents := []int{top}; len(parents) > 0 && len(found) < enough; parents = parents[1:] {
		for _, pid := range childrenOf(parents[0]) {
			child, exists := lookUp(pid)
			if exists && !child.dead && (child.parent == parents[0] || child.parent == top) && !seen[pid] {
				found, parents, seen[pid] = append(found, child), append(parents, pid), true
			}
		}
	}
	return found, true
}

func childrenOf(pid int) (children []int) {
	threads := "/proc/" + strconv.Itoa(pid) + "/task/"
	for _, thread := range numbersIn(threads) {
		list, _ := os.ReadFile(threads + strconv.Itoa(thread) + "/children")
		children = append(children, numbers(strings.Fields(string(list)))...)
	}
	return children
}

func numbersIn(folder string) []int {
	opened, err := os.Open(folder)
	if err != nil {
		return nil
	}
	defer opened.Close()
	names, _ := opened.Readdirnames(0)
	return numbers(names)
}

func numbers(words []string) (found []int) {
	for _, word := range words {
		if number, err := strconv.Atoi(word); err == nil {
			found = append(found, number)
		}
	}
	return found
}
