package sandbox

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/mem"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/process"
)

// Control groups would need the system's consent, which an ordinary user rarely has. So the daemon measures the
// commands itself, the more often the closer they are to their bound.
const (
	// fastestGrowth is how many bytes a program is taken to be able to fill in a second.
	fastestGrowth = 2 << 30
	shortestPause = 20 * time.Millisecond
	longestPause  = time.Second
)

// maxThreads bounds the processes and threads of a run's commands together.
func maxThreads() int { return max(4096, 128*runtime.NumCPU()) }

// defaultMemory is three quarters of the machine's.
var defaultMemory = sync.OnceValues(func() (uint64, error) {
	machine, err := mem.VirtualMemory()
	if err != nil {
		return 0, err
	}
	return machine.Total / 4 * 3, nil
})

func (s *sandbox) setMemoryBound() (err error) {
	if s.memory = s.spec.Settings.Memory; s.memory == 0 {
		s.memory, err = defaultMemory()
	}
	return err
}

func (s *sandbox) watchLimits() error {
	var watching sync.WaitGroup
	watching.Go(func() {
		for pause := time.Duration(0); ; pause = s.enforceLimits() {
			select {
			case <-s.ctx.Done():
				return
			case <-time.After(pause):
			}
		}
	})
	s.onClose(func() error {
		watching.Wait()
		return nil
	})
	return nil
}

// enforceLimits measures the commands once, and gives the time until it must do so again.
func (s *sandbox) enforceLimits() time.Duration {
	begun := time.Now()
	running := process.Below(s.commands.PID(), maxThreads()+1)
	memory, threads := totalOf(running)
	if threads > maxThreads() {
		// Programs that multiply cannot be ended one by one.
		s.spec.Doors.Fail(core.Say("limits.processes").With("Count", strconv.Itoa(maxThreads())))
		s.commands.End()
		return longestPause
	}
	// The parts of shared pages shift while workers start or exit, so one sum over the bound proves nothing.
	for tries := 0; tries < 2 && memory > s.memory; tries++ {
		for i := range running {
			running[i].DivideShared()
		}
		memory, _ = totalOf(running)
	}
	if memory > s.memory {
		largest := slices.MaxFunc(running, func(a, b process.Usage) int { return cmp.Compare(a.Memory, b.Memory) })
		s.tellOfKill(largest.Name)
		largest.Kill()
		return shortestPause
	}
	untilFull := time.Duration(float64(s.memory-memory) / fastestGrowth * float64(time.Second))
	// Measuring takes no more than a tenth of a processor.
	return min(max(untilFull, shortestPause, 10*time.Since(begun)), longestPause)
}

func totalOf(running []process.Usage) (memory uint64, threads int) {
	for _, one := range running {
		memory, threads = memory+one.Memory, threads+one.Threads
	}
	return memory, threads
}

func (s *sandbox) tellOfKill(program string) {
	s.hints.Set("memory", fmt.Sprintf("The sandbox killed %q, because the commands together used more than %s of "+
		"memory. Do the work in smaller parts, or with fewer processes.", program, humanize.IBytes(s.memory)))
	s.spec.Doors.Trouble(core.Say("limits.memory").With("Program", program).With("Memory", humanize.IBytes(s.memory)))
}
