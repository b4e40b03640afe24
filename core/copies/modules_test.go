//go:build unix

package copies

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (r *rig) withModules() *rig {
	r.sh(r.top, `git init -q inner; (cd inner; commit i Inner)
		git init -q lib; (cd lib; commit l Lib; git submodule -q add ../inner deep; git commit -qm Deep)
		cd shop; git submodule -q add ../lib third/lib
		git submodule -q update --init --recursive; git commit -qm Modules`)
	return r
}

func TestSubmodulesAreFilledOfflineAndTheirWorkIsKept(t *testing.T) {
	r := newRig(t).withModules()
	r.sh(r.top, "rm -rf lib inner; echo unfinished > shop/third/lib/l")
	const clean = `test "$(cat third/lib/l third/lib/deep/i | xargs)" = "Lib Inner"; test -z "$(git status -s)"
		test -z "$(git submodule status --recursive | grep -v '^ ')"`
	assert.True(t, r.run(1, clean, begins).IsEmpty())

	revision := r.run(2, "cd third/lib; commit m More; echo edit > deep/i", begins)

	assert.Equal(t, "M third/lib", r.changed(revision))
	assert.Equal(t, "copies.module_changed", revision.Doubt.ID)
	assert.Equal(t, "More\nedit", r.own("cd third/lib; git show veglia/2:m; git -C deep show veglia/2:i"))
	r.run(3, clean, begins)
	assert.Equal(t, revision, r.run(2, `cd third/lib; test -e m; test "$(git -C deep status -s)" = " M i"`))

	require.NoError(t, r.store.Forget(t.Context(), r.environ, 2, revision))
	assert.Empty(t,
		r.own("git for-each-ref refs/veglia; git submodule -q foreach --recursive git for-each-ref refs/veglia"))
}

func TestASubmoduleThatIsMovedToAPublishedCommitCanLand(t *testing.T) {
	r := newRig(t).withModules()
	r.sh(r.top, "cd lib; commit n Newer")
	revision := r.run(1, "git submodule -q update --remote third/lib; git commit -qam Bump", begins)
	assert.Equal(t, "M third/lib", r.changed(revision))
	assert.Zero(t, revision.Doubt)
	assert.Empty(t, revision.Rest)
}

func TestLargeFilesAreFilledOfflineAndNewOnesReachTheOwner(t *testing.T) {
	if os.Getenv("VEGLIA_TEST_GIT_TOOLS") == "" {
		t.Skip("VEGLIA_TEST_GIT_TOOLS is not set")
	}
	r := newRig(t)
	r.own(`git lfs install; git lfs track '*.bin'; git add -A; commit lacking.bin lacking
		echo large > old.bin; git add -A; git commit -qm Large; rm $(grep -rl lacking .git/lfs/objects)`)
	forged := ".git/lfs/objects/00/00/" + noHash(string(make([]byte, 64)))

	revision := r.run(1, `test $(cat old.bin) = large; grep -q ^oid lacking.bin; test -z "$(git status -s)"
		rm old.bin; git checkout -q old.bin; test $(cat old.bin) = large
		commit new.bin committed; echo uncommitted > new.bin; mkdir -p $(dirname `+forged+`); echo x > `+forged, begins)

	assert.Equal(t, "A new.bin", r.changed(revision))
	const show = `for commit in veglia/1~ veglia/1; do
		git show $commit:new.bin | grep -c ^oid; git cat-file --filters $commit:new.bin; done`
	assert.Equal(t, "1\ncommitted\n1\nuncommitted", r.own("test ! -e "+forged+"; "+show))

	r.own("rm -r .git/lfs/objects")
	require.NoError(t, r.store.Restore(t.Context(), r.environ, 1, revision))
	assert.Equal(t, "1\ncommitted\n1\nuncommitted", r.own(show))
	r.run(2, "true", begins)
	assert.Equal(t, revision, r.run(1, "test $(cat new.bin) = uncommitted"))
}
