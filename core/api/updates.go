package api

import "sync"

// Updates lets a front end wait until a record may have changed, so that it need not poll. The zero value is ready.
type Updates struct {
	mu    sync.Mutex
	count uint64
	// next is nil while nobody has asked for it.
	next chan struct{}
}

// Signal wakes whoever waits. It never blocks.
func (u *Updates) Signal() {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.count++
	if u.next != nil {
		close(u.next)
		u.next = nil
	}
}

// Next counts the signals so far, and gives a channel that the next one closes.
func (u *Updates) Next() (count uint64, next <-chan struct{}) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.next == nil {
		u.next = make(chan struct{})
	}
	return u.count, u.next
}
