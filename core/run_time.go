package core

import "time"

// Phase is what a run spends time on. It is in exactly one from its creation to its end.
type Phase string

// The phases.
const (
	PhaseQueued Phase = "queued"
	// PhaseLimit is time in the queue while the agent's profile is at its usage limit.
	PhaseLimit Phase = "limit"
	// PhaseSetup lasts from the start until the agent has its prompt.
	PhaseSetup Phase = "setup"
	PhaseWork  Phase = "work"
	// PhaseAnswer is time in which a request blocks the run, even if it also waits for its children.
	PhaseAnswer   Phase = "answer"
	PhaseChildren Phase = "children"
	// PhaseLanding is the verifying and landing of the change, after the agent has ended.
	PhaseLanding Phase = "landing"
)

// RunTime divides a run's time among the phases.
type RunTime struct {
	// Spent is the time up to Since. From then on the run has been in Current, which is empty once it has ended.
	Spent   Durations `json:"spent,omitzero"`
	Current Phase     `json:"current,omitempty"`
	Since   time.Time `json:"since,omitzero"`
	// Stage is the phase that the run is in whenever it waits neither for an answer nor for its children.
	Stage Phase `json:"stage,omitempty"`
}

// Durations has the time of each phase.
type Durations struct {
	Queued   time.Duration `json:"queued,omitempty"`
	Limit    time.Duration `json:"limit,omitempty"`
	Setup    time.Duration `json:"setup,omitempty"`
	Work     time.Duration `json:"work,omitempty"`
	Answer   time.Duration `json:"answer,omitempty"`
	Children time.Duration `json:"children,omitempty"`
	Landing  time.Duration `json:"landing,omitempty"`
}

func (d *Durations) add(phase Phase, spent time.Duration) {
	switch phase {
	case PhaseQueued:
		d.Queued += spent
	case PhaseLimit:
		d.Limit += spent
	case PhaseSetup:
		d.Setup += spent
	case PhaseWork:
		d.Work += spent
	case PhaseAnswer:
		d.Answer += spent
	case PhaseChildren:
		d.Children += spent
	case PhaseLanding:
		d.Landing += spent
	}
}

// QueuedSince is the time of a new run.
func QueuedSince(created time.Time) RunTime {
	return RunTime{Current: PhaseQueued, Since: created, Stage: PhaseQueued}
}

// TimeAt gives the run's time, counted up to an instant, and going on in the phase that its fields now describe. A
// clock that was set back counts nothing twice.
func (r Run) TimeAt(now time.Time) RunTime {
	counted := r.Time
	if counted.Current == "" {
		return RunTime{Spent: counted.Spent}
	}
	if now.After(counted.Since) {
		counted.Spent.add(counted.Current, now.Sub(counted.Since))
		counted.Since = now
	}
	switch {
	case r.Status.HasEnded():
		return RunTime{Spent: counted.Spent}
	case r.Status == RunWaiting:
		counted.Current = PhaseAnswer
	case len(r.Awaits) > 0:
		counted.Current = PhaseChildren
	default:
		counted.Current = counted.Stage
	}
	return counted
}
