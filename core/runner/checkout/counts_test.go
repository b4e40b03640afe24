package checkout_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
	"github.com/veglia-bot/veglia/core/runner/checkout"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

// factsOf gives the facts of a run whose one action does something.
func factsOf(t *testing.T, dir, command string, do func()) core.GitFacts {
	t.Helper()
	watch, err := new(checkout.Checkouts).Watch(t.Context(), "job", dir, "")
	require.NoError(t, err)
	watch.Begin(core.Action{Tool: core.ToolBash, Dir: dir, Command: command})
	do()
	facts, err := watch.Facts(t.Context())
	require.NoError(t, err)
	return facts
}

func TestFilesThatAreTooManyToListAreCounted(t *testing.T) {
	repo, _ := gittest.WithRemote(t, "git@github.com:o/r.git")
	facts := factsOf(t, repo.Dir, "make", func() {
		for i := range 500 {
			require.NoError(t, os.WriteFile(filepath.Join(repo.Dir, fmt.Sprint("file", i)), nil, 0o600))
		}
	})
	assert.Len(t, facts.Modified, 100)
	assert.Equal(t, &core.FileCounts{Modified: 500, Added: 500, InCheckout: 500}, facts.FileCounts)

	facts = factsOf(t, repo.Dir, "git commit", func() {
		repo.Git("add", ".")
		repo.Git("commit", "-m", "Add all")
	})
	assert.Equal(t, &core.FileCounts{Cleared: 500}, facts.FileCounts)
}

func TestCommitsThatAreTooManyToListAreCounted(t *testing.T) {
	repo, _ := gittest.WithRemote(t, "git@github.com:o/r.git")
	facts := factsOf(t, repo.Dir, "git commit", func() {
		for i := range 103 {
			repo.Git("commit", "--allow-empty", "-m", fmt.Sprint("Change ", i))
			if i == 0 {
				repo.Git("push")
			}
		}
	})
	require.Len(t, facts.Commits, 100)
	assert.Equal(t, "Change 102", facts.Commits[99].Subject)
	assert.Equal(t, 103, facts.CommitCount())
	assert.Equal(t, 2, facts.EarlierUnpushed)
}
