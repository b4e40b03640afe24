// Package preset has the jobs that veglia init and /new begin from, and fits one to a project and a machine.
package preset

import (
	"slices"
	"strings"

	"github.com/veglia-bot/veglia/core"
)

// The names of the presets.
const (
	Read   = "read"
	Review = "review"
	Commit = "commit"
	Push   = "push"
	PR     = "pr"
	Digest = "digest"
)

// Preset is a job with the rules that let it finish with nobody there to answer.
type Preset struct {
	Name string
	// Job is the name that the job gets unless it is given one.
	Job    string
	prompt string
	// Land is empty for a job that commits nothing.
	Land core.LandMode
	// inPlace says that it works on files which may not be committed.
	inPlace     bool
	Allow, Deny []string
}

// Commits reports whether the job needs a private copy, and a way to run the tests.
func (p Preset) Commits() bool { return p.Land != "" }

// Names lists the presets.
func Names() (names []string) {
	for _, one := range All() {
		names = append(names, one.Name)
	}
	return names
}

// Find gives the preset of a name, in any case.
func Find(name string) (Preset, error) {
	for _, one := range All() {
		if strings.EqualFold(one.Name, name) {
			return one, nil
		}
	}
	return Preset{}, core.Say("setup.choose").With("Choices", strings.Join(Names(), ", "))
}

// All gives the presets, in the order in which they are offered.
func All() []Preset {
	var readForge []string
	for _, form := range []string{
		"issue list", "issue view", "pr list", "pr view", "pr diff", "pr checks", "pr status", "run list", "run view",
		"release list", "release view", "repo view",
	} {
		readForge = append(readForge, "OwnRepo(gh "+form+":*)")
	}
	fixer := func(name string, land core.LandMode) Preset {
		return Preset{
			Name: name, Job: "fixer", Land: land,
			prompt: "Find one small, real bug in this project, starting from its TODO notes and its latest commits. " +
				"Fix it, add a test, run the tests, and commit. Stay on the current branch. Do not push. " +
				"If you find nothing worth fixing, change nothing and say so.",
			// The rules after Local are what a job needs on a machine whose sandbox holds only files, where Local is
			// off.
			Allow: slices.Concat([]string{
				"Local", "Edit", "Bash(mkdir:*)", "Bash(git fetch:*)", "Bash(git pull --ff-only:*)", "Bash(git add:*)",
				"Bash(git mv:*)", "Bash(git commit:*)",
			}, readForge),
		}
	}
	return []Preset{
		{
			Name: Read, Job: "reviewer", Allow: readForge, Deny: []string{"Edit"},
			prompt: "Review the commits of the last day, or the latest five if there are none. Report each real bug, " +
				"with its file and line and how to fix it. Change nothing.",
		},
		fixer(Review, core.LandReview), fixer(Commit, core.LandMerge),
		fixer(Push, core.LandPush), fixer(PR, core.LandPR),
		{
			Name: Digest, Job: "digest", inPlace: true,
			Allow: []string{"Edit(digests/**)", "Bash(mkdir digests)", "Bash(mkdir -p digests)"},
			prompt: "Read the files in this folder that changed in the last seven days. Write digests/DATE.md, with " +
				"today's date, listing what was decided, who promised what, and what is still open. " +
				"Send me that file with the notify tool.",
		},
	}
}

// denyRules gives the preset's prohibitions. Without Local, these commands would be requests, which nobody answers at
// night. A refusal lets the agent go on at once.
func (p Preset) denyRules(hasLocal bool) []string {
	if hasLocal || !p.Commits() {
		return p.Deny
	}
	return slices.Concat(p.Deny, []string{"Bash(git stash:*)", "Bash(git checkout:*)", "Bash(git switch:*)"})
}
