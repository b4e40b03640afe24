// Package lastdiff keeps the diff that is being read, so that turning a page starts no git and asks no other machine.
package lastdiff

import (
	"sync"
	"time"

	"github.com/veglia-bot/veglia/core/api"
)

// keptFor is how long a diff stays in memory after its last page was turned.
const keptFor = 5 * time.Minute

// Cache holds one diff. The zero value is empty.
type Cache struct {
	mu     sync.Mutex
	diff   api.Diff
	expiry *time.Timer
}

// Read gives the diff of a change's revision ForReading. It calls get unless that diff is kept.
func (c *Cache) Read(
	change api.Change, mask func(string) string, get func(api.ChangeRef) (api.Diff, error),
) (_ api.Diff, err error) {
	c.mu.Lock()
	diff := c.diff
	c.mu.Unlock()
	if diff.ID != change.ID || diff.Revision != change.Revision {
		if diff, err = get(api.ChangeRef{ID: change.ID.String(), Revision: change.Revision}); err != nil {
			return diff, err
		}
		diff = diff.ForReading(mask)
	}
	c.keep(diff)
	return diff, nil
}

func (c *Cache) keep(diff api.Diff) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expiry == nil {
		c.expiry = time.AfterFunc(keptFor, func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			c.diff = api.Diff{}
		})
	}
	c.diff = diff
	c.expiry.Reset(keptFor)
}
