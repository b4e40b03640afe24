package core

import "time"

// Backoff is a wait that doubles with each failure in a row, from First up to Longest.
type Backoff struct{ First, Longest time.Duration }

// After is the wait after that many failures. It is First for one failure or none.
func (b Backoff) After(failures int) time.Duration {
	wait := b.First
	for ; failures > 1 && wait < b.Longest; failures-- {
		wait *= 2
	}
	return min(wait, b.Longest)
}
