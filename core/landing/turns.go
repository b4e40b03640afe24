package landing

import (
	"context"
	"slices"
	"sync"
)

// turns lets one caller at a time hold each key, first come first served. The zero value is ready.
type turns[K comparable] struct {
	mu sync.Mutex
	// queues begin with the holder. A channel is closed when its turn comes.
	queues map[K][]chan struct{}
}

// take waits for the caller's turn, or until ctx ends. A free key is taken even if ctx has ended.
func (t *turns[K]) take(ctx context.Context, key K) (release func(), _ error) {
	turn := make(chan struct{})
	release = func() { t.leave(key, turn) }
	if t.join(key, turn) {
		return release, nil
	}
	select {
	case <-turn:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, context.Cause(ctx)
	}
}

func (t *turns[K]) join(key K, turn chan struct{}) (isFirst bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.queues == nil {
		t.queues = map[K][]chan struct{}{}
	}
	t.queues[key] = append(t.queues[key], turn)
	return len(t.queues[key]) == 1
}

func (t *turns[K]) leave(key K, turn chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	place := slices.Index(t.queues[key], turn)
	t.queues[key] = slices.Delete(t.queues[key], place, place+1)
	if len(t.queues[key]) == 0 {
		delete(t.queues, key)
	} else if place == 0 {
		close(t.queues[key][0])
	}
}
