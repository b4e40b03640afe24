package policy

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

func TestAnAnnouncementCoversOnlyItsOwnRepository(t *testing.T) {
	repo := gittest.New(t)
	repo.Git("commit", "-q", "--allow-empty", "-m", "First")
	repo.Git("init", "-q", "lib")
	repo.Git("worktree", "add", "-q", "side")
	const push, fetch, merge = "git push origin main", "git fetch origin", "gh pr merge 7"
	for _, c := range []struct {
		said, done, in string
		covers         bool
	}{
		{"git -C lib push", push, "lib", true},
		{"git -C side push", push, ".", true},
		{"git pull", fetch, "lib", true},
		{"cd lib && " + merge, merge, "lib", true},
		{"git -C lib push", push, ".", false},
		{"git -C /nonexistent push", push, ".", false},
		{"git push", push, "lib", false},
		{"git -C lib fetch", fetch, ".", false},
		{"cd lib && " + merge, merge, ".", false},
		{merge, merge, "lib", false},
	} {
		said := Announcements(core.Action{Command: c.said, Dir: repo.Dir})[0]
		done := Announcements(core.Action{Command: c.done, Dir: filepath.Join(repo.Dir, c.in)})[0]
		assert.Equal(t, c.covers, said.Covers(done, repo.Dir, core.CopyPlace{}), "%s, done in %s", c.said, c.in)
	}
}
