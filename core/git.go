package core

// GitFacts is what a run did to its repository, as seen by the runner and not as told by the agent.
type GitFacts struct {
	// Head is the commit that was checked out when the run began. It is the last one that the run is sure to
	// have seen.
	Head    string   `json:"head,omitempty"`
	Branch  string   `json:"branch,omitempty"`
	Commits []Commit `json:"commits,omitempty"`
	// AlsoPushed are commits from before the run that it pushed. They are not its work.
	AlsoPushed []Commit `json:"also_pushed,omitempty"`
	// Modified lists files that the run changed and left uncommitted, from the checkout's root.
	Modified []string `json:"modified,omitempty"`
	// Cleared lists files that were uncommitted before the run and no longer are. With it, the report does not
	// warn of files that an earlier run left and this one committed.
	Cleared []string `json:"cleared,omitempty"`
	// Unsure says that another run shared the checkout, and Modified may be its work.
	Unsure bool `json:"unsure,omitempty"`
}

// Commit is one commit that a run made or pushed. Lists of them are oldest first.
type Commit struct {
	Hash    string `json:"hash"`
	Subject string `json:"subject"`
	// Unpushed says that the repository has a remote, and the commit is not on it.
	Unpushed bool `json:"unpushed,omitempty"`
	Pushed   bool `json:"pushed,omitempty"`
	// URL is the commit's page, when it was pushed to a known forge.
	URL string `json:"url,omitempty"`
	// Unsure says that the commit appeared during the run but may be someone else's.
	Unsure bool `json:"unsure,omitempty"`
}
