package core

import "time"

// Plugin says which plugin to start and what to hand it.
type Plugin struct {
	// Name is the key under agents or notifiers in the config.
	Name string
	// Type is a built-in type. It is empty when Path names a third party's program.
	Type   string
	Path   string
	SHA256 string
	// Settings is a JSON object of the keys that Veglia does not know. The plugin checks them.
	Settings []byte
	// Source is the file and line of the entry, for errors about Settings.
	Source string
}

// Profile is a way to run an agent: a type, a program and a login.
type Profile struct {
	Plugin
	Traits  Traits
	Command string
	Args    []string
	// Env holds NAME=value entries that are added to the agent's environment.
	Env        []string
	MCPServers []MCPServer
	// OwnFiles and OwnKeys are the paths and the variables that the agent needs and its commands must not have,
	// besides those that its plugin names.
	OwnFiles, OwnKeys []string
	// Observed says that the agent decides what to ask, so the policy can only watch it.
	Observed bool
	// Fallback names the profile that takes over at a usage limit.
	Fallback string
	// Prices is nil unless the owner gave them.
	Prices *Prices
}

// Traits are what an agent type declares about itself that must be known without starting its plugin.
// What depends on the agent's own settings is in AgentSetup.
type Traits struct {
	// RunsCommands says that it runs a job's run list, and has no model, conversation or cost.
	RunsCommands bool
	// ObservedOnly says that the agent decides by itself what to ask, so no policy can be enforced on it.
	ObservedOnly bool
}

// MCPServer is a program to start, or a URL to call, for more tools.
type MCPServer struct {
	Name    string
	Command string
	Args    []string
	// Env and Headers hold NAME=value entries.
	Env     []string
	URL     string
	Headers []string
}

// ProfileState records what prevents runs of one profile on one machine: a usage limit or a lost login.
type ProfileState struct {
	Agent string `json:"agent"`
	Host  string `json:"host,omitempty"`
	// UsageLimit is the last limit of the whole account. ModelLimits has those of one model each, under the name that
	// the run gave it, which is empty for the agent's default.
	UsageLimit
	ModelLimits map[string]UsageLimit `json:"model_limits,omitempty"`
	// Trouble is a usage limit, a lost login or empty credit that the owner has been told of.
	Trouble FailureKind `json:"trouble,omitempty"`
	// Refused is when a run last failed for a lost login or empty credit.
	Refused time.Time `json:"refused,omitzero"`
	// RemovalTold is the last day on which the owner was told that work waits for the profile to come back.
	RemovalTold Day `json:"removal_told,omitempty"`
}

// UsageLimit is a limit that a provider has given.
type UsageLimit struct {
	Until time.Time `json:"limited_until,omitzero"`
	// Seen is when a run last met it.
	Seen time.Time `json:"limit_seen,omitzero"`
}

// NextTry is when a run may start under the limit. A long one is tried before its end, since buying credit or changing
// the plan ends it early.
func (l UsageLimit) NextTry() time.Time {
	const longestWait = 6 * time.Hour
	if l.Until.IsZero() || l.Seen.IsZero() {
		return l.Until
	}
	return Earliest(l.Until, l.Seen.Add(longestWait))
}

// LimitOf gives the limit that holds a model's runs back for longest. It may be over.
func (s ProfileState) LimitOf(model string) UsageLimit {
	if own := s.ModelLimits[model]; own.NextTry().After(s.NextTry()) {
		return own
	}
	return s.UsageLimit
}

// Refuses reports whether the provider refused the profile's last run, for its login or its credit.
func (s ProfileState) Refuses() bool { return s.Trouble == FailedLogin || s.Trouble == FailedCredit }

// ProfileTrouble says that a profile has lost its login or has no credit. The report knows the runs that failed for
// it by this phrase.
func ProfileTrouble(agent string, kind FailureKind) Phrase {
	return Say("alert.profile_"+string(kind)).With("Agent", agent)
}

// ModelName names one model of a profile to the owner. An empty model is the agent's default.
func ModelName(agent, model string) Phrase {
	if model == "" {
		return Say("alert.default_model").With("Agent", agent)
	}
	return Say("alert.named_model").With("Agent", agent).With("Model", model)
}

var profileStates = &Schema[string, ProfileState]{
	Name: "profile",
	ID:   func(s ProfileState) string { return s.Agent + "@" + s.Host },
	Key:  TextKey[string],
}

// ProfileStates holds a state for each profile that has had trouble.
func (tx *Tx) ProfileStates() Table[string, ProfileState] {
	return profileStates.In(tx)
}

// ProfileState returns a profile's state on one machine, which is empty at first.
func (tx *Tx) ProfileState(agent, host string) ProfileState {
	state := ProfileState{Agent: agent, Host: host}
	if stored, found := tx.ProfileStates().Get(profileStates.ID(state)); found {
		return stored
	}
	return state
}
