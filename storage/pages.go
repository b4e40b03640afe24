package storage

import (
	"sync"
	"sync/atomic"
)

const (
	// maxMapped is how far reading may add to the process's resident memory before the store's pages are released.
	maxMapped = 8 << 20
	// The resident memory is measured after each bytesPerCheck that are read. A read counts for at least a page.
	bytesPerCheck = 256 << 10
	pageSize      = 4 << 10
)

// pageLimit bounds the memory that Badger's memory maps take. Whatever is read through them stays resident, so one
// report on a large night would leave most of the store in the process's memory.
type pageLimit struct {
	unchecked atomic.Int64

	mu sync.Mutex
	// least is the smallest result of mappedBytes since the last release, or zero before the first check.
	least int
}

// noteRead counts a read from the store in dir, and releases the store's pages if too many have gathered.
func (p *pageLimit) noteRead(dir string, bytes int) {
	if p.unchecked.Add(int64(max(bytes, pageSize))) < bytesPerCheck || !p.mu.TryLock() {
		return
	}
	defer p.mu.Unlock()
	p.unchecked.Store(0)
	switch mapped := mappedBytes(); {
	case p.least == 0 || mapped < p.least:
		p.least = mapped
	case mapped-p.least > maxMapped:
		releasePages(dir)
		p.least = mappedBytes()
	}
}
