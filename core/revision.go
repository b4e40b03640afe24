package core

import (
	"bytes"
	"cmp"
)

// The most commits and files that a Revision lists.
const (
	MaxListedCommits = 50
	MaxListedFiles   = 100
)

// Revision is the content of a change at one time, as git has it and not as the agent tells it.
type Revision struct {
	// Repository is the top of the owner's checkout, on the change's machine. There, Ref leads to Tip.
	Repository string `json:"repository"`
	Ref        string `json:"ref"`
	// Branch is where the change lands. Remote is where that branch is pushed, and is empty if there is none.
	Branch string `json:"branch"`
	Remote string `json:"remote,omitempty"`

	// Base is the newest commit that is not the squad's, and Head the last that the squad made, or else Base.
	Base string `json:"base"`
	Head string `json:"head"`
	// Rest is a commit on top of Head with what the squad left uncommitted. It is empty if there was nothing.
	Rest string `json:"rest,omitempty"`

	// Commits are the newest of the squad's CommitCount commits, oldest first. Rest is not one of them.
	Commits     []Commit `json:"commits,omitempty"`
	CommitCount int      `json:"commit_count,omitempty"`
	// Files are the first of the FileCount files that differ between Base and Tip, the sensitive ones first.
	Files     []ChangedFile `json:"files,omitempty"`
	FileCount int           `json:"file_count,omitempty"`
	// Added and Removed count the lines of all those files, and Uncommitted the files that Rest changes.
	Added       int `json:"added,omitempty"`
	Removed     int `json:"removed,omitempty"`
	Uncommitted int `json:"uncommitted,omitempty"`

	// Doubt, if set, says why the work may not be what the job meant to land, such as that it is on another branch.
	// Only the owner lands it then.
	Doubt Phrase `json:"doubt,omitzero"`
	// OtherRefs hold what the squad left apart from the change: other branches and stashes.
	OtherRefs []string `json:"other_refs,omitempty"`
	// Pushed is set if the squad itself pushed commits of the change.
	Pushed *Landing `json:"pushed,omitempty"`
}

// Tip is the commit that has the whole change.
func (r Revision) Tip() string { return cmp.Or(r.Rest, r.Head) }

// ShortTip is the start of Tip, by which a button or a command names the revision that was shown.
func (r Revision) ShortTip() string { return r.Tip()[:min(len(r.Tip()), 12)] }

// IsEmpty reports whether the squad left nothing.
func (r Revision) IsEmpty() bool { return r.Tip() == r.Base && len(r.OtherRefs) == 0 }

// IsPublished reports whether the squad itself pushed all of it.
func (r Revision) IsPublished() bool { return r.Pushed != nil && r.Pushed.After == r.Tip() }

// SensitiveFiles lists the files for which the change waits.
func (r Revision) SensitiveFiles() (paths []string) {
	for _, file := range r.Files {
		if file.Sensitive != "" {
			paths = append(paths, file.Path)
		}
	}
	return paths
}

// ChangedFile is one file of a revision. Its paths start at the repository's top, and have forward slashes.
type ChangedFile struct {
	Path string `json:"path"`
	// OldPath is set if the file was renamed.
	OldPath string `json:"old_path,omitempty"`
	Added   int    `json:"added,omitempty"`
	Removed int    `json:"removed,omitempty"`
	Binary  bool   `json:"binary,omitempty"`
	// Sensitive is empty for an ordinary file, and for one that an exact rule allows.
	Sensitive Sensitivity `json:"sensitive,omitempty"`
}

// Sensitivity says why the owner must see a changed file before it lands.
type Sensitivity string

// The sensitivities.
const (
	// RunsLater is a file that is later run or that steers an agent: a hook, a workflow, an agent's settings.
	RunsLater Sensitivity = "runs_later"
	// HoldsCredential is a file to which the change adds a credential.
	HoldsCredential Sensitivity = "credential"
	// NotAllowed is a file that the job's rules do not let it edit unasked.
	NotAllowed Sensitivity = "not_allowed"
)

// Verification is the result of a job's verify command.
type Verification struct {
	Command string `json:"command"`
	Passed  bool   `json:"passed,omitempty"`
	// Trees are the git trees on which it passed. A commit that has one of them needs no second run.
	Trees []string `json:"trees,omitempty"`
	// Failing are the lines of a failure's output that name the test and say what was wrong, for the owner. Output is
	// more of it, for the agent.
	Failing string `json:"failing,omitempty"`
	Output  string `json:"output,omitempty"`
}

// Conflict is a change replayed on a commit with which it does not merge.
type Conflict struct {
	// Onto is that commit, and Head the last of the change's commits that applied cleanly, or else Onto. Marked is a
	// commit on top of Head with the remainder, and with git's conflict markers in Files.
	Onto   string   `json:"onto"`
	Head   string   `json:"head"`
	Marked string   `json:"marked"`
	Files  []string `json:"files"`
	// Message is that of the commits which did not apply. It is empty if only uncommitted edits did not.
	Message string `json:"message,omitempty"`
}

// MaxDiff bounds the bytes of a Diff.
const MaxDiff = 16 << 20

// Diff is a revision as a unified diff, with the sensitive files first.
type Diff struct {
	Files []FileDiff `json:"files"`
	// LeftOut counts the files that did not fit in MaxDiff.
	LeftOut int `json:"left_out,omitempty"`
}

// FileDiff is one file's part of a Diff, with git's header. It is bytes, since a file need not be UTF-8.
type FileDiff struct {
	Path  string `json:"path"`
	Patch []byte `json:"patch"`
	// Uncommitted marks the patches of the rest, in a Diff that has those of the commits apart.
	Uncommitted bool `json:"uncommitted,omitempty"`
}

// WithoutBinaryData has git's remark that a binary file differs in place of its encoded content.
func (f FileDiff) WithoutBinaryData() FileDiff {
	const beginsData = "GIT binary patch\n"
	if !bytes.Contains(f.Patch, []byte(beginsData)) {
		return f
	}
	// A file that changes its type has two patches.
	var kept []byte
	inData := false
	for line := range bytes.Lines(f.Patch) {
		switch {
		case string(line) == beginsData:
			kept, inData = append(kept, "Binary files differ\n"...), true
		case !inData || bytes.HasPrefix(line, []byte("diff --git ")):
			kept, inData = append(kept, line...), false
		}
	}
	f.Patch = kept
	return f
}
