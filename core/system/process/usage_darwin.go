package process

import "github.com/shirou/gopsutil/v4/process"

// measure leaves at zero what it cannot read, as of a process that has just exited.
func (u *Usage) measure() {
	measured := process.Process{Pid: int32(u.pid)}
	u.Name, _ = measured.Name()
	threads, _ := measured.NumThreads()
	u.Threads = int(threads)
	if memory, err := measured.MemoryInfo(); err == nil {
		u.Memory = memory.RSS
	}
}

// DivideShared changes nothing, since macOS does not say what a process shares.
func (*Usage) DivideShared() {}

// offerToBeKilledFirst has nothing to do: macOS does not kill an ordinary process for want of memory.
func offerToBeKilledFirst() {}
