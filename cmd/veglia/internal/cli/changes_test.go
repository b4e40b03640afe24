//go:build unix

package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core/system/git/gittest"
)

// newProject serves one job, which runs a script in a private copy of the repository that is returned.
func newProject(t *testing.T, job, keys, script string) (*home, gittest.Repo) {
	repo := gittest.New(t)
	repo.Git("config", "user.name", "Owner")
	repo.Git("config", "user.email", "owner@example.org")
	repo.Write("job.sh", script)
	repo.Git("add", "job.sh")
	repo.Git("commit", "-m", "Begin")
	h := newHome(t, fmt.Sprintf("sandbox: off\njobs: {%s: {dir: %q, run: sh job.sh, %s}}", job, repo.Dir, keys))
	h.serve()
	return h, repo
}

func TestAChangeFromItsRunToItsUndoing(t *testing.T) {
	h, repo := newProject(t, "fixer", "land: review, verify: test -f text",
		`printf 'caf\351\033[2J\r\n' >text; git add text; git commit -qm Mend; printf '\0\1' >binary`)
	finished := h.typed("", "run", "fixer", "--wait")
	require.Equal(t, exitDone, finished.status, finished.err)
	assert.Contains(t, finished.err, "Change 1: waiting.")
	assert.Equal(t, "1", decoded[[]record](h, "runs")[0]["change"])
	assert.Equal(t, 1.0, decoded[record](h, "status")["waiting_changes"])

	change := decoded[[]record](h, "changes")[0]
	assert.Subset(t, change, record{
		"id": "1", "job": "fixer", "status": "waiting", "branch": "main", "verified": true, "subject": "Mend",
		"ref": "refs/veglia/1", "revision": repo.Git("rev-parse", "veglia/1"), "uncommitted": 1.0,
	})
	assert.Len(t, change["commits"], 1)
	assert.Len(t, change["files"], 2)
	assert.Contains(t, h.ok("changes", "show", "fixer"), "text · +1 −0")

	apply := repo.Command("apply", "--index")
	apply.Stdin = strings.NewReader(h.ok("changes", "diff", "1"))
	require.NoError(t, apply.Run())
	assert.Equal(t, repo.Git("rev-parse", "veglia/1^{tree}"), repo.Git("write-tree"))
	repo.Git("reset", "--hard")

	assert.Contains(t, h.fails("changes", "merge", "1", "--revision", "none"), "no longer what you were shown")
	assert.Contains(t, h.fails("changes", "push", "1"), "no remote")
	assert.Contains(t, h.fails("changes", "merge", "fixer"), "fixer")
	assert.Contains(t, h.fails("changes", "merge", "7"), "There is no change 7")
	repo.Write("text", "the owner's")
	assert.Contains(t, h.fails("changes", "merge", "1"), "Change 1 was not merged: Your unfinished work")
	require.NoError(t, os.Remove(filepath.Join(repo.Dir, "text")))

	assert.Equal(t, "Change 1: discarded.\n", h.ok("changes", "discard", "1", "not", "now"))
	assert.Contains(t, h.ok("changes", "show", "1"), "Your reason: not now")
	assert.Equal(t, "Change 1: waiting.\n", h.ok("changes", "undo", "1"))
	assert.Equal(t, "merged", decoded[record](h, "changes", "merge", "1")["status"])
	assert.FileExists(t, filepath.Join(repo.Dir, "binary"))
	assert.Equal(t, "Change 1: undone.\n", h.ok("changes", "undo", "1"))
	assert.NoFileExists(t, filepath.Join(repo.Dir, "text"))
	assert.Equal(t, "wrong", decoded[record](h, "changes", "reason", "1", "wrong")["note"])
	assert.Contains(t, h.ok("journal", "--owners"), "asked to merge change 1")
}

func TestAFailedVerifyNamesTheTestAndAJobMayBeNamedLikeASubcommand(t *testing.T) {
	h, _ := newProject(t, "diff", `land: merge, verify: "echo 'FAIL: TestCart'; exit 1"`, "echo new >file")
	assert.Contains(t, h.fails("run", "diff", "--wait"), "Change 1: waiting.")
	assert.Regexp(t, `1 +diff +waiting \(!\) +main +1 file, \+1 −0 +failed verify`, h.ok("changes", "diff"))
	assert.Equal(t, h.ok("changes", "diff"), h.ok("changes", "--", "diff"))
	assert.Equal(t, exitUsage, h.typed("", "changes", "merge").status)
	assert.Equal(t, exitUsage, h.typed("", "changes", "diff", "").status)
	assert.Contains(t, h.fails("changes", "merge", "1"), "\nFAIL: TestCart")
	report := h.typed("", "report", "--now")
	assert.Contains(t, report.out, "Failed\n1. diff · change 1 for main failed verify · FAIL: TestCart")
	assert.Contains(t, report.err, "1. Diff: veglia changes diff 1")
}
