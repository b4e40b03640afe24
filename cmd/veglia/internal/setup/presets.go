package setup

import (
	"os"
	"path/filepath"
	"slices"
)

// preset is a first job, with the rules that let it finish with nobody there to answer.
type preset struct {
	name, job, prompt string
	// commits says that the job changes files, and so needs git and a way to run the tests.
	commits     bool
	allow, deny []string
}

func presets() []preset {
	const (
		fixBug = "Find one small, real bug in this project, starting from its TODO notes and its latest commits. " +
			"Fix it, add a test, and run the tests. Commit only the files that you changed, adding each by name. " +
			"Stay on the current branch. "
		orNothing = " If you find nothing worth fixing, change nothing and say so."
	)
	var readForge []string
	for _, form := range []string{
		"issue list", "issue view", "pr list", "pr view", "pr diff", "pr checks", "pr status", "run list", "run view",
		"release list", "release view", "repo view",
	} {
		readForge = append(readForge, "OwnRepo(gh "+form+":*)")
	}
	// The rules after Local are what a job needs on a machine whose sandbox holds only files, where Local is off.
	commit := slices.Concat([]string{
		"Local", "Edit", "Bash(mkdir:*)", "Bash(git fetch:*)", "Bash(git pull --ff-only:*)", "Bash(git add:*)",
		"Bash(git mv:*)", "Bash(git commit:*)",
	}, readForge)
	// The checkout may hold its owner's unfinished work, which these commands would commit.
	touchOthersWork := []string{
		"Bash(git add -A:*)", "Bash(git add --all:*)", "Bash(git add -u:*)", "Bash(git add --update:*)",
		"Bash(git add . *)", "Bash(git add * .)", "Bash(git add ./)", "Bash(git add :/)",
		`Bash(git add \*)`, "Bash(git commit * .)",
		"Bash(git commit -a:*)", "Bash(git commit --all:*)", "Bash(git commit --amend:*)",
		"Bash(git pull --autostash:*)",
	}
	return []preset{
		{
			name: "read", job: "reviewer", allow: readForge, deny: []string{"Edit"},
			prompt: "Review the commits of the last day, or the latest five if there are none. Report each real bug, " +
				"with its file and line and how to fix it. Change nothing.",
		},
		{
			name: "commit", job: "fixer", commits: true, prompt: fixBug + "Do not push." + orNothing,
			allow: commit, deny: touchOthersWork,
		},
		{
			name: "push", job: "fixer", commits: true, prompt: fixBug + "Push once the tests pass." + orNothing,
			allow: slices.Concat(commit, []string{
				"Bash(git pull --rebase:*)", "Bash(git rebase --abort)", "Bash(git push:*)",
			}),
			deny: touchOthersWork,
		},
	}
}

// denyRules gives the preset's prohibitions. Local itself keeps stash and checkout away from the owner's unfinished
// work. Without it they would be requests, which nobody answers at night.
func (p preset) denyRules(hasLocal bool) []string {
	if hasLocal || !p.commits {
		return p.deny
	}
	return slices.Concat(p.deny, []string{"Bash(git stash:*)", "Bash(git checkout:*)", "Bash(git switch:*)"})
}

// guessTestCommand is the command that runs the tests of a project of this kind, or nothing.
func guessTestCommand(dir string) string {
	for _, kind := range []struct{ file, command string }{
		{"go.mod", "go test"}, {"Cargo.toml", "cargo test"},
		{"pnpm-lock.yaml", "pnpm test"}, {"yarn.lock", "yarn test"}, {"package.json", "npm test"},
		{"uv.lock", "uv run pytest"}, {"pyproject.toml", "pytest"}, {"pytest.ini", "pytest"},
		{"gradlew", "./gradlew test"}, {"pom.xml", "mvn test"}, {"Makefile", "make test"},
	} {
		if _, err := os.Stat(filepath.Join(dir, kind.file)); err == nil {
			return kind.command
		}
	}
	return ""
}
