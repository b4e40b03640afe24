package repos_test

import (
	"fmt"
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/sandbox/internal/repos"
	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

// This is what each run pays, for a project of 35,000 files in 3,500 folders.
func BenchmarkSnapshotAndSweep(b *testing.B) {
	project := gittest.New(b)
	for i := range 35_000 {
		project.Write(fmt.Sprintf("%d/%d/%d", i/1000, i/10, i), "")
	}
	keeper := repos.Keeper{Dir: b.TempDir()}
	scope := repos.Scope{
		Dir: project.Dir, ShowsCheckout: func(string) bool { return true },
		Environ: []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"},
	}
	for b.Loop() {
		taken, err := keeper.Take(b.Context(), scope)
		require.NoError(b, err)
		swept, err := keeper.Release(taken)
		require.NoError(b, err)
		require.Empty(b, swept.Paths)
	}
}
