package setup

import (
	"slices"

	"github.com/veglia-bot/veglia/core"
)

// The presets that init suggests, for a folder that can have a private copy and for any other.
const (
	reviewPreset = "review"
	readPreset   = "read"
)

// preset is a first job, with the rules that let it finish with nobody there to answer.
type preset struct {
	name, job, prompt string
	// land is empty for a job that changes nothing.
	land        core.LandMode
	allow, deny []string
}

// commits reports whether the job changes files, and so needs a private copy and a way to run the tests.
func (p preset) commits() bool { return p.land != "" }

func (p preset) needsRemote() bool { return p.land == core.LandPush || p.land == core.LandPR }

func presets() []preset {
	var readForge []string
	for _, form := range []string{
		"issue list", "issue view", "pr list", "pr view", "pr diff", "pr checks", "pr status", "run list", "run view",
		"release list", "release view", "repo view",
	} {
		readForge = append(readForge, "OwnRepo(gh "+form+":*)")
	}
	fixer := func(name string, land core.LandMode) preset {
		return preset{
			name: name, job: "fixer", land: land,
			prompt: "Find one small, real bug in this project, starting from its TODO notes and its latest commits. " +
				"Fix it, add a test, run the tests, and commit. Stay on the current branch. Do not push. " +
				"If you find nothing worth fixing, change nothing and say so.",
			// The rules after Local are what a job needs on a machine whose sandbox holds only files, where Local is
			// off.
			allow: slices.Concat([]string{
				"Local", "Edit", "Bash(mkdir:*)", "Bash(git fetch:*)", "Bash(git pull --ff-only:*)", "Bash(git add:*)",
				"Bash(git mv:*)", "Bash(git commit:*)",
			}, readForge),
		}
	}
	return []preset{
		{
			name: readPreset, job: "reviewer", allow: readForge, deny: []string{"Edit"},
			prompt: "Review the commits of the last day, or the latest five if there are none. Report each real bug, " +
				"with its file and line and how to fix it. Change nothing.",
		},
		fixer(reviewPreset, core.LandReview), fixer("commit", core.LandMerge),
		fixer("push", core.LandPush), fixer("pr", core.LandPR),
	}
}

// denyRules gives the preset's prohibitions. Without Local, these commands would be requests, which nobody answers at
// night. A refusal lets the agent go on at once.
func (p preset) denyRules(hasLocal bool) []string {
	if hasLocal || !p.commits() {
		return p.deny
	}
	return slices.Concat(p.deny, []string{"Bash(git stash:*)", "Bash(git checkout:*)", "Bash(git switch:*)"})
}
