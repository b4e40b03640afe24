//go:build unix

package copies

import (
	"bytes"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/veglia-bot/veglia/core"
)

func TestEveryFileIsClassifiedAndTheDiffHidesNone(t *testing.T) {
	r := newRig(t)
	r.own("seq 50 > hook; git add hook; git commit -qm Hook")
	classify := func(s *Spec) {
		s.Classify = func(path string, added func() []byte) core.Sensitivity {
			switch {
			case path == "hook":
				return core.RunsLater
			case bytes.Contains(added(), []byte("SECRET")):
				return core.HoldsCredential
			}
			return ""
		}
	}
	revision := r.run(1, `git mv hook moved; git commit -qm Move; ln -sf src a.txt; echo '* -diff' > .gitattributes
		for i in $(seq 120); do echo 'diff --git a/x b/x' > f$i; done
		printf '\0\nSECRET\n' > y; echo '++ SECRET' > z`, begins, classify)

	assert.Equal(t, []core.ChangedFile{
		{Path: "moved", OldPath: "hook", Sensitive: core.RunsLater},
		{Path: "y", Binary: true, Sensitive: core.HoldsCredential},
		{Path: "z", Added: 1, Sensitive: core.HoldsCredential},
		{Path: ".gitattributes", Added: 1},
		{Path: "a.txt", Added: 1, Removed: 1},
	}, revision.Files[:5])
	assert.Equal(t, []int{core.MaxListedFiles, 125, 124, 123, 1},
		[]int{len(revision.Files), revision.FileCount, revision.Uncommitted, revision.Added, revision.Removed})

	require.NoError(t, os.RemoveAll(r.store.folder))
	diff, err := r.store.Diff(t.Context(), revision)
	require.NoError(t, err)
	require.Len(t, diff.Files, 125)
	for i, file := range revision.Files {
		assert.Equal(t, file.Path, diff.Files[i].Path)
		assert.Contains(t, string(diff.Files[i].Patch), " b/"+file.Path+"\n")
	}
	assert.Contains(t, string(diff.Files[2].Patch), "\n+++ SECRET\n")
}

// secrets takes each file to which the word SECRET is added for one with a credential.
func secrets(spec *Spec) {
	spec.Classify = func(_ string, added func() []byte) (found core.Sensitivity) {
		if bytes.Contains(added(), []byte("SECRET")) {
			found = core.HoldsCredential
		}
		return found
	}
}

func TestWhatALaterEditTakesBackIsStillJudgedAndShown(t *testing.T) {
	r := newRig(t)
	for i, script := range []string{
		"git mv a.txt b; git commit -qm Move; commit key SECRET; commit c C; git rm -q key; git commit -qm Remove",
		"commit key SECRET; commit key public",
		"commit key SECRET; rm key",
	} {
		revision := r.run(core.ChangeID(i+1), script, begins, secrets)
		assert.Regexp(t, `only_in_history.*"key"`, revision.Doubt.Error(), script)
	}
	assert.Zero(t, r.run(4, "commit b B; commit key SECRET; touch c", begins, secrets).Doubt)

	revision := r.run(5, "commit b hidden; commit c C; echo shown > b; mv c d", begins)
	diff, err := r.store.Diff(t.Context(), revision)
	require.NoError(t, err)
	var shown []string
	for _, file := range diff.Files {
		_, lines, _ := strings.Cut(string(file.Patch), " @@\n")
		shown = append(shown, fmt.Sprint(file.Path, " ", file.Uncommitted, " ", strings.Fields(lines)))
	}
	assert.Equal(t, []string{
		"b false [+hidden]", "b true [-hidden +shown]", "d true [+C]", "c false [+C]", "c true [-C]",
	}, shown)
	assert.Zero(t, diff.LeftOut)
}

func TestAFileThatIsTooLargeForADiffLeavesRoomForTheOthers(t *testing.T) {
	r := newRig(t)
	revision := r.run(1, `head -c 17000000 /dev/zero | tr '\0' x > big; echo SECRET >> big; echo 1 > small`,
		begins, secrets)
	assert.Equal(t, []string{"big"}, revision.SensitiveFiles())
	diff, err := r.store.Diff(t.Context(), revision)
	require.NoError(t, err)
	require.Len(t, diff.Files, 1)
	assert.Equal(t, "small", diff.Files[0].Path)
	assert.Equal(t, 1, diff.LeftOut)
}

func TestAReplayBecomesTheRevisionAndTheNextCopy(t *testing.T) {
	r := newRig(t)
	old := r.run(1, "commit b B", begins)
	base := r.own("commit c C; git rev-parse HEAD")
	head := r.own("git commit-tree -m Replayed -p main $(git merge-tree --write-tree main veglia/1)")

	revision, err := r.store.Replace(t.Context(), r.spec(1), old, base, head, "")

	require.NoError(t, err)
	assert.Equal(t, "A b", r.changed(revision))
	assert.Equal(t, []string{"Replayed"}, subjects(revision.Commits))
	assert.Equal(t, revision, r.run(1, "test -e b; test -e c"))
}

func TestAChangeOutlivesTheOwnersPruningAndTheCleanUp(t *testing.T) {
	r := newRig(t)
	r.store.limits.staleFiles = 1
	r.own("git checkout -qb junk; commit junk Junk; git checkout -q main; commit base Base")
	junk := r.own("git rev-parse junk")
	revision := r.run(1, "commit b B; touch c", begins)
	live := r.open(2, begins)
	r.own(`git reset -q --hard HEAD~; git branch -qD junk; git update-ref -d refs/veglia/1
		git reflog expire --expire=now --all; git gc -q --prune=now; ! git cat-file -e ` + revision.Base)
	mirror, soon := live.Place().Mirror, time.Now().Add(time.Hour)

	require.NoError(t, r.store.RemoveIdle(soon))
	assert.Equal(t, "Junk", r.sh(live.Dir(), "git show junk:junk; touch unkept"))
	live.Close()
	require.NoError(t, r.store.RemoveIdle(soon))

	assert.NoDirExists(t, live.Dir())
	r.sh(mirror, "git fsck --no-dangling; ! git cat-file -e "+junk)
	require.NoError(t, r.store.Restore(t.Context(), r.environ, 1, revision))
	assert.Equal(t, "A b A c", r.changed(revision))
	unkept, err := r.store.Collect(t.Context(), r.spec(2))
	require.NoError(t, err)
	assert.Equal(t, "A unkept", r.changed(*unkept))
	r.own("git fsck --no-dangling")

	for range 2 {
		require.NoError(t, r.store.Forget(t.Context(), r.environ, 1, revision))
		require.NoError(t, r.store.Forget(t.Context(), r.environ, 2, *unkept))
	}
	require.NoError(t, r.store.RemoveIdle(soon))
	assert.Empty(t, r.own("git for-each-ref refs/veglia")+r.sh(r.store.folder, "find . -type f"))
}

func TestWorkIsKeptThoughTheOwnersRepositoryIsAway(t *testing.T) {
	r := newRig(t)
	c := r.open(1, begins)
	r.sh(c.Dir(), "commit b B; touch c; mv $TOP/shop $TOP/away")
	revision := r.keep(c).Revision
	assert.Equal(t, []string{"copies.not_handed_over"}, ids(c.Troubles()))
	require.ErrorIs(t, r.store.Restore(t.Context(), r.environ, 1, revision), core.Say("copies.gone"))

	r.sh(r.top, "mv away shop")
	require.NoError(t, r.store.Restore(t.Context(), r.environ, 1, revision))
	assert.Equal(t, "A b A c", r.changed(revision))
}
