package policy

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestGitIsEvaluatedByTheFilesThatItWouldPrint(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `echo KEY=old >prod.env; git add prod.env; git commit -qm add
		git rm -q prod.env; git commit -qm remove
		echo d >>README.md; git commit -qam later; echo KEY=new >app/.env.local
		git init -q --bare app/planted`)
	hash, err := s.bash("git rev-parse HEAD~2:prod.env HEAD:README.md").Output()
	require.NoError(t, err)
	blob, otherBlob := strings.Fields(string(hash))[0], strings.Fields(string(hash))[1]
	p := s.policy(t, Scope{Rules: core.Rules{Allow: rules("Bash(git add:*)")}})

	expect(t, p, core.Allow,
		bash("git show"), bash("git log -p -1"), bash("git log --stat"), bash("git diff"), bash("git grep KEY"),
		bash("git log -p -- . ':!prod.env'"), bash("git add -A && git diff --cached --stat"))
	expect(t, p, core.Deny,
		bash("git log -p"), bash("git show HEAD~1"), bash("git diff HEAD~2"), bash("git grep KEY HEAD~2"),
		bash("git grep --untracked KEY"), bash("git add -A && git diff --cached"),
		bash("git diff $(git rev-parse HEAD~2)"), bash("git show "+blob), bash("git show -s "+blob),
		bash("git cat-file -p "+blob), bash("git diff "+blob+" "+otherBlob))
	expect(t, p, core.Ask, bash("git -C app/planted log"), bash("cd app/planted/refs && git status"))
}

func TestATrackedSecretIsFoundWithEveryKindOfIndex(t *testing.T) {
	for _, setup := range []string{
		"echo x >é; git add é; echo y >later; git add -N later",
		`git worktree add -q ../w; rm .git/index; mv .git ../g; echo "gitdir: ../g/worktrees/w" >.git`,
		"git update-index --index-version 4",
		"git update-index --split-index",
		"git sparse-checkout set --sparse-index src",
		"rm -rf .git; git init -q --object-format=sha256; git add src",
	} {
		t.Run(setup, func(t *testing.T) {
			s := newScratch(t)
			s.prepare(t, setup+"; echo KEY=1 >src/prod.txt; git add src/prod.txt")
			p := s.policy(t, Scope{})
			expect(t, p, core.Allow, bash("git diff"), bash("git grep KEY"))
			// The new name is as long as the old, so the index keeps its size.
			s.prepare(t, "git mv src/prod.txt src/prod.env; echo KEY=2 >>src/prod.env")
			expect(t, p, core.Deny, bash("git diff"), bash("git grep KEY"))
		})
	}
}

func TestABrokenIndexIsNotTakenForAnEmptyOne(t *testing.T) {
	s := newScratch(t)
	p := s.policy(t, Scope{})
	expect(t, p, core.Allow, bash("git diff"))
	s.prepare(t, "echo broken >.git/index")
	expect(t, p, core.Deny, bash("git diff"), bash("git grep KEY"))
}

func TestAChangedSubmoduleIsAmongTheNamesThatADiffPassesOn(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `git init -q lib; echo KEY=1 >lib/prod.env; git -C lib add prod.env
		git -C lib -c user.name=Owner -c user.email=owner@example.org commit -qm secret
		git add lib 2>/dev/null; git commit -qm submodule; echo KEY=2 >lib/prod.env`)
	p := s.policy(t, Scope{})
	// With src as an operand, grep does not fall back on the working folder, which has secrets of its own.
	expect(t, p, core.Deny, bash("git diff --name-only | xargs grep -r KEY src"))
	expect(t, p, core.Allow, bash("git diff"), bash("git diff --name-only | xargs grep KEY"),
		bash("git diff --name-only --cached | xargs grep -r KEY src"))

	// An unchanged submodule is not listed, and grep with no operand searches the working folder.
	s.prepare(t, `git -C lib rm -qf prod.env
		git -C lib -c user.name=Owner -c user.email=owner@example.org commit -qm remove; git commit -qam update`)
	expect(t, p, core.Deny, bash("git diff --name-only | xargs grep -r KEY"))
}

// countGitStarts puts a script before git on the PATH. The function that it returns tells how many times git has been
// started since it was last called.
func countGitStarts(t *testing.T) func() int {
	t.Helper()
	realGit, err := exec.LookPath("git")
	require.NoError(t, err)
	dir := t.TempDir()
	log := filepath.Join(dir, "log")
	script := fmt.Sprintf("#!/bin/sh\necho >>'%s'\nexec '%s' \"$@\"\n", log, realGit)
	require.NoError(t, os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o700))
	require.NoError(t, os.WriteFile(log, nil, 0o600))
	t.Setenv("PATH", dir+string(os.PathListSeparator)+os.Getenv("PATH"))
	return func() int {
		lines, err := os.ReadFile(log)
		require.NoError(t, err)
		require.NoError(t, os.Truncate(log, 0))
		return len(lines)
	}
}

func TestEverydayVerdictsDoNotStartGit(t *testing.T) {
	s := newScratch(t)
	p := s.policy(t, Scope{})
	gitStarts := countGitStarts(t)
	check := func(want int, commands ...string) {
		t.Helper()
		gitStarts()
		for _, command := range commands {
			expect(t, p, core.Allow, bash(command))
			assert.Equal(t, want, gitStarts(), command)
		}
	}
	check(0, "git status", "git log --oneline", "git diff --stat", "grep -r TODO src", "rg TODO", "cat README.md")

	// The tracked files are listed once for each version of the index.
	check(1, "git diff")
	s.prepare(t, "echo more >>README.md")
	check(0, "git diff", "git diff src", "git grep TODO")
	s.prepare(t, "git add README.md")
	check(1, "git grep TODO")
	check(0, "git diff")

	// A question that could start a program first reads the settings, to make a copy that names none.
	check(2, "git show", "git log -p", "git diff --cached", "git diff HEAD")
}

func TestADiffIsRefusedOnlyWhileItWouldShowATrackedSecret(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `echo KEY=1 >prod.env; git add prod.env; git commit -qm add`)
	p := s.policy(t, Scope{})
	expect(t, p, core.Allow, bash("git diff"))
	s.prepare(t, `echo KEY=2 >prod.env`)
	expect(t, p, core.Deny, bash("git diff"), bash("git diff ."), bash("git grep KEY"))
	expect(t, p, core.Allow, bash("git diff src"), bash("git diff --cached"))
	s.prepare(t, `git rm -qf prod.env; touch main`)
	expect(t, p, core.Deny, bash("git diff --cached"), bash("git diff HEAD"), bash("git diff main --"))
	expect(t, p, core.Allow, bash("git diff"))
}
