package power

import (
	"runtime"

	"golang.org/x/sys/windows"
)

// inhibitFromThread keeps the machine awake for as long as one thread lives.
func inhibitFromThread() (release func(), err error) {
	const continuous, systemRequired = 0x80000000, 0x1
	held, released := make(chan error), make(chan struct{})
	go func() {
		// Never unlocked, so the thread ends with the goroutine.
		runtime.LockOSThread()
		set := windows.NewLazySystemDLL("kernel32.dll").NewProc("SetThreadExecutionState")
		if previous, _, err := set.Call(continuous | systemRequired); previous == 0 {
			held <- err
			return
		}
		held <- nil
		<-released
		_, _, _ = set.Call(continuous)
	}()
	return func() { close(released) }, <-held
}
