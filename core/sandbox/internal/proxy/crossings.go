package proxy

import (
	"slices"
	"strconv"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
)

// maxRecorded bounds the hosts that are recorded with each outcome.
const maxRecorded = 100

// The outcomes of a connection, as crossings that lack their host.
var (
	hostReached = core.Crossing{Kind: core.CrossedToHost}
	hostRefused = core.Crossing{Kind: core.CrossedToHost, Refused: true}
	hostDown    = core.Crossing{Kind: core.CrossedToDownHost}
)

type crossings struct {
	mu sync.Mutex
	// hosts has those that were recorded, by outcome.
	hosts  map[core.Crossing][]string
	isOver bool
}

// record lists each host once with each outcome.
func (p *Proxy) record(target endpoint.Endpoint, outcome core.Crossing) {
	c, host := &p.crossings, target.Short()
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.hosts == nil {
		c.hosts = map[core.Crossing][]string{}
	}
	switch known := c.hosts[outcome]; {
	case slices.Contains(known, host):
	case len(known) < maxRecorded:
		c.hosts[outcome] = append(known, host)
		outcome.Text = host
		p.parts.Doors.Record(outcome)
	case !c.isOver:
		c.isOver = true
		p.parts.Doors.Trouble(core.Say("network.too_many_hosts").With("Limit", strconv.Itoa(maxRecorded)))
	}
}
