package sandboxtest

import (
	"context"
	"slices"
	"sync"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/endpoint"
	"github.com/veglia-bot/veglia/core/policy"
)

// Doors allows what Decide allows, and by default nothing. It remembers what it was told.
type Doors struct {
	// Decide may block. Set it before the sandbox opens.
	Decide func(context.Context, core.Action) core.Permission
	// Network has the Network rules. A connection that none of them decides goes to Decide.
	Network core.Rules
	// VerifyCommit, if set, is asked about each commit before it is pushed from a private copy.
	VerifyCommit func(commit string) error

	mu                 sync.Mutex
	made               *policy.Policy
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

// Evaluate implements core.Doors.
func (d *Doors) Evaluate(action core.Action) core.Evaluation { return d.policy().Evaluate(action) }

// Hosts implements core.Doors.
func (d *Doors) Hosts() []endpoint.Pattern { return d.policy().Hosts() }

// AllowHosts adds an allow rule for each pattern.
func (d *Doors) AllowHosts(patterns ...string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, pattern := range patterns {
		d.Network.Allow = append(d.Network.Allow, core.Rule{Text: core.ToolNetwork + "(" + pattern + ")"})
	}
	d.made = nil
}

func (d *Doors) policy() *policy.Policy {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.made == nil {
		made, err := policy.New(policy.Scope{Dir: "/nonexistent", Home: "/nonexistent", Rules: d.Network})
		if err != nil {
			panic(err)
		}
		d.made = made
	}
	return d.made
}

// Verify implements core.Doors.
func (d *Doors) Verify(_ context.Context, commit string) error {
	if d.VerifyCommit == nil {
		return nil
	}
	return d.VerifyCommit(commit)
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
