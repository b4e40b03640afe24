package proxy

import (
	"slices"
	"strconv"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
)

// maxRecorded bounds the hosts that are recorded as reached, and likewise those recorded as refused.
const maxRecorded = 100

type crossings struct {
	mu               sync.Mutex
	reached, refused []string
	isOver           bool
}

// record lists each host once as reached, and once as refused.
func (p *Proxy) record(target endpoint.Endpoint, refused bool) {
	c, host := &p.crossings, target.Short()
	c.mu.Lock()
	defer c.mu.Unlock()
	known := &c.reached
	if refused {
		known = &c.refused
	}
	switch {
	case slices.Contains(*known, host):
	case len(*known) < maxRecorded:
		*known = append(*known, host)
		p.parts.Doors.Record(core.Crossing{Kind: core.CrossedToHost, Text: host, Refused: refused})
	case !c.isOver:
		c.isOver = true
		p.parts.Doors.Trouble(core.Say("network.too_many_hosts").With("Limit", strconv.Itoa(maxRecorded)))
	}
}
