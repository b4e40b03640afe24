package core

import "strings"

// CopySettings is what a job says about its private copy. The zero value is a job that works in its own folder.
type CopySettings struct {
	// Private is false with checkout: shared, and for a job made only of commands. Even when it is true, a folder that
	// git does not track is used in place.
	Private bool `json:"private,omitempty"`
	// Branch is empty for the one that is checked out when the squad begins.
	Branch string `json:"branch,omitempty"`
	// Borrow are the ignored files and folders that the copy has too, as paths from the job's folder. Nil is the usual
	// dependency folders, and an empty list is none.
	Borrow []string `json:"borrow,omitzero"`
	// Setup and Verify are shell commands.
	Setup  string   `json:"setup,omitempty"`
	Verify string   `json:"verify,omitempty"`
	Land   LandMode `json:"land,omitempty"`
	// IsRequired says that the owner wrote a key which has no effect without a copy. A run that can have none fails.
	IsRequired bool `json:"required,omitempty"`
}

// LandMode says what becomes of a change after a good end.
type LandMode string

// The values of a job's land key.
const (
	LandReview LandMode = "review"
	LandMerge  LandMode = "merge"
	LandPush   LandMode = "push"
	LandPR     LandMode = "pr"
)

// CopyAssignment tells a runner that a run works in its squad's private copy.
type CopyAssignment struct {
	CopySettings
	// Change is what the copy holds. If it has the run's own number, the run begins it.
	Change ChangeID `json:"change"`
	// Conflict, if set, is the state in which the agent must find the copy.
	Conflict *Conflict `json:"conflict,omitempty"`
	// JobRules are those of all the job's steps together. They say which sensitive files may land by themselves.
	JobRules Rules `json:"job_rules,omitzero"`
}

// CopyPlace says where a private copy is on its machine. The zero value stands for a run that has none.
type CopyPlace struct {
	// Root is the real path of the copy's top folder, and Original that of the owner's checkout.
	Root, Original string
	// Mirror is the real path of the folder from which the copy borrows objects.
	Mirror string
	// Base is the commit at which the change began. What it has and a remote lacks is the owner's, and private.
	Base string
}

// IsZero reports whether there is no copy.
func (p CopyPlace) IsZero() bool { return p.Root == "" }

// AsOriginal gives a text with the owner's paths in place of the copy's.
func (p CopyPlace) AsOriginal(text string) string {
	if p.IsZero() {
		return text
	}
	return strings.ReplaceAll(text, p.Root, p.Original)
}

// Outgoing is what a push from a private copy would publish, as far as the remote lacks it.
type Outgoing struct {
	// Owners are the owner's commits among them, the newest first.
	Owners []Commit
	// Files are those that the other commits change, from the repository's top, each with the lines that they add.
	Files map[string][]byte
}
