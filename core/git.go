package core

// GitFacts is what a run did to its repository, as seen by the runner and not as told by the agent.
type GitFacts struct {
	// Head is the commit that was checked out when the run began. It is the last one that the run is sure to
	// have seen.
	Head    string   `json:"head,omitempty"`
	Branch  string   `json:"branch,omitempty"`
	Commits []Commit `json:"commits,omitempty"`
	// EarlierCommits counts the run's commits that are too many to list, and older than those in Commits.
	// EarlierUnpushed counts those of them that no remote has.
	EarlierCommits  int `json:"earlier_commits,omitempty"`
	EarlierUnpushed int `json:"earlier_unpushed,omitempty"`
	// AlsoPushed are commits from before the run that it pushed. They are not its work.
	AlsoPushed []Commit `json:"also_pushed,omitempty"`
	// Modified lists files that the run changed and left uncommitted, from the checkout's root.
	Modified []string `json:"modified,omitempty"`
	// Cleared lists files that were uncommitted before the run and no longer are. With it, the report does not
	// warn of files that an earlier run left and this one committed.
	Cleared []string `json:"cleared,omitempty"`
	// FileCounts is set when the checkout had more uncommitted files than Modified and Cleared can list.
	FileCounts *FileCounts `json:"file_counts,omitempty"`
	// Taken are the first of the TakenCount files that were uncommitted or staged before the run, and that one of its
	// commits took. LeftBranch is the branch on which the run found the checkout, if it left it on another or on none.
	// Neither is set for a private copy.
	Taken      []string `json:"taken,omitempty"`
	TakenCount int      `json:"taken_count,omitempty"`
	LeftBranch string   `json:"left_branch,omitempty"`
	// Unsure says that another run shared the checkout, and Modified may be its work.
	Unsure bool `json:"unsure,omitempty"`
	// CommitOptional says that the run's rules did not allow it to commit and that it did not try, so nothing is wrong
	// if it left files uncommitted. PushOptional says the same of pushing.
	CommitOptional bool `json:"commit_optional,omitempty"`
	PushOptional   bool `json:"push_optional,omitempty"`
}

// FileCounts are the full numbers of a run's uncommitted files.
type FileCounts struct {
	// Modified and Cleared count what the fields of those names in GitFacts list a part of.
	Modified int `json:"modified,omitempty"`
	Cleared  int `json:"cleared,omitempty"`
	// Added counts those of Modified that were not uncommitted already when the run began.
	Added int `json:"added,omitempty"`
	// InCheckout counts all that were uncommitted when the run ended, whoever changed them.
	InCheckout int `json:"in_checkout,omitempty"`
}

// CommitCount is how many commits the run made.
func (f GitFacts) CommitCount() int { return len(f.Commits) + f.EarlierCommits }

// ModifiedCount is how many files the run changed and left uncommitted.
func (f GitFacts) ModifiedCount() int {
	if f.FileCounts != nil {
		return f.FileCounts.Modified
	}
	return len(f.Modified)
}

// UncommittedAfter is how many files a job has left uncommitted, if it had left before of them when this run began.
// It is for a run whose lists are cut, so that the files cannot be followed by name. A file that the run cleared is
// taken to be one of the job's.
func (c FileCounts) UncommittedAfter(before int) int {
	return min(max(max(before-c.Cleared, 0)+c.Added, c.Modified), c.InCheckout)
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
