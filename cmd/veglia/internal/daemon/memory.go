package daemon

import (
	"runtime/debug"
	"time"
)

// trimDelay is how long the daemon must have no run before its memory is trimmed. It lets the last
// run's messages go out first.
const trimDelay = time.Second

// memoryTrimmer returns unused heap to the system once each time that the daemon becomes idle. Left to
// itself, Go would keep what start-up or a busy night needed for minutes longer. The zero value is ready.
type memoryTrimmer struct {
	// timer is nil while there is a run.
	timer *time.Timer
}

// observe takes the number of live runs after a pass of the engine's loop. Only that loop calls it.
func (m *memoryTrimmer) observe(runs int) {
	switch {
	case runs == 0 && m.timer == nil:
		m.timer = time.AfterFunc(trimDelay, debug.FreeOSMemory)
	case runs > 0 && m.timer != nil:
		m.timer.Stop()
		m.timer = nil
	}
}
