package process

import (
	"os"
	"strconv"
	"strings"
)

// measure leaves at zero what it cannot read, as of a process that has just exited.
func (u *Usage) measure() {
	status := readFields(u.pid, "status")
	u.Name, u.Threads = status.text("Name"), int(status.sum("Threads"))
	u.Memory = status.sum("RssAnon", "RssShmem", "VmSwap") << 10
}

// DivideShared lowers Memory to this process's part of the pages that it shares, as forked workers do. That takes far
// longer to measure.
func (u *Usage) DivideShared() {
	if own := readFields(u.pid, "smaps_rollup").sum("Pss_Anon", "Pss_Shmem", "SwapPss"); own > 0 {
		u.Memory = own << 10
	} else {
		// It may have exited since it was measured.
		u.measure()
	}
}

// fields is a file under /proc with one "name: value" to a line.
type fields string

func readFields(pid int, file string) fields {
	content, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	return fields("\n" + string(content))
}

func (f fields) text(name string) string {
	_, rest, _ := strings.Cut(string(f), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

func (f fields) sum(names ...string) (total uint64) {
	for _, name := range names {
		number, _ := strconv.ParseUint(strings.TrimSuffix(f.text(name), " kB"), 10, 64)
		total += number
	}
	return total
}

// offerToBeKilledFirst has the system, when it runs out of memory, kill this process and those that it starts before
// the daemon. Where /proc cannot be written, the system chooses by size alone.
func offerToBeKilledFirst() {
	const path, raise, highest = "/proc/self/oom_score_adj", 500, 1000
	text, _ := os.ReadFile(path)
	score, _ := strconv.Atoi(strings.TrimSpace(string(text)))
	_ = os.WriteFile(path, []byte(strconv.Itoa(min(max(score, 0)+raise, highest))), 0)
}
