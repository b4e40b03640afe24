package policy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/policy/disk"
)

func TestGitIsJudgedByTheFilesThatItWouldPrint(t *testing.T) {
	s := newScratch(t)
	s.prepare(t, `echo KEY=old >prod.env; git add prod.env; git commit -qm add; git rm -q prod.env; git commit -qm remove
		echo d >>README.md; git commit -qam later; echo KEY=new >app/.env.local
		git init -q --bare app/planted`)
	hash, err := s.bash("git rev-parse HEAD~2:prod.env HEAD:README.md").Output()
	require.NoError(t, err)
	blob := strings.Fields(string(hash))[0]
	p := s.policy(t, Scope{Rules: core.Rules{Allow: rules("Bash(git add:*)")}})

	expect(t, p, core.Allow, bash("git show"), bash("git log -p -1"), bash("git log --stat"), bash("git diff"), bash("git grep KEY"),
		bash("git log -p -- . ':!prod.env'"), bash("git add -A && git diff --cached --stat"))
	expect(t, p, core.Deny, bash("git log -p"), bash("git show HEAD~1"), bash("git diff HEAD~2"), bash("git grep KEY HEAD~2"),
		bash("git grep --untracked KEY"), bash("git add -A && git diff --cached"), bash("git diff $(git rev-parse HEAD~2)"),
		bash("git show "+blob), bash("git show -s "+blob), bash("git cat-file -p "+blob), bash("git diff "+blob+" "+strings.Fields(string(hash))[1]))
	expect(t, p, core.Ask, bash("git -C app/planted log"), bash("cd app/planted/refs && git status"))
}

func TestTheIndexIsReadAsGitReadsItOrNotAtAll(t *testing.T) {
	for setup, readable := range map[string]bool{
		"echo x >é; git add é; echo y >later; git add -N later":                                              true,
		"git worktree add -q ../w; rm -rf .git/index; mv .git ../g; echo \"gitdir: ../g/worktrees/w\" >.git": true,
		"git update-index --index-version 4":                                                                 false,
		"git update-index --split-index":                                                                     false,
		"git sparse-checkout set --sparse-index src":                                                         false,
		"rm -rf .git; git init -q --object-format=sha256; git add src":                                       false,
		"head -c 100 .git/index >cut; mv cut .git/index":                                                     false,
	} {
		s := newScratch(t)
		s.prepare(t, setup)
		got, ok := disk.FindRepo(s.dir).Tracked()
		if assert.Equal(t, readable, ok, setup) && ok {
			listed, err := s.bash(`git ls-files -z | xargs -0 printf "$PWD/%s\n"`).Output()
			require.NoError(t, err)
			assert.Equal(t, string(listed), strings.Join(got, "\n")+"\n", setup)
		}
	}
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
