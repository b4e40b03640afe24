package sandboxtest

import (
	"context"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
)

// Doors allows what Decide allows, and by default nothing. It remembers what it was told.
type Doors struct {
	// Decide may block. Set it before the sandbox opens.
	Decide func(context.Context, core.Action) core.Permission

	mu                 sync.Mutex
	asked              []core.Action
	crossings          []core.Crossing
	troubles, failures []core.Phrase
}

// Permit implements core.Doors.
func (d *Doors) Permit(ctx context.Context, action core.Action) core.Permission {
	d.mu.Lock()
	d.asked = append(d.asked, action)
	d.mu.Unlock()
	if d.Decide == nil {
		return core.Permission{Message: "Refused by the test."}
	}
	return d.Decide(ctx, action)
}

// Record implements core.Doors.
func (d *Doors) Record(crossing core.Crossing) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.crossings = append(d.crossings, crossing)
}

// Crossings gives what Record was called with.
func (d *Doors) Crossings() []core.Crossing {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.crossings)
}

// Trouble implements core.Doors.
func (d *Doors) Trouble(trouble core.Phrase) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.troubles = append(d.troubles, trouble)
}

// Fail implements core.Doors.
func (d *Doors) Fail(reason core.Phrase) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failures = append(d.failures, reason)
}

// Asked gives the actions that Permit was called with.
func (d *Doors) Asked() []core.Action {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.asked)
}

// Troubles gives what Trouble was called with.
func (d *Doors) Troubles() []core.Phrase {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.troubles)
}

// Failures gives what Fail was called with.
func (d *Doors) Failures() []core.Phrase {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.failures)
}
